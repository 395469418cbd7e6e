import type { Bindings } from '../expression/runtime/bindings.ts';
import { NOW_VARIABLE } from '../expression/runtime/expr.ts';
import { toText } from '../expression/runtime/kinds.ts';
import { render, type Template } from '../expression/runtime/template.ts';
import type { Candidate } from '../run/durable/admission.ts';
import { admitValues } from '../run/inputs.ts';
import { holds } from '../run/interpreter/frame.ts';
import { globalsOf } from '../run/interpreter/workflow.ts';
import type { Runtime } from '../run/runtime.ts';
import { asSchema } from '../schema/navigate.ts';
import { Refusal, StepError } from '../values/errors.ts';
import { isObject, type Json, type JsonObject, mapStrings } from '../values/json.ts';
import { maskOf, passwordNames, passwordsIn, withoutPasswords } from '../values/passwords.ts';
import type { HashedPlan, Plan, PlanTrigger } from '../workflow/plan.ts';

/** An expression that fails before there is a run turns the request down. */
function evaluating<T>(subject: string, evaluate: () => T): T {
  try {
    return evaluate();
  } catch (error) {
    throw error instanceof StepError ? new Refusal('invalid', `${subject} failed. ${error.message}`) : error;
  }
}

const keyOf = (subject: string, template: Template, bindings: Bindings): string =>
  evaluating(subject, () => toText(render(template, bindings)));
const bindingsOf = async (plan: Plan): Promise<Bindings> => (await globalsOf(plan)).set(NOW_VARIABLE, Date.now());

/** Validates the inputs of a run and works out its concurrency key. Throws a `Refusal`. */
export async function candidateFor(
  runtime: Runtime,
  { hash, plan }: HashedPlan,
  given: Json,
  trigger: string,
): Promise<Candidate> {
  await runtime.prepare(plan);
  const schema = asSchema(plan.main.inputs);
  const isTrivial = [given, schema.properties].every((one) => isObject(one) && Object.keys(one).length === 0);
  const inputs = isTrivial ? {} : await admitValues(runtime, given, schema, `the inputs of ${plan.main.name}`);
  const key =
    plan.concurrency &&
    keyOf(
      'The concurrency key',
      plan.concurrency.key,
      (await bindingsOf(plan)).set('inputs', withoutPasswords(inputs, schema)),
    );
  return { hash, plan, inputs, trigger, key };
}

function passwordsFrom(mapping: Template, bindings: Bindings, plan: Plan): [name: string, value: string][] {
  try {
    return Object.entries(passwordsIn(render(mapping, bindings) as JsonObject, plan.main.inputs));
  } catch {
    // This event lacks that field.
    return [];
  }
}

/** An event as it may be recorded: without what any trigger would take from it as a password, whether or not it fires. */
export async function recordable(runtime: Runtime, plan: Plan, event: JsonObject): Promise<JsonObject> {
  const names = passwordNames(plan.main.inputs);
  if (names.length === 0) return event;
  const bindings = (await bindingsOf(plan)).set('event', event);
  const parts = plan.triggers.flatMap(({ inputs }): Template[] =>
    inputs.kind === 'map' ? inputs.fields.map((field) => ({ kind: 'map', fields: [field] })) : [inputs],
  );
  // The longest first, so that one password inside another is not masked by halves.
  const passwords = parts
    .flatMap((part) => passwordsFrom(part, bindings, plan))
    .sort(([, a], [, b]) => b.length - a.length);
  let masked: Json = event;
  for (const [name, value] of passwords) {
    const within = runtime.secrets.with({ [name]: value }).parseMasked(JSON.stringify(masked));
    masked = mapStrings(within, (text) => (text === value ? maskOf(name) : text));
  }
  return masked as JsonObject;
}

/** Takes an event through a trigger's filter and mapping. `overrides` are inputs that a person gives on top. */
export async function candidateFrom(
  runtime: Runtime,
  hashed: HashedPlan,
  trigger: PlanTrigger,
  event: JsonObject,
  overrides: JsonObject = {},
): Promise<Candidate | { filtered: string }> {
  const bindings = (await bindingsOf(hashed.plan)).set('event', event);
  const condition = trigger.if;
  if (condition && !evaluating("The trigger's condition", () => holds(condition, bindings)))
    return { filtered: `"${condition.source}" is false.` };
  const mapped = evaluating("The trigger's inputs", () => render(trigger.inputs, bindings)) as JsonObject;
  const candidate = await candidateFor(runtime, hashed, { ...mapped, ...overrides }, trigger.kind);
  const key =
    trigger.dedupe &&
    keyOf(
      'The dedupe key',
      trigger.dedupe,
      bindings.set('inputs', withoutPasswords(candidate.inputs, hashed.plan.main.inputs)),
    );
  // An empty key would make every event that lacks the field a duplicate of the first.
  return key && key !== 'null' ? { ...candidate, dedupe: [{ key: `key:${key}`, ms: trigger.dedupeMs }] } : candidate;
}
