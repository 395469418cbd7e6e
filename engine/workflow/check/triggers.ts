import type { Schema } from '../../contract/schema.ts';
import type { TypeScope } from '../../expression/check/scope.ts';
import { typeOfSchema } from '../../expression/check/types.ts';
import { clockIn } from '../../expression/runtime/time-pattern.ts';
import { secretName, splitTemplate } from '../../expression/split.ts';
import { typesOf } from '../../schema/navigate.ts';
import { parseDuration } from '../../values/duration.ts';
import { messageOf } from '../../values/errors.ts';
import { isObject, type Json, type JsonObject, mapValues, member, type Pointer } from '../../values/json.ts';
import { suggest } from '../../values/suggest.ts';
import { TRIGGER_MODIFIERS, triggerSchema } from '../language.ts';
import type { PlanTrigger } from '../plan.ts';
import { checkInputsFor } from './call.ts';
import { typeOfInputs } from './inputs.ts';
import type { Unit } from './unit.ts';
import { checkCondition, checkValue, constant, embedded, placeFor, requireWrittenOut } from './value.ts';

const DEDUPE_FOR = '7d';

async function checkSchedule(unit: Unit, at: Pointer, trigger: Pick<PlanTrigger, 'value' | 'options'>): Promise<void> {
  const { timezone } = trigger.options;
  try {
    if (typeof timezone === 'string') clockIn(timezone);
  } catch {
    const advice = suggest(String(timezone), Intl.supportedValuesOf('timeZone')).replace(
      / Choose.*/,
      ' Use a name such as Europe/Berlin.',
    );
    return unit.report([...at, 'timezone'], 'invalid_value', `"${timezone}" is no time zone.${advice}`);
  }
  try {
    (await import('../../triggers/schedule.ts')).scheduleOf(trigger).next(Date.now());
  } catch (error) {
    unit.report(
      [...at, 'cron'],
      'invalid_value',
      `This is no schedule. ${messageOf(error)}. "0 9 * * 1-5" is 09:00 on weekdays.`,
    );
  }
}

/** Gives the webhook's value with the secret's name in place of its reference. */
function checkWebhook(unit: Unit, at: Pointer, value: Json): Json {
  const [only, ...rest] = splitTemplate(isObject(value) ? String(value.secret) : '');
  const secret = typeof only === 'object' && rest.length === 0 ? secretName(only) : undefined;
  if (secret) unit.all.secrets.add(secret);
  else
    unit.report(
      [...at, 'secret'],
      'invalid_value',
      'Write the secret as ${{ secrets.NAME }}, and put its value in the environment or in .env.',
    );
  return { secret };
}

function checkHidden(unit: Unit, at: Pointer, value: Json, inputs: Schema): void {
  const hidden = isObject(value) && Array.isArray(value.hide) ? value.hide.map(String) : [];
  hidden.forEach((name, index) => {
    const known = Object.keys(inputs.properties ?? {});
    const where = [...at, 'hide', index];
    if (!known.includes(name))
      unit.report(where, 'unknown_reference', `There is no input "${name}".${suggest(name, known)}`);
    else if (inputs.required?.includes(name))
      unit.report(where, 'invalid_value', `A model could never give "${name}". Give that input a default.`);
  });
}

async function checkTrigger(
  unit: Unit,
  at: Pointer,
  given: JsonObject,
  inputs: Schema,
  outer: TypeScope,
): Promise<PlanTrigger | undefined> {
  const kinds = unit.all.project.catalog.triggers;
  const kind = Object.keys(given)
    .map((key) => member(kinds, key))
    .find(Boolean);
  if (!kind) {
    const key = Object.keys(given).find((name) => !Object.hasOwn(TRIGGER_MODIFIERS, name)) ?? '';
    unit.report([...at, key], 'unknown_key', `Unknown trigger "${key}".${suggest(key, Object.keys(kinds))}`, {
      onKey: true,
    });
    return undefined;
  }
  const raw = { ...given, [kind.name]: given[kind.name] ?? {} };
  const isValid = await unit.validate(at, triggerSchema(kind), raw, `the ${kind.name} trigger`);
  const options = mapValues(kind.options ?? {}, (schema, key) => raw[key] ?? (schema.default as Json));
  let value = raw[kind.name] ?? null;
  if (isValid && kind.name === 'webhook') value = checkWebhook(unit, [...at, kind.name], value);
  else if (isValid) requireWrittenOut(unit, at, { [kind.name]: value, ...options, dedupe_for: raw.dedupe_for });
  if (isValid && kind.name === 'cron') await checkSchedule(unit, at, { value, options });
  if (isValid && kind.name === 'mcp') checkHidden(unit, [...at, kind.name], value, inputs);
  const dedupeMs = parseDuration(String(raw.dedupe_for ?? DEDUPE_FOR)) ?? 0;
  const trigger = { kind: kind.name, line: unit.document.lineOf(at), value, options, inputs: constant({}), dedupeMs };
  if (!kind.event) return trigger;
  const withEvent = outer.child().define('event', typeOfSchema(kind.event));
  const condition = checkCondition(unit, [...at, 'if'], raw.if, withEvent);
  const scope = withEvent.child(condition?.ifTrue);
  const mapped = await checkInputsFor(
    unit,
    [...at, 'inputs'],
    raw.inputs,
    textTolerant(inputs),
    scope,
    "this trigger's inputs",
  );
  scope.define('inputs', typeOfInputs(inputs));
  const dedupe =
    raw.dedupe === undefined
      ? undefined
      : await checkValue(unit, [...at, 'dedupe'], raw.dedupe, placeFor(scope, TRIGGER_MODIFIERS.dedupe));
  return { ...trigger, if: embedded(condition), inputs: mapped.template, dedupe: dedupe?.template };
}

/** Events often carry numbers and flags as text, which is converted when the run is admitted. */
function textTolerant(inputs: Schema): Schema {
  const widen = (input: Schema): Schema =>
    /^(number|integer|boolean)(,null)?$/.test(String(input.type))
      ? { ...input, type: [...typesOf(input), 'string'] }
      : input;
  return { ...inputs, properties: mapValues(inputs.properties ?? {}, widen) };
}

export async function checkTriggers(
  unit: Unit,
  given: Json | undefined,
  inputs: Schema,
  scope: TypeScope,
): Promise<PlanTrigger[]> {
  const triggers: PlanTrigger[] = [];
  for (const [index, raw] of (Array.isArray(given) ? given : []).entries()) {
    const trigger = isObject(raw) && (await checkTrigger(unit, ['triggers', index], raw, inputs, scope));
    if (trigger) triggers.push(trigger);
  }
  return triggers;
}
