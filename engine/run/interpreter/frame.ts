import type { Bindings } from '../../expression/runtime/bindings.ts';
import { truth } from '../../expression/runtime/evaluate.ts';
import { NOW_VARIABLE, PASSWORDS_VARIABLE } from '../../expression/runtime/expr.ts';
import { describeValue, fault } from '../../expression/runtime/kinds.ts';
import { type Embedded, render, type Template, valueOfExpression } from '../../expression/runtime/template.ts';
import { DURATION_EXAMPLES, parseDuration } from '../../values/duration.ts';
import type { Failure } from '../../values/errors.ts';
import type { Json } from '../../values/json.ts';
import type { Plan, PlanStep, PlanWorkflow } from '../../workflow/plan.ts';
import type { Ending, Host, Label, RunError, StepCall } from './host.ts';
import { recordOf } from './paths.ts';
import type { Scope } from './scope.ts';

/** Where the interpreter is. */
export interface Frame {
  host: Host;
  plan: Plan;
  workflow: PlanWorkflow;
  bindings: Bindings;
  /** The bindings that every workflow of the run starts from. */
  globals: Bindings;
  scope: Scope;
  /** The scope of `finally`, which no cancel or timeout of the run reaches. */
  cleanup: Scope;
  branches?: StepCall['branches'];
}

export interface Result {
  /** Undefined for a step that was skipped or whose failure was tolerated. */
  output?: unknown;
  /** What it adds to `run.errors`. */
  errors?: Record<string, Json>;
  /** For a group: the bindings after its last step. */
  bindings?: Bindings;
}

/** Thrown to leave steps before their end. It is not an Error, since its stack would only cost time. */
export class Exit {
  /** What the group or loop that it last left had made by then, so that `finally` can clean that up. */
  partial: unknown;
}

/** Thrown on a failure or a `stop`. */
export class Ended extends Exit {
  readonly ending: Ending;

  constructor(ending: Ending) {
    super();
    this.ending = ending;
  }
}

/** Thrown at a step that cannot go on because its scope has ended. */
export class Halted extends Exit {
  readonly at: Pick<RunError, 'step' | 'file' | 'line'>;

  constructor(at: Halted['at']) {
    super();
    this.at = at;
  }
}

/** Thrown in a dry run by reading the output of a step that was left out. */
export class NotMade extends Error {}

export const labelOf = (step: PlanStep, path: string): Label => ({ path, action: step.uses, name: step.name });

export const placeOf = (frame: Frame, step: PlanStep, path: string): Halted['at'] => ({
  step: path,
  file: frame.workflow.file,
  line: step.line,
});

export function failAt(frame: Frame, step: PlanStep, path: string, failure: Failure): Ended {
  return new Ended({ status: 'failed', error: { ...placeOf(frame, step, path), ...failure } });
}

/** The failure in what was thrown, if it is one that `retry` and `continue_on_error` may deal with. */
export function handleable(thrown: unknown): RunError | undefined {
  const isFailure = thrown instanceof Ended && thrown.ending.status === 'failed';
  // Only a person knows whether an interrupted write took place.
  return isFailure && 'error' in thrown.ending && thrown.ending.error.code !== 'interrupted'
    ? thrown.ending.error
    : undefined;
}

export const passwordsOf = ({ bindings }: Frame) => bindings.get(PASSWORDS_VARIABLE) as StepCall['passwords'];

export function inside(frame: Frame, bindings = frame.bindings.child()): Frame {
  return { ...frame, bindings };
}

/** A frame in which `now()` is the time when this path was first reached. */
export function withClock(frame: Frame, path: string): Frame {
  return inside(frame, frame.bindings.child().set(NOW_VARIABLE, frame.host.now(recordOf(path, 'now'))));
}

export function holds(condition: Embedded, bindings: Bindings): boolean {
  return valueOfExpression(condition, bindings, truth) === true;
}

export function flagOf(template: Template | undefined, frame: Frame): boolean {
  return template !== undefined && truth(render(template, frame.bindings));
}

export function numberOf(
  template: Template,
  frame: Frame,
  name: string,
  least: number,
  most = Number.MAX_SAFE_INTEGER,
): number {
  const value = render(template, frame.bindings);
  if (typeof value === 'number' && value >= least && value <= most) return value;
  return fault(
    `"${name}" must be a number from ${least}${most < Number.MAX_SAFE_INTEGER ? ` to ${most}` : ' up'}, but it is ${describeValue(value)}.`,
  );
}

export function millisecondsOf(template: Template, frame: Frame, name: string): number {
  const value = render(template, frame.bindings);
  const ms = typeof value === 'string' ? parseDuration(value) : undefined;
  return ms ?? fault(`"${name}" must be a duration such as ${DURATION_EXAMPLES}, but it is ${describeValue(value)}.`);
}
