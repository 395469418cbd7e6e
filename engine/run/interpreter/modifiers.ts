import { place, Unavailable } from '../../expression/runtime/bindings.ts';
import { stepVariable } from '../../expression/runtime/expr.ts';
import { describeValue, fault } from '../../expression/runtime/kinds.ts';
import { type Embedded, render } from '../../expression/runtime/template.ts';
import { StepError } from '../../values/errors.ts';
import type { Json, JsonObject } from '../../values/json.ts';
import { LIMITS } from '../../values/limits.ts';
import type { Each, PlanStep } from '../../workflow/plan.ts';
import { runAction } from './actions.ts';
import { contain, fanOut } from './contain.ts';
import {
  type Frame,
  flagOf,
  Halted,
  handleable,
  holds,
  inside,
  labelOf,
  millisecondsOf,
  numberOf,
  placeOf,
  type Result,
  withClock,
} from './frame.ts';
import { attemptOf, recordOf, under } from './paths.ts';
import { afterFault, noting } from './report.ts';

const LONGEST_BACKOFF_MS = 3_600_000;

async function runAttempt(outer: Frame, step: PlanStep, path: string): Promise<Result> {
  const frame = step.clock ? withClock(outer, path) : outer;
  try {
    if (!step.timeout) return await runAction(frame, step, path);
    const timeout = {
      ms: millisecondsOf(step.timeout, frame, 'timeout'),
      subject: 'The step',
      at: placeOf(frame, step, path),
    };
    return await contain(frame, { record: recordOf(path, 'timeout'), timeout }, (inner) =>
      runAction(inner, step, path),
    );
  } catch (thrown) {
    const error = handleable(thrown);
    if (error?.code === 'timeout' && error.step === path)
      frame.host.note({ ...labelOf(step, path), status: 'failed', error });
    return afterFault(frame, step, path, thrown);
  }
}

async function runRetries(
  frame: Frame,
  step: PlanStep,
  retry: NonNullable<PlanStep['retry']>,
  path: string,
): Promise<Result> {
  const max = numberOf(retry.max, frame, 'retry.max', 0, 1000);
  const delay = millisecondsOf(retry.delay, frame, 'retry.delay');
  const backoff = numberOf(retry.backoff, frame, 'retry.backoff', 1);
  for (let attempt = 1; ; attempt++) {
    try {
      const result = await runAttempt(frame, step, attemptOf(path, attempt));
      if (attempt > 1) frame.host.settle(path);
      return result;
    } catch (thrown) {
      const error = handleable(thrown);
      if (!error || error.permanent || attempt > max) throw thrown;
      const ms = Math.max(
        delay,
        Math.min(delay * backoff ** (attempt - 1) || 0, LONGEST_BACKOFF_MS),
        error.retryAfterMs ?? 0,
      );
      const paused = await frame.host.wait(
        recordOf(attemptOf(path, attempt), 'pause'),
        { kind: 'sleep', ms },
        frame.scope,
      );
      if (!paused) throw new Halted(placeOf(frame, step, path));
    }
  }
}

const runRound = (frame: Frame, step: PlanStep, path: string): Promise<Result> =>
  step.retry ? runRetries(frame, step, step.retry, path) : runAttempt(frame, step, path);

function isDone(round: Frame, step: PlanStep, until: Embedded, result: Result, path: string): boolean {
  const after = (result.bindings ?? round.bindings).child();
  if (step.id && after.get(stepVariable(step.id)) === undefined) after.set(stepVariable(step.id), result.output);
  const frame = inside(round, after);
  return holds(until, (step.clock ? withClock(frame, recordOf(path, 'until')) : frame).bindings);
}

