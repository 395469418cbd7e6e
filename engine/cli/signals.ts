const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
/** A terminal and a wrapper such as npm may both pass on the same Ctrl-C. */
const ECHO_MS = 300;

/** Calls `handle` on Ctrl-C and its like while `work` goes on, with the number of earlier times. */
export async function onSignals<T>(handle: (earlier: number) => void, work: () => Promise<T>): Promise<T> {
  let [count, last] = [0, -Infinity];
  const listener = (): void => {
    if (performance.now() - last <= ECHO_MS) return;
    last = performance.now();
    handle(count++);
  };
  for (const signal of SIGNALS) process.on(signal, listener);
  try {
    return await work();
  } finally {
    for (const signal of SIGNALS) process.off(signal, listener);
  }
}
