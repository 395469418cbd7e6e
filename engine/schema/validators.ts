import { join } from 'node:path';
import type { ErrorObject, ValidateFunction } from 'ajv';
import { sha256 } from '../contract/hash.ts';
import type { Schema } from '../contract/schema.ts';
import { readIfPresent, writeCacheFile } from '../system/files.ts';
import { DIST_DIR } from '../system/package.ts';

export const MOST_ERRORS = 10_000;

/** Gives what is wrong with a value, and writes the schema's defaults into it. */
export type Validate = (value: unknown) => readonly ErrorObject[];

export function validatorFile(schema: Schema): string {
  return join('validators', `${sha256(JSON.stringify(schema)).slice(0, 32)}.cjs`);
}

async function instantiate(source: string): Promise<Validate> {
  const helpers = source.includes('require(') ? (await import('./helpers.ts')).HELPERS : {};
  const module: { exports?: ValidateFunction } = {};
  new Function('module', 'require', source)(module, (name: string) => helpers[name]);
  const check = module.exports;
  if (!check) throw new Error('A compiled validator is damaged. Delete the cache folder in the state folder.');
  return (value) => (check(value) ? [] : (check.errors ?? []).slice(0, MOST_ERRORS));
}

/** Loading ajv costs more than a short run, so validators are compiled once: ours at build time, others on first use. */
export class Validators {
  readonly #cacheDir: string;
  readonly #bySchema = new WeakMap<Schema, Promise<Validate>>();
  readonly #byFile = new Map<string, Promise<Validate>>();

  constructor(stateDir: string) {
    this.#cacheDir = join(stateDir, 'cache');
  }

  get(schema: Schema): Promise<Validate> {
    const known = this.#bySchema.get(schema);
    if (known) return known;
    const file = validatorFile(schema);
    const validate = this.#byFile.get(file) ?? this.#load(schema, file);
    this.#byFile.set(file, validate);
    this.#bySchema.set(schema, validate);
    return validate;
  }

  async #load(schema: Schema, file: string): Promise<Validate> {
    const cached = join(this.#cacheDir, file);
    const stored = readIfPresent(join(DIST_DIR, file)) ?? readIfPresent(cached);
    if (stored?.length) return instantiate(stored.toString());
    const source = (await import('./compile.ts')).compileValidator(schema);
    writeCacheFile(cached, source);
    return instantiate(source);
  }
}
