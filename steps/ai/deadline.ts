import { parseDuration, type StepContext, StepError } from '../../engine/contract/index.ts';

/** Timers overflow past this, and then fire at once. */
const LONGEST_MS = 2 ** 31 - 1;

/** A timer takes only whole milliseconds. */
export const timerMs = (timeout: string): number =>
  Math.min(Math.ceil(parseDuration(timeout) ?? LONGEST_MS), LONGEST_MS);

/** Gives `work` a signal that fires on cancel and when the time in the config section has passed. */
export async function withinDeadline<T>(
  section: 'model' | 'agent',
  timeout: string,
  context: StepContext,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const deadline = AbortSignal.timeout(timerMs(timeout));
  try {
    const result = await work(AbortSignal.any([context.signal, deadline]));
    deadline.throwIfAborted();
    return result;
  } catch (error) {
    if (!deadline.aborted) throw error;
    throw new StepError(
      'timeout',
      `The ${section} did not finish within ${timeout}. Raise ${section}.timeout in tidegate.yml.`,
    );
  }
}
