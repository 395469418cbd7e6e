import type { AnyStep } from '../contract/step.ts';
import type { StepCall } from '../run/interpreter/host.ts';
import { planPathOf, withoutAttempts } from '../run/interpreter/paths.ts';
import type { Runtime } from '../run/runtime.ts';
import { WaitRequest } from '../run/step/context.ts';
import type { StandIn } from '../run/step/runner.ts';
import { explain, summarize } from '../schema/explain.ts';
import { typedSchema } from '../schema/navigate.ts';
import { StepError } from '../values/errors.ts';
import { isObject, type Json, type JsonObject, member } from '../values/json.ts';
import { STUB_ERROR, type Stub, type TestCase } from './format.ts';

/** The names by which a test may mean a call, the most exact first. */
export function namesOf({ path, action }: Pick<StepCall, 'path' | 'action'>): string[] {
  const segments = planPathOf(path).split('/');
  return [path, withoutAttempts(path), ...segments.map((_, at) => segments.slice(at).join('/')), action];
}

/** Answers a test's steps from its stubs, and keeps the calls and what was wrong with them. */
export class Stubs {
  readonly calls: StepCall[] = [];
  /** Mistakes in the test itself. They fail it even where the workflow tolerates the step's failure. */
  readonly problems = new Set<string>();
  readonly #runtime: Runtime;
  readonly #stubs: TestCase['stubs'];
  readonly #uses = new Map<string, number>();

  constructor(runtime: Runtime, stubs: TestCase['stubs']) {
    this.#runtime = runtime;
    this.#stubs = stubs;
  }

  #refuse(message: string): never {
    this.problems.add(message);
    throw new StepError('bad_test', message, { permanent: true });
  }

  #next(call: StepCall): Stub | undefined {
    const name = namesOf(call).find((one) => member(this.#stubs, one));
    if (name === undefined) return undefined;
    const all = [this.#stubs[name] ?? []].flat();
    const used = this.#uses.get(name) ?? 0;
    this.#uses.set(name, used + 1);
    return all[Math.min(used, all.length - 1)];
  }

  async #answer(step: AnyStep, call: StepCall, args: JsonObject, { output: given = {}, error }: Stub): Promise<Json> {
    const { code, message } = { ...STUB_ERROR, ...error };
    if (error) throw new StepError(code, message);
    const output = structuredClone(given);
    const checks = Object.entries(step.typedBy ?? {}).map(([field, argument]) => ({
      schema: typedSchema(step, argument, args),
      value: isObject(output) ? output[field] : output,
      field,
    }));
    for (const { schema, value, field } of [{ schema: step.output, value: output, field: 'the output' }, ...checks]) {
      const problems = schema
        ? explain(schema, value, (await this.#runtime.project.validators.get(schema))(value ?? {}), field)
        : [];
      if (problems.length > 0)
        this.#refuse(`The stub for ${call.path} does not fit ${step.name}. ${summarize(problems)}`);
    }
    return output;
  }

  readonly standIn: StandIn = (step, effect, call) => async (args: JsonObject, attempt) => {
    const isFirst = call.answers.length === 0 && 'inputs' in call.source === false;
    if (isFirst) this.calls.push({ ...call, args: structuredClone(args) });
    const stub = isFirst ? this.#next(call) : undefined;
    if (stub) return this.#answer(step, call, args, stub);
    const missing = `${call.path} (${step.name}) has no stub, and a test performs only pure steps. Add it under "stubs".`;
    if (effect !== 'pure' && !step.offline) this.#refuse(missing);
    try {
      return await step.run(args as never, attempt.context());
    } catch (thrown) {
      if (thrown instanceof WaitRequest && thrown.wait.kind === 'person') this.#refuse(missing);
      throw thrown;
    }
  };
}
