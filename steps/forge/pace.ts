// GitHub asks for writes one at a time and a second apart, and blocks an account that makes them faster.
import { setTimeout as delay } from 'node:timers/promises';
import type { ProjectContext } from '../../engine/contract/index.ts';
import type { Forge } from './forges.ts';
import { sharedMap } from './shared-map.ts';

const GAP_MS = 1000;

/** For each forge, when the next write may start. That is never while one is under way. */
const pauses = sharedMap<number>();

/** Makes a write once this process has made none for a second. */
export async function paced<T>({ url }: Forge, context: ProjectContext, write: () => Promise<T>): Promise<T> {
  const ends = await pauses(context);
  const left = (): number => (ends.get(url) ?? 0) - performance.now();
  while (left() > 0) await delay(Math.min(left(), GAP_MS), undefined, { signal: context.signal });
  ends.set(url, Number.POSITIVE_INFINITY);
  return write().finally(() => ends.set(url, performance.now() + GAP_MS));
}
