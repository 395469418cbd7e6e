import { DURATION_PATTERN } from '../values/duration.ts';
import type { Json } from '../values/json.ts';

/** What an argument means, where that changes how the engine treats text written into it. */
export type Role =
  /** A file path: a value cannot climb out of the text before it. */
  | 'path'
  /** A URL: values are percent-encoded, and `context.authored` tells who chose the address. */
  | 'url'
  /** Program text: it takes no expression, other than one whole `config` value. */
  | 'source'
  /** A program and its arguments: the argument after `sh -c` and its like is program text. */
  | 'argv'
  /** Text, or `{ file }`, which is read when the workflow is checked. */
  | 'prompt'
  /** A JSON Schema, written out or as `{ $ref: FILE }`. */
  | 'schema';

export interface Schema {
  readonly type?: string | readonly string[];
  readonly description?: string;
  readonly default?: unknown;
  readonly enum?: readonly unknown[];
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly required?: readonly string[];
  readonly additionalProperties?: boolean | Schema;
  readonly items?: Schema;
  readonly anyOf?: readonly Schema[];
  readonly oneOf?: readonly Schema[];
  readonly allOf?: readonly Schema[];
  readonly $ref?: string;
  readonly format?: string;
  readonly role?: Role;
  /** The journal keeps only a short digest of a step's arguments of this name. */
  readonly writeOnly?: boolean;
  readonly [keyword: string]: unknown;
}

/** The TypeScript type of the values that a schema accepts, after defaults are filled in. */
export type Infer<S> = S extends { enum: readonly (infer Choice)[] }
  ? Choice
  : S extends { anyOf: readonly (infer Option)[] }
    ? Infer<Option>
    : S extends { type: infer Name }
      ? OfType<Name extends readonly (infer One)[] ? One : Name, S>
      : Json;

interface Scalars {
  string: string;
  number: number;
  integer: number;
  boolean: boolean;
  null: null;
}

type OfType<Name, S> = Name extends keyof Scalars
  ? Scalars[Name]
  : Name extends 'array'
    ? (S extends { items: infer Item } ? Infer<Item> : Json)[]
    : S extends { properties: infer Properties }
      ? Fields<Properties, (S extends { required: readonly (infer Key)[] } ? Key : never) | Defaulted<Properties>>
      : { [key: string]: OrAbsent<S extends { additionalProperties: infer Rest extends object } ? Infer<Rest> : Json> };

type OrAbsent<T> = Json extends T ? Json | undefined : T;

type Defaulted<Properties> = {
  [Key in keyof Properties]: Properties[Key] extends { default: unknown } ? Key : never;
}[keyof Properties];

type Fields<Properties, Present> = {
  -readonly [Key in keyof Properties as Key extends Present ? Key : never]: Infer<Properties[Key]>;
} & { -readonly [Key in keyof Properties as Key extends Present ? never : Key]?: Infer<Properties[Key]> };

/** Keeps the place where a schema is used from changing what is inferred for it. */
type Given<T> = T extends infer Same ? Same : never;
type Nothing = Record<never, never>;
type Properties = Readonly<Record<string, Schema>>;
type Builder<Base> = <const More extends Schema = Nothing>(description: string, more?: More) => Base & Given<More>;

// The compiler cannot see through `Given` while its argument is generic, hence the casts in these builders.
function builder<const Base extends Schema>(base: Base): Builder<Base> {
  return (description, more) => Object.assign({ description }, base, more) as never;
}

export const text = builder({ type: 'string' });
export const number = builder({ type: 'number' });
export const integer = builder({ type: 'integer' });
export const flag = builder({ type: 'boolean' });
export const anything = builder({});
export const duration = builder({ type: 'string', pattern: DURATION_PATTERN });
export const filePath = builder({ type: 'string', role: 'path' });
/** A value that ends up as text. A bare `1.10` in the YAML stays "1.10". */
export const scalar = builder({ type: ['string', 'number', 'boolean'] });

export function list<const Item extends Schema, const More extends Schema = Nothing>(
  description: string,
  items: Item,
  more?: More,
): { type: 'array'; items: Item } & Given<More> {
  return Object.assign({ description, type: 'array' as const, items }, more) as never;
}

/** A mapping with keys of the user's choice. */
export function mapping<const Value extends Schema, const More extends Schema = Nothing>(
  description: string,
  values: Value,
  more?: More,
): { type: 'object'; additionalProperties: Value } & Given<More> {
  return Object.assign({ description, type: 'object' as const, additionalProperties: values }, more) as never;
}

/** A mapping with fixed keys. Those in the first group are required, unless they have a default. */
export function object<
  const Required extends Properties,
  const Optional extends Properties = Nothing,
  const More extends Schema = Nothing,
>(
  required: Required,
  optional?: Optional,
  more?: More,
): { type: 'object'; properties: Required & Given<Optional>; required: (keyof Required & string)[] } & Given<More> {
  const shape = {
    type: 'object' as const,
    properties: Object.assign({}, required, optional),
    required: Object.keys(required).filter((key) => required[key]?.default === undefined),
    additionalProperties: false,
  };
  return Object.assign(shape, more) as never;
}
