import { partWithin } from '../../expression/check/expression.ts';
import type { TypeScope } from '../../expression/check/scope.ts';
import { itemOf, NUMBER } from '../../expression/check/types.ts';
import { splitTemplate } from '../../expression/split.ts';
import type { JsonObject, Pointer } from '../../values/json.ts';
import { LIMITS } from '../../values/limits.ts';
import { MODIFIERS } from '../language.ts';
import type { Each } from '../plan.ts';
import type { Unit } from './unit.ts';
import { checkValue, placeFor } from './value.ts';

const RESERVED = [
  'inputs',
  'steps',
  'run',
  'config',
  'event',
  'secrets',
  'index',
  'previous',
  'round',
  'true',
  'false',
  'null',
  'in',
];

/** Checks `each`, `as` and `limit`, and gives the scope of one item. */
export async function checkEach(
  unit: Unit,
  at: Pointer,
  step: JsonObject,
  outer: TypeScope,
): Promise<{ each?: Each; scope: TypeScope }> {
  if (step.each === undefined) {
    for (const key of ['as', 'limit'].filter((name) => name in step)) {
      unit.report([...at, key], 'unknown_key', `"${key}" goes with "each". Add that, or remove this.`, { onKey: true });
    }
    return { scope: outer };
  }
  const as = typeof step.as === 'string' ? step.as : 'item';
  if (RESERVED.includes(as))
    unit.report([...at, 'as'], 'invalid_value', `"${as}" already means something in expressions. Choose another name.`);
  if (Array.isArray(step.each) && step.each.length > LIMITS.eachItems) {
    unit.report([...at, 'each'], 'limit', `"each" takes at most ${LIMITS.eachItems} items.`);
  }
  const source = splitTemplate(String(step.if ?? ''))
    .map((part) => (typeof part === 'string' ? part : part.source))
    .join('')
    .trim();
  const before = source === '' ? undefined : partWithin(source, outer, [as, 'index']);
  const scope = outer.child(before?.ifTrue);
  const items = await checkValue(unit, [...at, 'each'], step.each, placeFor(scope, MODIFIERS.each));
  const limit = await checkValue(unit, [...at, 'limit'], step.limit ?? 1, placeFor(scope, MODIFIERS.limit));
  const each = { items: items.template, as, limit: limit.template, before: before && { expr: before.expr, source } };
  return { each, scope: outer.child().define(as, itemOf(items.type)).define('index', NUMBER) };
}
