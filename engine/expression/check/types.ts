import type { Schema } from '../../contract/schema.ts';
import { asSchema, optionsOf, resolve, typesOf } from '../../schema/navigate.ts';
import { groupBy } from '../../values/group.ts';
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

type Fields = Pick<ReadonlyMap<string, Field>, 'get' | 'has' | 'keys' | 'values' | typeof Symbol.iterator>;

export interface MapType {
  kind: 'map';
  fields: Fields;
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

/** The fields of both, without a copy of either. */
export function layered(under: Fields, over: Fields): Fields {
  const all = (): Map<string, Field> => new Map([...under, ...over]);
  return {
    get: (name) => over.get(name) ?? under.get(name),
    has: (name) => over.has(name) || under.has(name),
    keys: () => all().keys(),
    values: () => all().values(),
    [Symbol.iterator]: () => all().entries(),
  };
}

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

function joinFields(named: readonly [[string, Field], ...[string, Field][]]): Field {
  if (named.length === 1) return named[0][1];
  const all = named.map(([, field]) => field);
  return { type: joinAll(all.map(({ type }) => type)), absent: all.find(({ absent }) => absent)?.absent };
}

function joinMaps(maps: readonly MapType[]): MapType {
  const byName = groupBy(
    maps.flatMap(({ fields }) => [...fields]),
    ([name]) => name,
  );
  const rests = maps.flatMap(({ rest }) => rest ?? []);
  return {
    kind: 'map',
    fields: new Map([...byName].map(([name, all]) => [name, joinFields(all)])),
    rest: rests.length > 0 ? joinAll(rests) : undefined,
    probed: maps.some(({ probed }) => probed),
  };
}

/** Joins types that all have one kind. */
function joinAlike(all: readonly [Type, ...Type[]]): Type {
  const [first] = all;
  if (all.length === 1) return first;
  if (first.kind === 'list') return listOf(joinAll(all.map(itemOf)));
  if (first.kind === 'map') return joinMaps(all.filter((type) => type.kind === 'map'));
  if (first.kind !== 'string') return first;
  const choices = all.map((type) => (type.kind === 'string' ? type.choices : undefined));
  return choices.every((some) => some !== undefined)
    ? { kind: 'string', choices: [...new Set(choices.flat())] }
    : STRING;
}

/** The type of a value that has any of the types. All are joined at once: two by two, a long list would be quadratic. */
export function joinAll(types: readonly Type[]): Type {
  if (types.length <= 1) return types[0] ?? NEVER;
  const distinct = [...new Set(types.flatMap(membersOf))].filter(({ kind }) => kind !== 'never');
  if (distinct.some(({ kind }) => kind === 'any')) return ANY;
  const members = [...groupBy(distinct, ({ kind }) => kind).values()].map(joinAlike);
  return members.length > 1 ? { kind: 'union', members } : (members[0] ?? NEVER);
}

export const join = (a: Type, b: Type): Type => joinAll([a, b]);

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
