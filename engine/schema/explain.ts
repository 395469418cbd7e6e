import type { ErrorObject } from 'ajv';
import type { Schema } from '../contract/schema.ts';
import { DURATION_EXAMPLES, DURATION_PATTERN } from '../values/duration.ts';
import { brief, formatPointer, type Json, type Pointer, valueAt } from '../values/json.ts';
import { closest, suggest } from '../values/suggest.ts';
import { optionsOf, schemaAt, typesOf } from './navigate.ts';

export interface Problem {
  at: Pointer;
  /** The mistake is the key itself rather than its value. */
  onKey?: boolean;
  code: 'unknown_key' | 'missing_key' | 'wrong_type' | 'invalid_value';
  message: string;
}

const NOUNS: Readonly<Record<string, string>> = {
  string: 'text',
  number: 'a number',
  integer: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a mapping',
  null: 'null',
};

/** What a schema asks for, in words. */
export function expected(schema: Schema): string {
  if (schema.pattern === DURATION_PATTERN) return `a duration such as ${DURATION_EXAMPLES}`;
  const choices = optionsOf(schema)?.map(expected) ?? typesOf(schema).map((type) => NOUNS[type] ?? type);
  return [...new Set(choices)].join(' or ') || 'a value';
}

export function pointerOf(error: ErrorObject, root: unknown): Pointer {
  const pointer: (string | number)[] = [];
  for (const part of error.instancePath.split('/').slice(1)) {
    const key = part.replaceAll('~1', '/').replaceAll('~0', '~');
    pointer.push(Array.isArray(valueAt(root as Json, pointer)) ? Number(key) : key);
  }
  return pointer;
}

function typeAdvice(schema: Schema, value: unknown): string {
  const types = typesOf(schema);
  if (schema.pattern === DURATION_PATTERN || value === null) return '';
  if (types.includes('string') && typeof value !== 'object') return ' Put it in quotes.';
  if (types.includes('boolean') && /^(yes|no|on|off)$/i.test(String(value))) return ' Write true or false.';
  if (schema.role === 'argv') return ' Write it like [git, status], or use "shell" for a command line.';
  if (types.includes('array') && typeof value !== 'object') return ' Write it like ["a", "b"].';
  const [firstKey] = Object.keys(schema.properties ?? {});
  if (types.includes('object') && typeof value !== 'object') return ` Write it like {"${firstKey ?? 'key'}": ...}.`;
  return '';
}

/** The keys of a `oneOf` that only says which of them must be there. */
function keyChoices({ oneOf = [] }: Schema): string[] {
  const isChoice = oneOf.every((option) => Object.keys(option).length === 1 && option.required?.length === 1);
  return isChoice ? oneOf.flatMap(({ required = [] }) => required) : [];
}

function describe(error: ErrorObject, root: Schema, data: unknown, subject: string): Problem {
  const at = pointerOf(error, data);
  const schema = schemaAt(root, at);
  const value = valueAt(data as Json, at);
  const name = at.length > 0 ? `"${formatPointer(at)}"` : subject;
  const found = value === null ? 'empty' : brief(value);
  if (error.keyword === 'additionalProperties') {
    const key = String(error.params.additionalProperty);
    const message = `Unknown key "${key}" in ${name}.${suggest(key, Object.keys(schema.properties ?? {}))}`;
    return { at: [...at, key], onKey: true, code: 'unknown_key', message };
  }
  const choices = /\/oneOf(\/\d+\/required)?$/.test(error.schemaPath) ? keyChoices(schema) : [];
  if (choices.length > 0) {
    const message = `${name} takes exactly one of ${choices.map((key) => `"${key}"`).join(', ')}.`;
    return { at, onKey: true, code: 'missing_key', message };
  }
  if (error.keyword === 'required') {
    const key = String(error.params.missingProperty);
    const help = schema.properties?.[key]?.description;
    return {
      at,
      onKey: true,
      code: 'missing_key',
      message: `"${key}" is missing from ${name}.${help ? ` ${help}` : ''}`,
    };
  }
  if (error.keyword === 'enum') {
    const advice = suggest(String(value), error.params.allowedValues.map(String));
    return { at, code: 'invalid_value', message: `${name} cannot be ${found}.${advice}` };
  }
  if (['type', 'anyOf'].includes(error.keyword) || error.params.pattern === DURATION_PATTERN) {
    const message = `${name} must be ${expected(schema)}, but it is ${found}.${typeAdvice(schema, value)}`;
    return { at, code: 'wrong_type', message };
  }
  const advice = error.keyword === 'pattern' && schema.description ? ` ${schema.description}` : '';
  return { at, code: 'invalid_value', message: `${name} ${error.message}, but it is ${found}.${advice}` };
}

/** Of the errors from the branches of an `anyOf`, keeps those of a branch that has the value's type. */
function withoutWrongBranches(errors: readonly ErrorObject[]): ErrorObject[] {
  const unions = new Set(errors.filter(({ keyword }) => keyword === 'anyOf').map(({ instancePath }) => instancePath));
  const isShallow = (error: ErrorObject): boolean =>
    unions.has(error.instancePath) && (error.keyword === 'type' || error.keyword === 'anyOf');
  const specific = errors.filter((error) => error.keyword !== 'if' && !isShallow(error));
  const explained = new Set(
    specific.flatMap(({ instancePath }) =>
      instancePath.split('/').map((_, at, parts) => parts.slice(0, at + 1).join('/')),
    ),
  );
  return [...specific, ...errors.filter((error) => error.keyword === 'anyOf' && !explained.has(error.instancePath))];
}

/** Turns ajv's errors into sentences that name the cause and the fix. A misspelt key is not also called missing. */
export function explain(
  schema: Schema,
  data: unknown,
  errors: readonly ErrorObject[],
  subject = 'the value',
): Problem[] {
  const meant = new Set<string>();
  for (const error of errors.filter(({ keyword }) => keyword === 'additionalProperties')) {
    const known = Object.keys(schemaAt(schema, pointerOf(error, data)).properties ?? {});
    meant.add(`${error.instancePath}/${closest(String(error.params.additionalProperty), known)}`);
  }
  const problems = withoutWrongBranches(errors)
    .filter(
      (error) => error.keyword !== 'required' || !meant.has(`${error.instancePath}/${error.params.missingProperty}`),
    )
    .map((error) => describe(error, schema, data, subject));
  const keyOf = ({ at, code, message }: Problem): string => (code === 'missing_key' ? message : at.join('/'));
  return [...new Map(problems.map((problem) => [keyOf(problem), problem])).values()];
}

/** The first few problems as one message. */
export function summarize(problems: readonly Problem[]): string {
  // A validator stops listing errors at some point, so a large count would not be true.
  const more = problems.length > 5 ? ` (${problems.length > 1000 ? 'many' : problems.length - 5} more)` : '';
  return `${problems
    .slice(0, 5)
    .map(({ message }) => message)
    .join(' ')}${more}`;
}
