/** Numbers from 0 to 1 that are the same for the same seed. TEST_SEED picks another. */
export function seeded(seed = Number(process.env.TEST_SEED ?? 1)): () => number {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}
