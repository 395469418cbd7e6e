import type { Schema } from '../../contract/schema.ts';
import type { TypeScope } from '../../expression/check/scope.ts';
import { ANY, type Field, listOf, NUMBER, record, STRING, type Type } from '../../expression/check/types.ts';
import { stepVariable } from '../../expression/runtime/expr.ts';
import type { Template } from '../../expression/runtime/template.ts';
import { isObject, type Json, type JsonObject, type Pointer, valueAt } from '../../values/json.ts';
import { CONTROL_ACTIONS, MODIFIERS, STEP_MODIFIERS } from '../language.ts';
import type { Action, PlanStep } from '../plan.ts';
import { actionKeyOf, findStep } from './action-key.ts';
import { checkArguments } from './arguments.ts';
import { checkCall } from './call.ts';
import { checkEach } from './each.ts';
import { checkGroup } from './group.ts';
import type { Unit } from './unit.ts';
import { checkCondition, checkValue, constant, embedded, placeFor } from './value.ts';

export interface CheckedAction {
  action: Action;
  type: Type;
  /** What the steps inside it add to `run.errors`. */
  errors?: ReadonlyMap<string, Field>;
  /** The scope after the last step inside it. */
  scope?: TypeScope;
  mayStop?: boolean;
}

export interface CheckedStep {
  step: Omit<PlanStep, 'key'>;
  output: Field;
  errors: Map<string, Field>;
  mayStop?: boolean;
  /** The paths that are present for every later step, because this one would have ended the run otherwise. */
  guards: readonly string[];
}

const FAILURE = { code: STRING, message: STRING };

async function checkAction(
  unit: Unit,
  at: Pointer,
  uses: string | undefined,
  given: Json,
  scope: TypeScope,
): Promise<CheckedAction> {
  if (uses === 'steps' || uses === 'parallel') return checkGroup(unit, at, uses, given, scope);
  if (uses === 'call') return checkCall(unit, at, given, scope);
  if (uses === 'stop' || uses === 'fail') {
    await unit.validate(at, CONTROL_ACTIONS[uses], given, uses);
    const { template } = await checkValue(unit, at, given ?? '', placeFor(scope, {}));
    return { action: { kind: uses, message: template }, type: record({}), mayStop: uses === 'stop' };
  }
  const known = uses === undefined ? undefined : await findStep(unit, uses);
  return known
    ? checkArguments(unit, at, given, known, scope)
    : { action: { kind: 'fail', message: constant('') }, type: ANY };
}

/** The type of `previous` is the step's own, so a first pass finds it and a second checks with it. */
async function checkRounds(
  unit: Unit,
  outer: TypeScope,
  check: (scope: TypeScope) => Promise<CheckedAction>,
): Promise<CheckedAction & { round: TypeScope }> {
  const roundOf = (type: Type): TypeScope =>
    outer.child().define('previous', type, 'round one has none').define('round', NUMBER);
  let previous = ANY;
  if (!unit.muted) {
    unit.muted = true;
    previous = (await check(roundOf(ANY))).type;
    unit.muted = false;
  }
  const round = roundOf(previous);
  return { ...(await check(round)), round };
}

function refuseCombinations(unit: Unit, at: Pointer, raw: JsonObject, uses: string | undefined): void {
  const refuse = (key: string, message: string): void => {
    if (key in raw) unit.report([...at, key], 'invalid_value', message, { onKey: true });
  };
  if (uses === 'stop' || uses === 'fail') {
    for (const key of ['continue_on_error', 'retry', 'repeat'])
      refuse(key, `"${key}" has no effect on "${uses}". Remove it.`);
  }
  if (uses === 'approval')
    refuse('timeout', 'Waiting for a person does not count against a timeout. Use "expires" under approval.');
  if (uses === 'stop' && at[0] === 'finally')
    refuse('stop', 'The run has already ended in "finally". Use "if" to leave steps out.');
  if (/^(in|true|false|null)$/.test(String(raw.id)))
    refuse('id', `No expression could read steps.${raw.id}. Choose another id.`);
  if (raw.id === 'finally') refuse('id', 'The id "finally" is taken by the workflow\'s own finally. Choose another.');
}

