import type { Schema } from '../contract/schema.ts';
import type { StepInfo } from '../contract/step.ts';
import { optionsOf, typesOf } from '../schema/navigate.ts';
import { DURATION_PATTERN } from '../values/duration.ts';

interface FieldRow {
  name: string;
  type: string;
  description: string;
}

function typeName(schema: Schema): string {
  if (schema.enum) return schema.enum.join(' | ');
  if (schema.pattern === DURATION_PATTERN) return 'duration';
  if (schema.role === 'schema') return 'JSON Schema';
  if (schema.role === 'prompt') return 'string | {file}';
  if (schema.type === 'array')
    return schema.items && !schema.items.properties && typeName(schema.items) !== 'any'
      ? `list of ${typeName(schema.items)}`
      : 'list';
  return (optionsOf(schema)?.map(typeName) ?? typesOf(schema)).join(' | ').replaceAll('object', 'mapping') || 'any';
}

/** One row for each field, and for the fields inside it. `isInput` adds what is required, and the defaults. */
export function fieldRows(schema: Schema, isInput: boolean, prefix = ''): FieldRow[] {
  return Object.entries(schema.properties ?? {}).flatMap(([key, field]) => {
    const name = prefix + key;
    const hasDefault =
      field.default !== undefined &&
      !field.properties &&
      JSON.stringify(field.default).length > Number(typeof field.default === 'object') * 2;
    const note = !isInput
      ? ''
      : schema.required?.includes(key)
        ? 'Required.'
        : hasDefault
          ? `Default: ${JSON.stringify(field.default)}.`
          : '';
    const rest = typeof field.additionalProperties === 'object' ? field.additionalProperties : {};
    const inner = [
      fieldRows(field, isInput, `${name}.`),
      fieldRows(field.items ?? {}, isInput, `${name}[].`),
      fieldRows(rest, isInput, `${name}.NAME.`),
    ];
    return [
      { name, type: typeName(field), description: [field.description, note].filter(Boolean).join(' ') },
      ...inner.flat(),
    ];
  });
}

export function effectName({ effect }: StepInfo): string {
  return typeof effect === 'string'
    ? effect
    : `${[...new Set([...Object.values(effect.cases), effect.otherwise])].join(' or ')}, by ${effect.by}`;
}

/** The sentences about a step that its tables do not hold. */
export function stepNotes(info: StepInfo): string {
  const short = info.shorthand && `The short form gives \`${info.shorthand}\` alone.`;
  const choice = info.oneOf && `It takes exactly one of ${info.oneOf.map((key) => `\`${key}\``).join(', ')}.`;
  return [info.description, `Effect: ${effectName(info)}.`, short, choice].filter(Boolean).join(' ');
}
