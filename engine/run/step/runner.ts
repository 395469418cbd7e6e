import { sha256 } from '../../contract/hash.ts';
import { type AnyStep, type Effect, effectOf, isWrite, oneOfProblem } from '../../contract/step.ts';
import { secretReference } from '../../expression/runtime/template.ts';
import { explain, summarize } from '../../schema/explain.ts';
import { asSchema } from '../../schema/navigate.ts';
import { atMost } from '../../system/timer.ts';
import { type Failure, failureOf, invalidArguments, permanentError } from '../../values/errors.ts';
import { isObject, type Json } from '../../values/json.ts';
import { withoutPasswords } from '../../values/passwords.ts';
import { admitValues } from '../inputs.ts';
import type { Outcome, StepCall } from '../interpreter/host.ts';
import type { Scope } from '../interpreter/scope.ts';
import type { Entry } from '../journal.ts';
import { abridgedArgs, recordedArgs, replayed } from '../replay.ts';
import type { Runtime } from '../runtime.ts';
import { Attempt, type RunSetting, WaitRequest } from './context.ts';
import { takeMoved } from './moved.ts';
import { finishOutput } from './output.ts';
import { preparePaths } from './paths.ts';
import { assemble } from './pieces.ts';

/** How long a step that was told to stop has to do so, once its commands have ended. */
const ABORT_GRACE_MS = 1000;

/** Stands in for a step's own code: a dry run's preview, or a test's stub. Undefined runs the step after all. */
export type StandIn = (
  step: AnyStep,
  effect: Effect,
  call: StepCall,
) => ((args: never, attempt: Attempt) => Promise<unknown>) | undefined;

/** Thrown by a stand-in for a step that it leaves out. */
export class Previewed {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

export const journaledArgs = (json: string): string => abridgedArgs(json, sha256);

function definitionOf(runtime: Runtime, { source, action }: StepCall): Promise<AnyStep> | AnyStep {
  if (!('inputs' in source)) return runtime.definition(source, action);
  const schema = asSchema(source.inputs);
  const run = async (args: Json): Promise<Json> =>
    withoutPasswords(await admitValues(runtime, args, schema, "the called workflow's inputs"), schema);
  return { name: action, description: '', input: {}, output: {}, effect: 'pure', echoes: true, run };
}

async function prepareArguments(
  setting: RunSetting,
  step: AnyStep,
  call: StepCall,
  json: string,
  attempt: Attempt,
): Promise<Json> {
  const { runtime } = setting;
  const args: Json = JSON.parse(json);
  if (call.pieces.length > 0) {
    attempt.authored = [...call.authored, ...(await assemble(args, call, runtime.secrets, runtime.project.projectDir))];
  }
  if (step.echoes && !step.input.type) return args;
  const errors = (await runtime.project.validators.get(step.input))(args);
  if (errors.length > 0) {
    // The message quotes values and may cut one short, so it is made from masked ones.
    throw invalidArguments(
      summarize(explain(step.input, attempt.secrets.parseMasked(JSON.stringify(args)), errors, step.name)),
    );
  }
  const choice = isObject(args) ? oneOfProblem(step, args) : undefined;
  if (choice) throw invalidArguments(choice);
  if (isObject(args)) preparePaths(setting, step, call, args);
  return args;
}

const ABANDONED = Symbol('abandoned');

/** Waits for the step's code. Once the scope is aborted, it waits only for the step's commands and a short grace. */
function untilAborted(work: Promise<unknown>, attempt: Attempt, scope: Scope): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const abort = async (): Promise<void> => {
      if (scope.halt !== 'abort') return;
      attempt.controller.abort();
      await Promise.allSettled(attempt.commands);
      await atMost(ABORT_GRACE_MS, Promise.allSettled([work]));
      resolve(ABANDONED);
    };
    const detach = scope.onEnd(abort);
    work.then(resolve, reject).finally(detach);
    void abort();
  });
}

function interrupted(step: AnyStep): Failure {
  const message = `The process died while ${step.name} was running, so it may or may not have done its work. Resume the run to run it again, or mark the step "idempotent: true" if that is always safe.`;
  return { code: 'interrupted', message, permanent: true };
}

/**
 * Performs one step under the effect rules, and journals it. A finished step whose arguments are unchanged is answered
 * from the journal. Every host performs its steps through this function.
 */
