import type { Schema } from '../../contract/schema.ts';
import { fieldOf } from '../../expression/check/expression.ts';
import type { TypeScope } from '../../expression/check/scope.ts';
import { ANY, joinAll, listOf, typeOfValue } from '../../expression/check/types.ts';
import type { Embedded, Template } from '../../expression/runtime/template.ts';
import { OPEN, splitTemplate } from '../../expression/split.ts';
import { childOf, typesOf } from '../../schema/navigate.ts';
import { isObject, type Json, type JsonObject, mapStrings, type Pointer } from '../../values/json.ts';
import { checkPromptFile, checkSchema, isUsable } from './included.ts';
import { checkCommand, refuseExpressions, takesSource } from './source-code.ts';
import { checkText, type Place, type Value } from './text.ts';
import type { Unit } from './unit.ts';

export const constant = (value: Json): Template => ({ kind: 'const', value });
const literal = (value: Json): Value => ({ template: constant(value), type: typeOfValue(value) });

/** The place of a value that has a schema of its own. */
export function placeFor(scope: TypeScope, schema: Schema, more: Partial<Place> = {}): Place {
  return { scope, schema, root: schema, required: true, ...more };
}

export function memberPlace(place: Place, key: string | number): Place {
  const required =
    typeof key === 'number' ? place.schema.items?.type !== undefined : place.schema.required?.includes(key);
  const { scope, root, secrets } = place;
  return { scope, schema: childOf(place.schema, key, root), root, required, secrets };
}

export function mapOfValues(fields: readonly (readonly [string, Value])[]): Value {
  const constants = fields.flatMap(([key, { template }]) =>
    template.kind === 'const' ? [[key, template.value] as const] : [],
  );
  const template: Template =
    constants.length === fields.length
      ? constant(Object.fromEntries(constants))
      : { kind: 'map', fields: fields.map(([key, field]) => [key, field.template]) };
  return { template, type: { kind: 'map', fields: new Map(fields.map(([key, field]) => [key, fieldOf(field)])) } };
}

async function checkMapping(unit: Unit, at: Pointer, value: JsonObject, place: Place): Promise<Value> {
  const fields: [string, Value][] = [];
  for (const [key, item] of Object.entries(value)) {
    if (key.includes(OPEN)) {
      unit.report(
        [...at, key],
        'invalid_value',
        'A key cannot hold an expression. Write the whole mapping as one: ${{ {KEY: VALUE} }}.',
        { onKey: true },
      );
    }
    fields.push([key, await checkValue(unit, [...at, key], item ?? null, memberPlace(place, key))]);
  }
  return mapOfValues(fields);
}

async function checkList(unit: Unit, at: Pointer, value: Json[], place: Place): Promise<Value> {
  const items: Value[] = [];
  for (const [index, item] of value.entries())
    items.push(await checkValue(unit, [...at, index], item, memberPlace(place, index)));
  const constants = items.flatMap(({ template }) => (template.kind === 'const' ? [template.value] : []));
  const template: Template =
    constants.length === items.length
      ? constant(constants)
      : { kind: 'list', items: items.map((item) => item.template) };
  // A guarded read that finds nothing keeps its place in a list, as null.
  const types = items.flatMap(({ type, optional }) => (optional ? [type, typeOfValue(null)] : [type]));
  return { template, type: listOf(joinAll(types)) };
}

async function checkPlain(unit: Unit, at: Pointer, value: Json, place: Place): Promise<Value> {
  if (typeof value === 'string') return checkText(unit, value, place, unit.reporter(at));
  if (Array.isArray(value)) return checkList(unit, at, value, place);
  if (isObject(value)) return checkMapping(unit, at, value, place);
  const wanted = typesOf(place.schema);
  const endsAsText = value !== null && ['string', 'number', 'boolean'].every((type) => wanted.includes(type));
  return literal(endsAsText ? unit.document.typed(at) : value);
}

/** Checks the expressions in a YAML value against their place. What is written out is validated by the caller. */
export async function checkValue(unit: Unit, at: Pointer, value: Json, place: Place): Promise<Value> {
  const { role } = place.schema;
  if (role === 'prompt' && isObject(value) && typeof value.file === 'string' && Object.keys(value).length === 1) {
    return checkPromptFile(unit, [...at, 'file'], value.file, place);
  }
  if (role === 'schema' && isObject(value)) {
    const message = "A step's schema is fixed before the run, so this expression would stay text. Write the value out.";
    for (const inner of expressionsIn(value))
      if (inner.at(-1) !== '$ref') unit.report([...at, ...inner], 'invalid_value', message);
    const schema = await checkSchema(unit, at, value);
    return { template: constant((await isUsable(unit, at, schema)) ? (schema as Json) : {}), type: ANY };
  }
  const checked = await checkPlain(unit, at, value, place);
  if (typeof value === 'string' && takesSource(place.schema))
    refuseExpressions(unit, at, value, checked.template, place.root);
  if (role === 'argv') checkCommand(unit, at, value, checked.template, place.root);
  return checked;
}

function expressionsIn(value: Json): Pointer[] {
  const found: Pointer[] = [];
  mapStrings(value, (text, pointer) => {
    if (text.includes(OPEN)) found.push([...pointer]);
    return text;
  });
  return found;
}

/** For settings that are read before there is any run. */
export function requireWrittenOut(unit: Unit, at: Pointer, value: Json): void {
  for (const inner of expressionsIn(value))
    unit.report([...at, ...inner], 'invalid_value', 'This cannot be an expression. Write the value out.');
}

/** The value as far as it is known before the run, with `${{` where an expression stands. */
export function outline(template: Template): Json {
  if (template.kind === 'const') return template.value;
  if (template.kind === 'list') return template.items.map(outline);
  return template.kind === 'map'
    ? Object.fromEntries(template.fields.map(([key, field]) => [key, outline(field)]))
    : OPEN;
}

export interface Condition extends Embedded {
  ifTrue: readonly string[];
  ifFalse: readonly string[];
}

/** Checks an `if` or `until`, whose braces are optional. */
export function checkCondition(
  unit: Unit,
  at: Pointer,
  value: Json | undefined,
  scope: TypeScope,
): Condition | undefined {
  if (typeof value !== 'string' && typeof value !== 'boolean') return undefined;
  const text = String(value);
  const parts = splitTemplate(text).filter((part) => typeof part !== 'string' || part.trim() !== '');
  const [only = ''] = parts;
  if (parts.length > 1) {
    const joined = text.replaceAll(/\$\{\{\s*|\s*\}\}/g, '').trim();
    unit.report(
      at,
      'not_boolean',
      `Anything around \${{ }} makes this text, and a condition must be true or false. Write it as one expression: ${joined}`,
    );
    return undefined;
  }
  const braces =
    typeof only === 'string'
      ? { source: only.trim(), start: only.length - only.trimStart().length, closed: true }
      : only;
  const { expr, ifTrue = [], ifFalse = [] } = unit.expression(braces, scope, unit.reporter(at), 'condition');
  return { expr, source: braces.source, ifTrue, ifFalse };
}

export function embedded(condition: Condition | undefined): Embedded | undefined {
  return condition && { expr: condition.expr, source: condition.source };
}
