import { Bindings, place, Unavailable } from '../../expression/runtime/bindings.ts';
import { CSV_VARIABLE, ERRORS_VARIABLE, MATCHERS_VARIABLE, PASSWORDS_VARIABLE } from '../../expression/runtime/expr.ts';
import { render, type Template } from '../../expression/runtime/template.ts';
import { failureOf, StepError } from '../../values/errors.ts';
import type { JsonObject } from '../../values/json.ts';
import { LIMITS, megabytes } from '../../values/limits.ts';
import { passwordsIn, withoutPasswords } from '../../values/passwords.ts';
import type { Plan, PlanStep } from '../../workflow/plan.ts';
import { bind } from './actions.ts';
import { contain } from './contain.ts';
import { Ended, Exit, type Frame, Halted, inside, millisecondsOf, NotMade, passwordsOf, withClock } from './frame.ts';
import type { Ending, Host, RunError } from './host.ts';
import { runStep } from './modifiers.ts';
import { FINALLY, recordOf, under } from './paths.ts';
import type { Scope } from './scope.ts';

/** What expressions read as `run`. */
export type RunFacts = { id: string; workflow: string; url: string; trigger: string; started_at: string; dir: string };

/** A request to end a run early. */
export type HaltRequest = Pick<RunError, 'code' | 'message'> & { status: 'failed' | 'cancelled' };

export interface RunStart {
  run: RunFacts;
  inputs: JsonObject;
  /** Ending this scope cancels the run. */
  scope: Scope;
  /** Ending this one cuts `finally` short as well. */
  cleanup: Scope;
  /** Why the scope was ended from outside, if more is known than that it was. */
  cause?(): HaltRequest | undefined;
}

export type RunResult = {
  status: 'succeeded' | 'failed' | 'cancelled';
  outputs: JsonObject;
  error?: RunError;
  message?: string;
};

const HALTED = { status: 'cancelled', code: 'cancelled', message: 'The run was cancelled.' } as const;

/** How a run ends on an error that belongs to no step. */
export const brokenBy = (error: unknown): RunResult => ({
  status: 'failed',
  outputs: {},
  error: { step: '', ...failureOf(error) },
});

/** In a dry run an output that needs a step that was left out is unavailable, and the others are still given. */
function renderOutputs(template: Template, bindings: Bindings): unknown {
  const fields = template.kind === 'map' ? template.fields : undefined;
  const outputs = {};
  let size = 0;
  for (const [name, field] of fields ?? [['', template] as const]) {
    try {
      const text = JSON.stringify(render(field, bindings));
      size += text?.length ?? 0;
      if (size > LIMITS.outputBytes)
        throw new StepError(
          'too_large',
          `The outputs are past the limit of ${megabytes(LIMITS.outputBytes)}. Write large results to a file.`,
        );
      if (!fields) return JSON.parse(text ?? '{}');
      if (text !== undefined) place(outputs, name, JSON.parse(text));
    } catch (thrown) {
      if (!(thrown instanceof NotMade)) throw thrown;
      if (fields) place(outputs, name, new Unavailable(thrown));
    }
  }
  return outputs;
}

/** Runs the steps and evaluates the outputs. A `stop` is kept apart from the other endings, since outputs follow it. */
async function runBody(frame: Frame, prefix: string): Promise<{ outputs: unknown; ending?: Ending }> {
  const { workflow, bindings } = frame;
  let ending: Ending | undefined;
  let step: PlanStep | undefined;
  try {
    for (step of workflow.steps) bind(bindings, step, await runStep(frame, step, prefix));
  } catch (thrown) {
    if (step && thrown instanceof Exit) bind(bindings, step, { output: thrown.partial });
    if (!(thrown instanceof Ended) || thrown.ending.status !== 'stopped') throw thrown;
    ending = thrown.ending;
  }
  const last = workflow.clock ? withClock(frame, recordOf(prefix, 'outputs')) : frame;
  return {
    outputs: atWorkflow(frame, under(prefix, 'outputs'), workflow.outputsLine, () =>
      renderOutputs(workflow.outputs, last.bindings),
    ),
    ending,
  };
}

/** Evaluates something that belongs to no step. */
function atWorkflow<T>(frame: Frame, step: string, line: number, evaluate: () => T): T {
  try {
    return evaluate();
  } catch (thrown) {
    if (!(thrown instanceof StepError)) throw thrown;
    throw new Ended({ status: 'failed', error: { ...thrown.failure, step, file: frame.workflow.file, line } });
  }
}

