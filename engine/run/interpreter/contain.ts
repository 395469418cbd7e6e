import { formatDuration } from '../../values/duration.ts';
import { Ended, Exit, type Frame, Halted, type Result } from './frame.ts';
import type { Ending } from './host.ts';
import { recordOf, under } from './paths.ts';
import { type Halt, Scope } from './scope.ts';

export type End = (ending: Ending, halt: Halt) => void;

export interface Bounds {
  /** The record that keeps the ending. */
  record: string;
  timeout?: { ms: number; subject: string; at: Halted['at'] };
}

/**
 * Runs `body` in a scope of its own, which the first ending inside it ends. That ending is recorded. A replay starts
 * with the scope already ended, so it collects what had finished, starts nothing, and ends the same way.
 */
export async function contain<T>(
  frame: Frame,
  { record, timeout }: Bounds,
  body: (inner: Frame, end: End) => Promise<T>,
): Promise<T> {
  const { host } = frame;
  const scope = new Scope();
  let ending = host.ending(record);
  scope.halt = ending ? 'abort' : frame.scope.halt;
  const detach = frame.scope.onEnd((halt) => scope.end(halt));
  const end: End = (first, halt) => {
    if (!ending) host.recordEnding(record, first);
    ending ??= first;
    scope.end(halt);
  };
  let partial: unknown;
  let met: (() => void) | undefined;
  if (timeout && !scope.halt) {
    const message = `${timeout.subject} took longer than its timeout of ${formatDuration(timeout.ms)}.`;
    met = host.deadline(recordOf(record, 'deadline'), timeout.ms, () =>
      end({ status: 'failed', error: { ...timeout.at, code: 'timeout', message } }, 'abort'),
    );
  }
  try {
    const value = await body({ ...frame, scope }, end);
    if (!ending) return value;
  } catch (thrown) {
    if (thrown instanceof Exit) partial = thrown.partial;
    if (thrown instanceof Ended) end(thrown.ending, 'drain');
    else if (!(thrown instanceof Halted) || !ending) throw thrown;
    else if (ending.status === 'failed' && ending.error.step === '') {
      // A run's timeout names the step that it cut short.
      ending = { ...ending, error: { ...ending.error, ...thrown.at } };
      host.recordEnding(record, ending);
    }
  } finally {
    met?.();
    detach();
  }
  throw Object.assign(new Ended(ending ?? unreachable()), { partial });
}

function unreachable(): never {
  throw new Error('A scope was left without an ending.');
}

/**
 * Runs `count` tasks, `limit` at once. After a failure nothing new starts and waits
 * end, but running steps finish: cutting a write short would leave it in doubt.
 */
async function runTasks(
  frame: Frame,
  path: string,
  count: number,
  limit: number,
  task: (inner: Frame, index: number) => Promise<void>,
): Promise<void> {
  if (limit < 2 || count < 2) {
    for (let index = 0; index < count; index++) await task(frame, index);
    return;
  }
  return contain(frame, { record: recordOf(path, 'branches') }, async (inner, end) => {
    let next = 0;
    const outer = frame.branches ?? [];
    const worker = async (_: unknown, number: number): Promise<void> => {
      const slot = under(outer.at(-1)?.slot ?? '', number);
      try {
        for (let index = next++; index < count; index = next++)
          await task({ ...inner, branches: [...outer, { id: under(path, index), slot }] }, index);
      } catch (thrown) {
        if (thrown instanceof Ended) end(thrown.ending, 'drain');
        else if (!(thrown instanceof Halted)) inner.scope.end('abort');
        throw thrown;
      }
    };
    const settled = await Promise.allSettled(Array.from({ length: Math.min(Math.floor(limit), count) }, worker));
    const thrown = settled.flatMap((one) => (one.status === 'rejected' ? [one.reason] : []));
    if (thrown.length > 0) throw thrown.find((reason) => reason instanceof Error) ?? thrown[0];
  });
}

export interface Spread {
  count: number;
  limit: number;
  task(inner: Frame, index: number): Promise<Result>;
  /** Makes one result of the tasks' results, which are in order and have gaps if the run left early. */
  combine(results: readonly (Result | undefined)[]): Result;
}

export async function fanOut(frame: Frame, path: string, { count, limit, task, combine }: Spread): Promise<Result> {
  const results: (Result | undefined)[] = [];
  try {
    await runTasks(frame, path, count, limit, async (inner, index) => {
      try {
        results[index] = await task(inner, index);
      } catch (thrown) {
        if (thrown instanceof Exit) results[index] = { output: thrown.partial };
        throw thrown;
      }
    });
  } catch (thrown) {
    // A replay may enter a group that the first run never did, so one that has made nothing counts as absent.
    const hasMade = results.some((result) => result?.output !== undefined);
    if (thrown instanceof Exit) thrown.partial = hasMade ? combine(results).output : undefined;
    throw thrown;
  }
  return combine(results);
}
