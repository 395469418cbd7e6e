import type { Schema } from '../contract/schema.ts';
import { loadFamily } from '../project/catalog.ts';
import { explain, summarize } from '../schema/explain.ts';
import { asSchema, optionsOf, typesOf } from '../schema/navigate.ts';
import { Refusal } from '../values/errors.ts';
import { isObject, type Json, type JsonObject, mapValues, member, parseExact } from '../values/json.ts';
import { maskOf, passwordNames, passwordsIn, withoutPasswords } from '../values/passwords.ts';
import type { Runtime } from './runtime.ts';

function acceptsText(schema: Schema, text: string): boolean {
  if (schema.enum) return schema.enum.includes(text) || schema.enum.every((choice) => typeof choice === 'string');
  return (
    optionsOf(schema)?.some((option) => acceptsText(option, text)) ??
    ((typesOf(schema).length === 0 && !schema.properties && !schema.items) || typesOf(schema).includes('string'))
  );
}

/** Reads text as the type that its schema asks for. Text that does not convert stays, and fails validation. */
function converted(value: Json | undefined, schema: Schema): Json | undefined {
  if (typeof value !== 'string' || acceptsText(schema, value)) return value;
  const text = value.trim();
  if (/^(true|false)$/i.test(text)) return text.toLowerCase() === 'true';
  if (/^[+-]?(\d+\.?\d*|\.\d+)$/.test(text))
    return Math.abs(Number(text)) <= Number.MAX_SAFE_INTEGER ? Number(text) : value;
  try {
    return parseExact(text);
  } catch {
    return value;
  }
}

/**
 * Converts, validates and completes a set of named values: a run's inputs, or the fields of an approval. This happens
 * once, at the edge, so a flag that arrives as the text "false" is false everywhere after it.
 */
export async function admitValues(runtime: Runtime, given: Json, schema: Schema, subject: string): Promise<JsonObject> {
  if (!isObject(given)) throw new Refusal('invalid', `Give ${subject} as a mapping of names to values.`);
  const fields = schema.properties ?? {};
  const copy = runtime.secrets.parseMasked(JSON.stringify(given)) as JsonObject;
  const values = mapValues(copy, (value, name) => converted(value, asSchema(member(fields, name))));
  for (const name of passwordNames(schema)) if (values[name] === '') delete values[name];
  for (const [name, password] of Object.entries(passwordsIn(given, schema))) {
    if (password === maskOf(name))
      throw new Refusal('invalid', `"${name}" is only the mask of a password. Give the password again.`);
    if (typeof given[name] !== 'object') values[name] = password;
  }
  for (const [name, { format }] of Object.entries(fields)) {
    if (format && typeof values[name] === 'number' && runtime.project.catalog.formats[format])
      values[name] = String(values[name]);
  }
  const errors = (await runtime.project.validators.get(schema))(values);
  if (errors.length > 0)
    throw new Refusal('invalid', summarize(explain(schema, withoutPasswords(values, schema), errors, subject)));
  for (const [name, { format }] of Object.entries(fields)) {
    const value = values[name];
    const family = format && typeof value === 'string' ? member(runtime.project.catalog.formats, format) : undefined;
    if (format && family)
      values[name] = await (await loadFamily(family)).formats?.[format]?.(String(value), runtime.context);
  }
  return values;
}