async function runRounds(
  frame: Frame,
  step: PlanStep,
  { max, until, exhausted }: NonNullable<PlanStep['repeat']>,
  path: string,
): Promise<Result> {
  const rounds = numberOf(max, frame, 'repeat.max', 1, LIMITS.eachItems);
  let result: Result = {};
  for (let number = 1; number <= rounds; number++) {
    const round = inside(frame, frame.bindings.child().set('previous', result.output).set('round', number));
    result = await runRound(round, step, under(path, number));
    if (until && isDone(round, step, until, result, under(path, number))) return result;
  }
  if (!until || exhausted === 'continue') return result;
  throw new StepError(
    'exhausted',
    `"${until.source}" was still false after ${rounds} rounds. Raise repeat.max, or add "exhausted: continue".`,
  );
}

function isSkipped(frame: Frame, step: PlanStep, condition: Embedded | undefined, path: string): boolean {
  if (!condition || holds(condition, frame.bindings)) return false;
  if (!frame.scope.halt) frame.host.note({ ...labelOf(step, path), status: 'skipped', reason: condition.source });
  return true;
}

async function runConditional(frame: Frame, step: PlanStep, path: string): Promise<Result> {
  const { repeat } = step;
  try {
    if (isSkipped(frame, step, step.if, path)) return {};
    return await (repeat
      ? noting(frame, step, path, () => runRounds(frame, step, repeat, path))
      : runRound(frame, step, path));
  } catch (thrown) {
    return afterFault(frame, step, path, thrown);
  }
}

async function runItem(frame: Frame, step: PlanStep, path: string): Promise<Result> {
  const isTolerant = flagOf(step.tolerant, frame);
  try {
    return await runConditional(frame, step, path);
  } catch (thrown) {
    const error = isTolerant ? handleable(thrown) : undefined;
    if (!error) throw thrown;
    frame.host.settle(path);
    return { errors: step.id ? { [step.id]: { code: error.code, message: error.message } } : undefined };
  }
}

/** The outputs of the items that gave one, and the tolerated failures as lists, both in item order. */
function collect(results: readonly (Result | undefined)[], items: readonly Json[]): Result {
  const output: unknown[] = [];
  const errors = new Map<string, Json[]>();
  results.forEach((result = {}, index) => {
    if (result.output instanceof Unavailable) place(output, String(output.length), result.output);
    else if (result.output !== undefined) output.push(result.output);
    for (const [id, found] of Object.entries(result.errors ?? {})) {
      const list = errors.get(id) ?? [];
      for (const error of [found].flat()) list.push({ index, item: items[index], ...(error as JsonObject) });
      errors.set(id, list);
    }
  });
  return { output, errors: errors.size > 0 ? Object.fromEntries(errors) : undefined };
}

async function runEach(frame: Frame, step: PlanStep, each: Each, path: string): Promise<Result> {
  if (isSkipped(frame, step, each.before, path)) return { output: [] };
  const items = render(each.items, frame.bindings);
  if (!Array.isArray(items)) return fault(`"each" needs a list, but it is ${describeValue(items)}.`);
  if (items.length > LIMITS.eachItems) {
    throw new StepError(
      'limit',
      `"each" takes at most ${LIMITS.eachItems} items, and this list has ${items.length}. Filter or slice it.`,
      { permanent: true },
    );
  }
  const limit = numberOf(each.limit, frame, 'limit', 1);
  const runOne = (inner: Frame, index: number): Promise<Result> =>
    runItem(
      inside(inner, inner.bindings.child().set(each.as, items[index]).set('index', index)),
      step,
      under(path, index),
    );
  return noting(frame, step, path, () =>
    fanOut(frame, path, { count: items.length, limit, task: runOne, combine: (results) => collect(results, items) }),
  );
}

/** Runs a step with all its modifiers. */
export async function runStep(outer: Frame, step: PlanStep, prefix: string): Promise<Result> {
  const path = under(prefix, step.key);
  const frame = step.clock ? withClock(outer, path) : outer;
  try {
    return await (step.each ? runEach(frame, step, step.each, path) : runItem(frame, step, path));
  } catch (thrown) {
    return afterFault(frame, step, path, thrown);
  }
}
