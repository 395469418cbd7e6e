import type { Candidate } from '../run/durable/admission.ts';
import type { Runtime } from '../run/runtime.ts';
import { explain, summarize } from '../schema/explain.ts';
import { Refusal } from '../values/errors.ts';
import { isObject, type Json, type JsonObject } from '../values/json.ts';
import type { HashedPlan } from '../workflow/plan.ts';
import { candidateFrom } from './candidate.ts';
import { loadTrigger } from './definition.ts';

/** For a webhook, people usually have only the body. */
function completed(kind: string, given: Json): Json {
  if (kind !== 'webhook') return given;
  const isEvent =
    isObject(given) && 'body' in given && Object.keys(given).every((key) => ['body', 'headers', 'query'].includes(key));
  return { headers: {}, query: {}, ...(isEvent ? given : { body: given }) };
}

/** Takes an event that a person supplies through the first trigger that it fits and passes. Nothing is deduped. */
export async function candidateFromGiven(
  runtime: Runtime,
  hashed: HashedPlan,
  given: Json,
  overrides: JsonObject,
  only?: string,
): Promise<Candidate | { filtered: string }> {
  const { catalog, validators } = runtime.project;
  const { triggers, main } = hashed.plan;
  const misfits: string[] = [];
  let filtered: string | undefined;
  // Anything fits as a webhook's body, so that kind is tried last.
  for (const trigger of triggers.toSorted((a, b) => Number(a.kind === 'webhook') - Number(b.kind === 'webhook'))) {
    const { event: schema, family } = catalog.triggers[trigger.kind] ?? {};
    if (
      !schema ||
      (only ?? trigger.kind) !== trigger.kind ||
      (filtered && trigger.kind === 'webhook' && !only && triggers.some(({ kind }) => kind !== 'webhook'))
    )
      continue;
    const event = structuredClone(completed(trigger.kind, given));
    const problems = explain(schema, event, (await validators.get(schema))(event), 'the event');
    if (problems.length > 0 || !isObject(event)) {
      misfits.push(`For ${trigger.kind}: ${summarize(problems)}`);
      continue;
    }
    const isHeard = !family || (await loadTrigger(family, trigger.kind)).listens(trigger.value, event);
    const result = isHeard
      ? await candidateFrom(runtime, hashed, trigger, event, overrides)
      : { filtered: 'The trigger does not listen to this type of event.' };
    if (!('filtered' in result)) return { ...result, dedupe: undefined };
    filtered ??= result.filtered;
  }
  if (filtered) return { filtered };
  const cause =
    misfits.length > 0
      ? `The event fits no trigger of ${main.name}. ${misfits.join(' ')}`
      : `${main.name} has no ${only ?? ''} trigger that takes an event. Give its inputs as key=value.`;
  throw new Refusal('invalid', cause.replace('  ', ' '));
}
