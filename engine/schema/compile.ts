import { _, Ajv, str } from 'ajv';
import standalone from 'ajv/dist/standalone/index.js';
import formats from 'ajv-formats';
import type { Schema } from '../contract/schema.ts';
import { MOST_ERRORS } from './validators.ts';

/** Setting one up costs as much as compiling a workflow's inputs, so it is shared, and emptied after each use. */
const ajv = new Ajv({
  allErrors: true,
  useDefaults: true,
  strict: false,
  strictNumbers: true,
  ownProperties: true,
  // Compiling the meta-schema is most of ajv's start-up time, and `check` validates schemas itself.
  meta: false,
  validateSchema: false,
  logger: false,
  code: { source: true },
});
formats.default(ajv);
// Ajv's own rule refuses 19.99 as a multiple of 0.01, since the quotient is 1998.9999999999998.
ajv.removeKeyword('multipleOf').addKeyword({
  keyword: 'multipleOf',
  type: 'number',
  schemaType: 'number',
  error: { message: ({ schemaCode }) => str`must be a multiple of ${schemaCode}` },
  code(context) {
    const quotient = _`(${context.data} / ${context.schemaCode})`;
    context.pass(_`Math.abs(${quotient} - Math.round(${quotient})) <= 2 * Number.EPSILON * Math.abs(${quotient})`);
  },
});

/**
 * Ajv has no limit on its errors, and those of one request's body can fill the heap. It also counts by the length of
 * their list, so past the limit the list grows by repeating an entry.
 */
function withBoundedErrors(source: string): string {
  const bounded = source
    .replace(/vErrors\.push\((err\d+)\)/g, 'addErrors(vErrors, [$1])')
    .replaceAll('vErrors.concat(', 'addErrors(vErrors, ');
  return `${bounded}
function addErrors(all, more) {
  for (const error of more) all.push(all.length < ${MOST_ERRORS} ? error : all[0]);
  return all;
}`;
}

/** The source of a CommonJS module that validates against the schema. Throws if the schema is unusable. */
export function compileValidator({ $schema: _dialect, ...schema }: Schema): string {
  try {
    return withBoundedErrors(standalone.default(ajv, ajv.compile(schema)));
  } finally {
    ajv.removeSchema();
  }
}