function errorsOf(raw: JsonObject, inner: CheckedAction['errors'], item: Type | undefined): Map<string, Field> {
  const errors = new Map(inner);
  if (raw.continue_on_error && typeof raw.id === 'string')
    errors.set(raw.id, { type: record(FAILURE), absent: 'the step may have succeeded' });
  if (!item) return errors;
  const listed = ({ type }: Field): Field => ({
    type: type.kind === 'list' ? type : listOf(record({ ...FAILURE, index: NUMBER, item })),
    fallback: [],
  });
  return new Map([...errors].map(([id, field]) => [id, listed(field)]));
}

export async function checkStep(unit: Unit, at: Pointer, raw: JsonObject, outer: TypeScope): Promise<CheckedStep> {
  unit.here = at;
  const clockReads = unit.clockReads;
  const uses = await actionKeyOf(unit, at, raw);
  const modifiers = Object.fromEntries(Object.entries(raw).filter(([key]) => Object.hasOwn(MODIFIERS, key)));
  await unit.validate(at, STEP_MODIFIERS, modifiers, 'the step');
  refuseCombinations(unit, at, raw, uses);
  const id = typeof raw.id === 'string' ? raw.id : undefined;
  const { each, scope: perItem } = await checkEach(unit, at, raw, outer);
  const condition = checkCondition(unit, [...at, 'if'], raw.if, perItem);
  const scope = condition ? perItem.child(condition.ifTrue) : perItem;
  const setting = async (pointer: Pointer, schema: Schema, fallback: Json): Promise<Template> =>
    (await checkValue(unit, [...at, ...pointer], valueAt(raw, pointer) ?? fallback, placeFor(scope, schema))).template;
  const optional = async (key: keyof typeof MODIFIERS): Promise<Template | undefined> =>
    raw[key] === undefined ? undefined : setting([key], MODIFIERS[key], null);
  const { max, delay, backoff } = MODIFIERS.retry.properties;
  const settings = {
    tolerant: await optional('continue_on_error'),
    timeout: await optional('timeout'),
    idempotent: await optional('idempotent'),
    retry: isObject(raw.retry)
      ? {
          max: await setting(['retry', 'max'], max, 0),
          delay: await setting(['retry', 'delay'], delay, '1s'),
          backoff: await setting(['retry', 'backoff'], backoff, 1),
        }
      : undefined,
  };
  const action = (inner: TypeScope): Promise<CheckedAction> =>
    checkAction(unit, [...at, uses ?? ''], uses, raw[uses ?? ''] ?? null, inner);
  const checked: CheckedAction & { round?: TypeScope } = isObject(raw.repeat)
    ? await checkRounds(unit, scope, action)
    : await action(scope);
  unit.here = at;
  let repeat: PlanStep['repeat'];
  if (isObject(raw.repeat) && checked.round) {
    const after = (checked.scope ?? checked.round).child();
    if (id && !after.variables.get(stepVariable(id))) after.define(stepVariable(id), checked.type);
    const until = embedded(checkCondition(unit, [...at, 'repeat', 'until'], raw.repeat.until, after));
    repeat = {
      max: await setting(['repeat', 'max'], MODIFIERS.repeat.properties.max, 1),
      until,
      exhausted: raw.repeat.exhausted === 'continue' ? 'continue' : 'fail',
    };
  }
  const absent =
    raw.if !== undefined && raw.if !== true
      ? 'its "if" may skip it'
      : raw.continue_on_error
        ? 'it may fail under continue_on_error'
        : undefined;
  const name = typeof raw.name === 'string' ? raw.name : undefined;
  const clock = unit.clockReads > clockReads || undefined;
  return {
    step: {
      id,
      name,
      uses: uses ?? '',
      line: unit.document.lineOf(at),
      action: checked.action,
      each,
      if: embedded(condition),
      repeat,
      ...settings,
      clock,
    },
    output: each ? { type: listOf(checked.type) } : { type: checked.type, absent },
    errors: errorsOf(raw, checked.errors, each && perItem.variables.get(each.as)?.type),
    mayStop: checked.mayStop,
    guards: !each && (uses === 'stop' || uses === 'fail') ? (condition?.ifFalse ?? []) : [],
  };
}
