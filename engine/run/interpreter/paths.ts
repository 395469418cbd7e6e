/**
 * A step path names a step's place in a run, never the order in which it ran: `fix/2/test` is the step `test` in round
 * 2 of `fix`. `fetch@2` is a second attempt, and `fetch!timeout` is a record that belongs to `fetch`.
 */
export const FINALLY = 'finally';

export const under = (path: string, segment: string | number): string =>
  path === '' ? String(segment) : `${path}/${segment}`;
export const attemptOf = (path: string, attempt: number): string => (attempt === 1 ? path : `${path}@${attempt}`);
export const recordOf = (path: string, name: string): string => `${path}!${name}`;

/** The step that a record belongs to. */
export const ownerOf = (path: string): string => path.split('!', 1)[0] ?? '';
export const withoutAttempts = (path: string): string => path.replace(/@\d+/g, '');

/** The path of a step in the plan, without items, rounds and attempts. */
export const planPathOf = (path: string): string =>
  withoutAttempts(ownerOf(path))
    .split('/')
    .filter((segment) => !/^\d+$/.test(segment))
    .join('/');

/** The path itself and every path that holds it, with and without their attempts. */
export function enclosing(path: string): string[] {
  const owner = ownerOf(path);
  return [...[...owner.matchAll(/[/@]/g)].map(({ index }) => owner.slice(0, index)), owner];
}