/** Every step of `finally` runs. Gives the first of them that failed. */
async function runFinally(outer: Frame, prefix: string, ending: Ending | undefined): Promise<Ending | undefined> {
  const { step = '', code = '', message = '' } = ending && 'error' in ending ? ending.error : {};
  const status = !ending || ending.status === 'stopped' ? 'succeeded' : ending.status;
  const frame = { ...inside(outer), scope: outer.cleanup };
  frame.bindings.set('run', {
    ...(outer.bindings.get('run') as RunFacts),
    status,
    ...(status !== 'succeeded' && { error: { step, code, message } }),
  });
  let failure: Ending | undefined;
  for (const one of frame.workflow.finally) {
    try {
      bind(frame.bindings, one, await runStep(frame, one, under(prefix, FINALLY)));
    } catch (thrown) {
      if (thrown instanceof Halted)
        return failure ?? { status: 'cancelled', error: { ...thrown.at, code: HALTED.code, message: HALTED.message } };
      if (!(thrown instanceof Ended)) throw thrown;
      failure ??= thrown.ending;
    }
  }
  return failure;
}

/** Runs a workflow, the run's own or a called one, to its end, and then its `finally`. */
export async function runWorkflow(
  caller: Frame,
  inputs: JsonObject,
  prefix: string,
  cause?: RunStart['cause'],
): Promise<{ outputs: unknown; ending?: Ending }> {
  const { workflow, host } = caller;
  const frame = inside(caller, caller.globals.child().set(ERRORS_VARIABLE, {}));
  frame.bindings.set('inputs', withoutPasswords(inputs, workflow.inputs));
  // The caller's passwords stay masked in what a called workflow's steps print, under names that no input can have.
  const outer = Object.entries(passwordsOf(caller) ?? {}).map(([name, value]) => [`Caller_${name}`, value]);
  const passwords = [...Object.entries(passwordsIn(inputs, workflow.inputs)), ...outer];
  if (passwords.length > 0) frame.bindings.set(PASSWORDS_VARIABLE, Object.fromEntries(passwords));
  const record = recordOf(prefix, 'workflow');
  let result: { outputs: unknown; ending?: Ending };
  try {
    const limit = workflow.timeout;
    const start = limit && workflow.clock ? withClock(frame, prefix) : frame;
    const ms = limit && atWorkflow(frame, prefix, 1, () => millisecondsOf(limit, start, 'timeout'));
    const timeout = ms === undefined ? undefined : { ms, subject: `The workflow ${workflow.name}`, at: { step: '' } };
    result = await contain(frame, { record, timeout }, (inner) => runBody(inner, prefix));
  } catch (thrown) {
    if (thrown instanceof Halted) {
      const { status, ...why } = cause?.() ?? HALTED;
      result = { outputs: {}, ending: { status, error: { ...thrown.at, ...why } } };
      if (result.ending) host.recordEnding(record, result.ending);
    } else if (thrown instanceof Ended) result = { outputs: {}, ending: thrown.ending };
    else throw thrown;
  }
  const failure = workflow.finally.length > 0 ? await runFinally(frame, prefix, result.ending) : undefined;
  const hasFailed = result.ending && result.ending.status !== 'stopped';
  return failure && failure.status !== 'stopped' && !hasFailed ? { outputs: result.outputs, ending: failure } : result;
}

/** The bindings that every expression of a plan can read. */
export async function globalsOf(plan: Plan): Promise<Bindings> {
  const globals = new Bindings().set('config', plan.config);
  if (plan.matchers)
    globals.set(MATCHERS_VARIABLE, new (await import('../../expression/runtime/matchers.ts')).Matchers());
  if (plan.csv) globals.set(CSV_VARIABLE, await import('../../expression/runtime/csv.ts'));
  return globals;
}

/** Runs a plan. It has no clock, no randomness and no I/O of its own, so the same answers give the same run. */
export async function interpret(
  plan: Plan,
  { run, inputs, scope, cleanup, cause }: RunStart,
  host: Host,
): Promise<RunResult> {
  const globals = (await globalsOf(plan)).set('run', run);
  const { outputs: all, ending } = await runWorkflow(
    { host, plan, workflow: plan.main, bindings: globals, globals, scope, cleanup },
    inputs,
    '',
    cause,
  );
  const made = Object.entries(Object.getOwnPropertyDescriptors(all)).filter(([, property]) => 'value' in property);
  const outputs = Object.fromEntries(made.map(([name, { value }]) => [name, value]));
  if (!ending || ending.status === 'stopped') return { status: 'succeeded', outputs, message: ending?.message };
  return { status: ending.status, outputs, error: ending.error };
}
