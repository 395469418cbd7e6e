import { Unavailable } from '../../expression/runtime/bindings.ts';
import { StepError } from '../../values/errors.ts';
import type { PlanStep } from '../../workflow/plan.ts';
import { Ended, type Frame, failAt, Halted, labelOf, NotMade, type Result } from './frame.ts';

/** Deals with what an expression threw: a step's failure or, in a dry run, a step that is not reached. */
export function afterFault(frame: Frame, step: PlanStep, path: string, thrown: unknown): Result {
  if (thrown instanceof NotMade) {
    frame.host.note({
      ...labelOf(step, path),
      status: 'not_reached',
      reason: `it needs the output of ${thrown.message}`,
    });
    return { output: new Unavailable(new NotMade(path)) };
  }
  if (!(thrown instanceof StepError)) throw thrown;
  frame.host.note({ ...labelOf(step, path), status: 'failed', error: thrown.failure });
  throw failAt(frame, step, path, thrown.failure);
}

/** Runs a step that holds others, and notes its start and its end. */
export async function noting(frame: Frame, step: PlanStep, path: string, body: () => Promise<Result>): Promise<Result> {
  const label = labelOf(step, path);
  // In a scope that has ended this is only a replay, and the step may never have started.
  if (frame.scope.halt) return body();
  frame.host.note({ ...label, status: 'running' });
  try {
    const result = await body();
    frame.host.note({ ...label, status: 'succeeded' });
    return result;
  } catch (thrown) {
    const ending = thrown instanceof Ended ? thrown.ending : undefined;
    if (ending?.status === 'stopped') frame.host.note({ ...label, status: 'succeeded' });
    else if (ending || thrown instanceof Halted) frame.host.note({ ...label, status: ending?.status ?? 'cancelled' });
    throw thrown;
  }
}
