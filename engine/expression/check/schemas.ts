import type { Schema } from '../../contract/schema.ts';
import { expected } from '../../schema/explain.ts';
import { childOf, optionsOf, resolve, typesOf } from '../../schema/navigate.ts';
import { suggest } from '../../values/suggest.ts';
import { describeType, type Field, isUnknown, type MapType, membersOf, type Type } from './types.ts';

const JSON_TYPES: Readonly<Record<string, readonly string[]>> = {
  null: ['null'],
  bool: ['boolean'],
  number: ['number', 'integer'],
  string: ['string'],
  list: ['array'],
  map: ['object'],
};

/** Types that reuse one another can describe far more than was written, so a description stops at this many parts. */
const DESCRIBED_PARTS = 2000;

function mapMismatch(type: MapType, schema: Schema, root: Schema): string | undefined {
  const known = Object.keys(schema.properties ?? {});
  for (const [name, field] of type.fields) {
    if (schema.additionalProperties === false && !known.includes(name)) {
      return `it has the unknown field "${name}".${suggest(name, known)}`;
    }
    const inner = mismatch(field.type, childOf(schema, name, root), root);
    if (inner) return `in its field "${name}", ${inner}`;
  }
  const missing = type.rest ? undefined : schema.required?.find((name) => !type.fields.has(name));
  return missing && `it lacks the field "${missing}".`;
}

function adviceOn(type: Type, wanted: readonly string[]): string {
  if (type.kind === 'map') {
    const fits = ([, field]: [string, Field]) => wanted.some((name) => JSON_TYPES[field.type.kind]?.includes(name));
    const names = [...type.fields].filter(fits).map(([name]) => `.${name}`);
    if (names.length > 0) return ` Did you mean its ${names.slice(0, 3).join(' or ')}?`;
  }
  if (wanted.includes('string')) return ' Convert it with string(...).';
  if (type.kind !== 'string') return '';
  if (wanted.includes('array')) return ' Convert it with lines(...), fromJson(...) or fromCsv(...).';
  return /number|integer/.test(wanted.join()) ? ' Convert it with number(...).' : '';
}

/** Why no value of the type can satisfy the schema, if that is so. */
export function mismatch(type: Type, given: Schema, root: Schema = given): string | undefined {
  const schema = resolve(given, root);
  if (isUnknown(type)) return undefined;
  const options = optionsOf(schema);
  if (options || type.kind === 'union') {
    const reasons = options
      ? options.map((option) => mismatch(type, option, root))
      : membersOf(type).map((member) => mismatch(member, schema, root));
    return reasons.includes(undefined)
      ? undefined
      : `${expected(schema)} is needed, but this is ${describeType(type)}.`;
  }
  const wanted = typesOf(schema);
  if (wanted.length > 0 && !wanted.some((name) => JSON_TYPES[type.kind]?.includes(name))) {
    return `${expected(schema)} is needed, but this is ${describeType(type)}.${schema.pattern ? '' : adviceOn(type, wanted)}`;
  }
  if (type.kind === 'map' && (schema.properties || schema.additionalProperties)) return mapMismatch(type, schema, root);
  const inner = type.kind === 'list' && schema.items && mismatch(type.item, schema.items, root);
  return inner ? `in its items, ${inner}` : undefined;
}

/** A schema that every value of the type satisfies. No field is required, since a guarded read leaves one out. */
export function schemaOfType(type: Type, budget = { parts: DESCRIBED_PARTS }): Schema {
  if (budget.parts-- <= 0) return {};
  switch (type.kind) {
    case 'union':
      return { anyOf: type.members.map((member) => schemaOfType(member, budget)) };
    case 'list':
      return { type: 'array', items: schemaOfType(type.item, budget) };
    case 'map': {
      const properties = Object.fromEntries(
        [...type.fields].map(([name, field]) => [name, schemaOfType(field.type, budget)]),
      );
      return {
        type: 'object',
        properties,
        ...(type.rest && { additionalProperties: schemaOfType(type.rest, budget) }),
      };
    }
    default: {
      const name = JSON_TYPES[type.kind]?.[0];
      return name ? { type: name } : {};
    }
  }
}
