import { parseDuration, type StepContext, StepError, timerMs } from '../../engine/contract/index.ts';

/** Gives `work` a signal that fires on cancel and when the time in the config section has passed. */
export async function withinDeadline<T>(
  section: 'model' | 'agent',
  timeout: string,
  context: StepContext,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const deadline = AbortSignal.timeout(timerMs(parseDuration(timeout)));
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
