import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { pathToFileURL } from 'node:url';
import { sha256 } from '../contract/hash.ts';
import type { Schema } from '../contract/schema.ts';
import type { AnyStep } from '../contract/step.ts';
import { isObject } from '../values/json.ts';

export const STEP_FILE = /^[^._].*(?<!\.test)\.(mjs|js|cjs)$/;

/** Arguments that the schema does not list are mistakes, unless it says otherwise. */
function closed(schema: Schema): Schema {
  return schema.properties ? { type: 'object', additionalProperties: false, ...schema } : schema;
}

/** The module's default export with what it may leave out filled in; undefined for a module that is only a helper. */
export async function importUserStep(file: string): Promise<AnyStep | undefined> {
  // Node keeps a module for good under its URL, so an edited file needs a new one.
  const { default: step } = await import(`${pathToFileURL(file).href}?${sha256(readFileSync(file)).slice(0, 16)}`);
  if (step === undefined) return undefined;
  if (!isObject(step))
    throw new Error('The default export must be an object with "description", "input", "output", "effect" and "run".');
  const defaults = { name: basename(file).replace(/\.\w+$/, ''), description: '', effect: 'once', output: {} };
  // The checker has validated the definition before any plan refers to it.
  return {
    ...defaults,
    ...step,
    input: isObject(step.input) ? closed(step.input) : (step.input ?? { type: 'object' }),
  } as AnyStep;
}
