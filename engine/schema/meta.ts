import type { Schema } from '../contract/schema.ts';
import { isObject, type Json, type JsonObject, type Pointer } from '../values/json.ts';

const inner: Schema = { $ref: '#' };
const innerOrFlag: Schema = { anyOf: [{ type: 'boolean' }, inner] };
const named: Schema = { type: 'object', additionalProperties: inner };
const several: Schema = { type: 'array', items: inner };
const typeName: Schema = { enum: ['string', 'number', 'integer', 'boolean', 'array', 'object', 'null'] };
const all = (keywords: string, schema: Schema): Record<string, Schema> =>
  Object.fromEntries(keywords.split(' ').map((keyword) => [keyword, schema]));

/** JSON Schema draft 7, closed, so that a misspelt keyword is a mistake rather than a rule that never applies. */
export const META_SCHEMA: Schema = {
  description: 'A JSON Schema.',
  type: 'object',
  additionalProperties: false,
  properties: {
    type: { description: 'The type of the value.', if: { type: 'array' }, else: typeName, items: typeName },
    description: { description: 'What the value is for.', type: 'string' },
    default: { description: 'The value when none is given.' },
    enum: { description: 'The values that are allowed.', type: 'array', minItems: 1 },
    required: { description: 'The properties that must be given.', type: 'array', items: { type: 'string' } },
    const: {},
    examples: { type: 'array' },
    dependencies: { type: 'object' },
    ...all('title format pattern role $ref $schema $id $comment contentMediaType contentEncoding', { type: 'string' }),
    ...all('minimum maximum exclusiveMinimum exclusiveMaximum multipleOf', { type: 'number' }),
    ...all('minLength maxLength minItems maxItems minProperties maxProperties', { type: 'integer', minimum: 0 }),
    ...all('uniqueItems readOnly writeOnly deprecated', { type: 'boolean' }),
    ...all('items contains propertyNames not if then else', inner),
    ...all('properties patternProperties $defs definitions', named),
    ...all('anyOf oneOf allOf', several),
    additionalProperties: innerOrFlag,
  },
};

/** A schema that fits `META_SCHEMA`, and each one inside it. */
export function* schemasIn(schema: Json | undefined, at: Pointer): Generator<[JsonObject, Pointer]> {
  if (!isObject(schema)) return;
  yield [schema, at];
  for (const [keyword, value] of Object.entries(schema)) {
    const rule = META_SCHEMA.properties?.[keyword];
    if (rule === inner || rule === innerOrFlag) yield* schemasIn(value, [...at, keyword]);
    if (rule === named || rule === several)
      for (const [key, one] of Object.entries(value ?? {}))
        yield* schemasIn(one, [...at, keyword, rule === several ? Number(key) : key]);
  }
}
