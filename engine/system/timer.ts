import { timerMs } from '../values/duration.ts';

/** Timers stop while a laptop sleeps and overflow after 24 days, so a long wait looks at the clock this often. */
const RECHECK_MS = 1000;

/** Calls `fire` once the wall clock reaches `time`. Gives the function that cancels it. */
export function atTime(time: number, fire: () => void): () => void {
  const delay = (): number => Math.max(0, Math.min(time - Date.now(), RECHECK_MS));
  const check = (): void => {
    if (Date.now() >= time) fire();
    else timer = setTimeout(check, delay());
  };
  let timer = setTimeout(check, delay());
  return () => clearTimeout(timer);
}

export function pause(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

export function nextTurn(): Promise<void> {
  return new Promise((resolve) => setImmediate(resolve));
}

/** Waits for `work`, but no longer than `ms`. */
export async function atMost<T>(ms: number, work: Promise<T>): Promise<T | undefined> {
  let timer: NodeJS.Timeout | undefined;
  const expiry = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), timerMs(ms));
  });
  try {
    return await Promise.race([work, expiry]);
  } finally {
    clearTimeout(timer);
  }
}
