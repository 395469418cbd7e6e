import type { Schema } from '../../contract/schema.ts';
import { asSchema, optionsOf, resolve, typesOf } from '../../schema/navigate.ts';
import { isObject, type Json } from '../../values/json.ts';
import { KIND_NOUNS, type Kind } from '../runtime/kinds.ts';

export interface Field {
  type: Type;
  /** Why the field may be absent. Reading it then needs a guard. */
  absent?: string;
  /** What a read without a guard gives when the field is absent. */
  fallback?: Json;
  /** An input that is a password, which an expression can only test with `has()`. */
  isPassword?: boolean;
}

export interface MapType {
  kind: 'map';
  fields: ReadonlyMap<string, Field>;
  /** The type of every other key. Without it, another key is a mistake. */
  rest?: Type;
  /** Another key is a mistake only when it is read without a guard. */
  probed?: boolean;
}

export type Type =
  | { kind: 'any' | 'never' | 'null' | 'bool' | 'number' | 'time' | 'duration' }
  | { kind: 'string'; choices?: readonly string[] }
  | { kind: 'list'; item: Type }
  | MapType
  | { kind: 'union'; members: readonly Type[] };

export const ANY: Type = { kind: 'any' };
/** The items of an empty list. */
export const NEVER: Type = { kind: 'never' };
export const BOOL: Type = { kind: 'bool' };
export const NUMBER: Type = { kind: 'number' };
export const STRING: Type = { kind: 'string' };

/** A schema that refers to itself is followed this deep. */
const REF_DEPTH = 3;

export const listOf = (item: Type): Type => ({ kind: 'list', item });
export const mapOf = (rest: Type): MapType => ({ kind: 'map', fields: new Map(), rest });

export function record(fields: Readonly<Record<string, Type>>): MapType {
  return { kind: 'map', fields: new Map(Object.entries(fields).map(([name, type]) => [name, { type }])) };
}

export const membersOf = (type: Type): readonly Type[] => (type.kind === 'union' ? type.members : [type]);
export const isUnknown = (type: Type): boolean => type.kind === 'any' || type.kind === 'never';

/** Whether some value of the type has this kind. The checker refuses only what can never work. */
export function canBe(type: Type, kind: Kind | 'any'): boolean {
  return kind === 'any' || isUnknown(type) || membersOf(type).some((member) => member.kind === kind);
}

function joinMaps(a: MapType, b: MapType): MapType {
  const fields = new Map(a.fields);
  for (const [name, field] of b.fields) {
    const other = fields.get(name);
    fields.set(name, other ? { type: join(other.type, field.type), absent: other.absent ?? field.absent } : field);
  }
  return {
    kind: 'map',
    fields,
    rest: a.rest && b.rest ? join(a.rest, b.rest) : (a.rest ?? b.rest),
    probed: a.probed || b.probed,
  };
}

function joinAlike(a: Type, b: Type): Type {
  if (a.kind === 'list' && b.kind === 'list') return listOf(join(a.item, b.item));
  if (a.kind === 'map' && b.kind === 'map') return joinMaps(a, b);
  if (a.kind !== 'string' || b.kind !== 'string') return a;
  return a.choices && b.choices ? { kind: 'string', choices: [...new Set([...a.choices, ...b.choices])] } : STRING;
}

/** The type of a value that has either type. */
export function join(a: Type, b: Type): Type {
  if (a === b || b.kind === 'never' || a.kind === 'any') return a;
  if (a.kind === 'never' || b.kind === 'any') return b;
  const byKind = new Map<string, Type>();
  for (const member of [...membersOf(a), ...membersOf(b)]) {
    const alike = byKind.get(member.kind);
    byKind.set(member.kind, alike ? joinAlike(alike, member) : member);
  }
  const members = [...byKind.values()];
  return members.length > 1 ? { kind: 'union', members } : (members[0] ?? a);
}

export const joinAll = (types: readonly Type[]): Type => types.reduce(join, NEVER);

export function withoutNull(type: Type): Type {
  return joinAll(membersOf(type).filter(({ kind }) => kind !== 'null'));
}

export function asMap(type: Type): MapType | undefined {
  return membersOf(type).find((member) => member.kind === 'map');
}

export function itemOf(type: Type): Type {
  return membersOf(type).find((member) => member.kind === 'list')?.item ?? ANY;
}

export function valuesOf(type: Type): Type {
  const map = asMap(type);
  return map ? joinAll([...[...map.fields.values()].map((field) => field.type), map.rest ?? NEVER]) : ANY;
}

export function typeOfValue(value: Json | undefined): Type {
  if (Array.isArray(value)) return listOf(joinAll(value.map(typeOfValue)));
  if (isObject(value))
    return {
      kind: 'map',
      fields: new Map(Object.entries(value).map(([key, item]) => [key, { type: typeOfValue(item) }])),
    };
  if (typeof value === 'string') return STRING;
  return typeof value === 'number' ? NUMBER : typeof value === 'boolean' ? BOOL : { kind: 'null' };
}

function mapOfSchema(schema: Schema, inner: (child: unknown) => Type): MapType {
  const fields = new Map(
    Object.entries(schema.properties ?? {}).map(([name, child]) => [name, { type: inner(child) }]),
  );
  // Listed properties are taken as all there are, unless the schema says otherwise: that is what finds a typo.
  const isOpen = (schema.additionalProperties ?? !schema.properties) || schema.patternProperties;
  return { kind: 'map', fields, rest: isOpen ? inner(schema.additionalProperties) : undefined };
}

export function typeOfSchema(given: Schema, root: Schema = given, refs = 0): Type {
  const depth = refs + Number(given.$ref !== undefined);
  if (depth > REF_DEPTH) return ANY;
  const schema = resolve(given, root);
  const inner = (child: unknown): Type => typeOfSchema(asSchema(child), root, depth);
  if (schema.enum) {
    return joinAll(
      schema.enum.map((choice) =>
        typeof choice === 'string' ? { kind: 'string', choices: [choice] } : typeOfValue(choice as Json),
      ),
    );
  }
  const options = optionsOf(schema) ?? schema.allOf;
  if (options && !schema.properties) return joinAll(options.map(inner));
  const names = schema.properties && !schema.type ? ['object'] : typesOf(schema);
  const scalars: Readonly<Record<string, Type>> = {
    string: STRING,
    number: NUMBER,
    integer: NUMBER,
    boolean: BOOL,
    null: { kind: 'null' },
  };
  const types = names.map((name) =>
    name === 'array'
      ? listOf(inner(schema.items))
      : name === 'object'
        ? mapOfSchema(schema, inner)
        : (scalars[name] ?? ANY),
  );
  return types.length > 0 ? joinAll(types) : ANY;
}

/** The type after a pass through JSON, which writes timestamps and durations as text. */
export function asJson(type: Type): Type {
  if (type.kind === 'time' || type.kind === 'duration') return STRING;
  if (type.kind === 'list') return listOf(asJson(type.item));
  if (type.kind === 'union') return joinAll(type.members.map(asJson));
  if (type.kind !== 'map') return type;
  const fields = new Map([...type.fields].map(([name, field]) => [name, { ...field, type: asJson(field.type) }]));
  return { ...type, fields, rest: type.rest && asJson(type.rest) };
}

export function describeType(type: Type): string {
  if (type.kind === 'union') return type.members.map(describeType).join(' or ');
  return type.kind === 'any' || type.kind === 'never' ? 'any value' : KIND_NOUNS[type.kind];
}