export async function performStep(
  setting: RunSetting,
  call: StepCall,
  scope: Scope,
  standIn?: StandIn,
): Promise<Outcome> {
  const { journal, runtime } = setting;
  const { path, action, name } = call;
  const json = JSON.stringify(call.args);
  const args = call.writeOnly ? recordedArgs(call, sha256) : journaledArgs(json);
  const earlier = journal.get(path);
  const known = replayed(earlier, action, args) ?? replayed(takeMoved(journal, { path, action, args }), action, args);
  if (known || scope.halt) return known ?? { status: 'halted' };
  const attempt = new Attempt(setting, call, args);
  const entry: Entry = {
    path,
    kind: 'step',
    status: 'running',
    startedAt: earlier?.status === 'waiting' ? earlier.startedAt : Date.now(),
    action,
    name,
    args,
  };
  const record = (result: Partial<Entry>): void => {
    attempt.flush();
    const tokens = (earlier?.tokens ?? 0) + (attempt.extras.tokens ?? 0) || undefined;
    // Spreading several objects into one is many times slower, and this runs for every step.
    journal.put(Object.assign({ endedAt: Date.now() }, entry, attempt.extras, { tokens }, result));
  };
  try {
    const step = await definitionOf(runtime, call);
    const effect = effectOf(step, call.args);
    entry.effect = effect;
    if (
      effect === 'once' &&
      earlier?.kind === 'step' &&
      earlier.status === 'running' &&
      !earlier.rerun &&
      !call.idempotent
    ) {
      const error = interrupted(step);
      record({ status: 'failed', error });
      return { status: 'failed', error };
    }
    const masked = isWrite(effect) ? attempt.secrets.maskedIn(json) : undefined;
    if (masked)
      throw permanentError(
        'masked_secret',
        `The arguments hold the mask of the secret ${masked}, which would be written in its place. Write ${secretReference(masked, call.passwords?.[masked] !== undefined)} in this step, or keep the text out of it.`,
      );
    const substitute = standIn?.(step, effect, call);
    const prepared = await prepareArguments(setting, step, substitute ? withoutSecrets(call) : call, json, attempt);
    if (isWrite(effect) && earlier?.kind === 'step' && earlier.status === 'succeeded')
      attempt.log.write('log', 'This step had finished, and runs again because its arguments have changed.\n');
    if (effect !== 'pure') {
      journal.put({ tokens: earlier?.tokens, ...entry });
      await journal.committed();
    }
    if (scope.halt === 'abort') throw ABANDONED;
    // The arguments have just been validated against the schema that their type comes from.
    const started = substitute
      ? substitute(prepared as never, attempt)
      : step.run(prepared as never, attempt.context());
    const returned = started instanceof Promise ? await untilAborted(started, attempt, scope) : started;
    if (returned === ABANDONED) throw returned;
    const output = await finishOutput(runtime, attempt.secrets, step, returned);
    attempt.forgetMemos();
    record({ status: 'succeeded', output });
    return { status: 'succeeded', output, withheld: attempt.extras.withheld };
  } catch (thrown) {
    const [outcome, result] = conclude(thrown, attempt, scope);
    record(result);
    return outcome;
  }
}

/** A stand-in needs no secret's value, and must not fail for want of one. */
function withoutSecrets(call: StepCall): StepCall {
  const plain = (part: StepCall['pieces'][number]['parts'][number]) =>
    typeof part === 'object' && 'secret' in part ? secretReference(part.secret, part.isInput) : part;
  return { ...call, pieces: call.pieces.map((pieces) => ({ ...pieces, parts: pieces.parts.map(plain) })) };
}

function conclude(thrown: unknown, { secrets }: Attempt, scope: Scope): [Outcome, Partial<Entry>] {
  if (thrown instanceof WaitRequest)
    return [
      { status: 'waiting', wait: thrown.wait },
      { status: 'waiting', endedAt: undefined },
    ];
  if (thrown instanceof Previewed)
    return [{ status: 'previewed' }, { status: 'previewed', reason: secrets.mask(thrown.text) }];
  if (scope.halt === 'abort') return [{ status: 'halted' }, { status: 'cancelled' }];
  const failure = failureOf(thrown);
  const error = { ...failure, message: secrets.mask(failure.message).slice(0, 20_000) };
  return [
    { status: 'failed', error },
    { status: 'failed', error },
  ];
}
