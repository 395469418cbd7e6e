import { Ajv } from 'ajv';
import standalone from 'ajv/dist/standalone/index.js';
import formats from 'ajv-formats';
import type { Schema } from '../contract/schema.ts';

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

/** The source of a CommonJS module that validates against the schema. Throws if the schema is unusable. */
export function compileValidator({ $schema: _dialect, ...schema }: Schema): string {
  try {
    return standalone.default(ajv, ajv.compile(schema));
  } finally {
    ajv.removeSchema();
  }
}
