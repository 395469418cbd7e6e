import type { Schema } from '../contract/schema.ts';
import { isObject, type Json, type JsonObject, member, type Pointer, valueAt } from '../values/json.ts';
import { isPassword } from '../values/passwords.ts';

export function asSchema(value: unknown): Schema {
  return isObject(value) ? value : {};
}

/** Follows a `$ref` within the document. Anything that cannot be followed accepts every value. */
export function resolve(schema: Schema, root: Schema): Schema {
  if (typeof schema.$ref !== 'string' || !schema.$ref.startsWith('#')) return schema;
  return asSchema(valueAt(root as Json, schema.$ref.split('/').slice(1).map(decodeURIComponent)));
}

export function typesOf(schema: Schema): readonly string[] {
  return typeof schema.type === 'string' ? [schema.type] : (schema.type ?? []);
}

export function optionsOf(schema: Schema): readonly Schema[] | undefined {
  return schema.anyOf ?? schema.oneOf;
}

/** The schema of one member of a list or mapping. */
export function childOf(parent: Schema, key: string | number, root: Schema = parent): Schema {
  const own =
    typeof key === 'number' ? parent.items : (member(parent.properties ?? {}, key) ?? parent.additionalProperties);
  if (isObject(own)) return resolve(own, root);
  const fitting = optionsOf(parent)
    ?.map((option) => childOf(resolve(option, root), key, root))
    .filter((child) => Object.keys(child).length > 0);
  return fitting?.length === 1 ? asSchema(fitting[0]) : {};
}

export function schemaAt(root: Schema, pointer: Pointer): Schema {
  return pointer.reduce<Schema>((schema, key) => childOf(schema, key, root), root);
}

/** Whether the schema, or one inside it, is that of a password. */
export function holdsPassword(schema: Schema): boolean {
  const inner = [
    ...Object.values(schema.properties ?? {}),
    ...(optionsOf(schema) ?? []),
    schema.items,
    schema.additionalProperties,
  ];
  return isPassword(schema) || inner.some((one) => isObject(one) && holdsPassword(one));
}

/** A copy of a schema, to be placed at `prefix` in a larger one, whose `$ref`s still point into itself. */
export function rebase(schema: Schema, prefix: string): Schema {
  return JSON.parse(JSON.stringify(schema), (key, value) =>
    key === '$ref' && typeof value === 'string' && value.startsWith('#') ? `#${prefix}${value.slice(1)}` : value,
  );
}

/** The schema of a mapping of named values, each required unless it has a default: inputs, and approval fields. */
export function fieldsSchema(fields: Readonly<Record<string, unknown>>): Schema {
  const properties = Object.entries(fields).map(
    ([name, field]) => [name, rebase(asSchema(field), `/properties/${name}`)] as const,
  );
  return {
    type: 'object',
    properties: Object.fromEntries(properties),
    required: properties.filter(([, field]) => field.default === undefined).map(([name]) => name),
    additionalProperties: false,
  };
}

/** The schema that one of a step's arguments gives to a field of its output. */
export function typedSchema(
  step: { input: Schema; output: Schema; typedBy?: Readonly<Record<string, string>> },
  argument: string,
  args: JsonObject,
): Schema | undefined {
  const given = args[argument];
  if (!isObject(given)) return undefined;
  if (step.input.properties?.[argument]?.role === 'schema') return asSchema(given);
  const isList = Object.entries(step.typedBy ?? {}).some(
    ([field, by]) => by === argument && step.output.properties?.[field]?.type === 'array',
  );
  return isList ? { type: 'array', items: rebase(fieldsSchema(given), '/items') } : fieldsSchema(given);
}
