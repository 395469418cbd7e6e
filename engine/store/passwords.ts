import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { readIfPresent } from '../system/files.ts';
import type { JsonObject } from '../values/json.ts';
import { maskOf, passwordNames, passwordsIn, withoutPasswords } from '../values/passwords.ts';
import { appendDurably } from './blobs.ts';
import type { RunRow } from './runs.ts';
import type { Store } from './store.ts';

const CIPHER = 'aes-256-gcm';
const SPACE = 'passwords';

type Run = Pick<RunRow, 'id' | 'plan'>;
/** All but the name of the key's file is base64. */
type Sealed = { keyFile: string; iv: string; tag: string; data: string };

/**
 * The inputs of runs that are passwords. SQLite leaves what it deletes in its log and its free pages, so it gets them
 * only encrypted. The key is a file in the run's folder, and deleting that file voids every copy.
 */
export class Passwords {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  #sealed({ id }: Run): Sealed | undefined {
    return this.#store.items(SPACE).get(id) as Sealed | undefined;
  }

  #schema({ plan }: Run) {
    return this.#store.plan(plan).main.inputs;
  }

  /** Takes the passwords out of a run's inputs, and gives the rest with their masks. Call it inside a write. */
  seal(run: Run, inputs: JsonObject): JsonObject {
    const store = this.#store;
    const passwords = passwordsIn(inputs, this.#schema(run));
    if (Object.keys(passwords).length === 0) return inputs;
    const [key, iv] = [randomBytes(32), randomBytes(12)];
    // Each key has a name of its own, since the one before it may be about to be deleted.
    const keyFile = `key-${iv.toString('hex')}`;
    appendDurably(store.db, join(store.runDir(run.id), keyFile), key);
    const cipher = createCipheriv(CIPHER, key, iv);
    const data = Buffer.concat([cipher.update(JSON.stringify(passwords)), cipher.final()]).toString('base64');
    const tag = cipher.getAuthTag().toString('base64');
    store.items(SPACE).set(run.id, { keyFile, iv: iv.toString('base64'), tag, data } satisfies Sealed);
    return withoutPasswords(inputs, this.#schema(run));
  }

  #open(run: Run): JsonObject {
    const sealed = this.#sealed(run);
    const key = sealed && readIfPresent(join(this.#store.runDir(run.id), sealed.keyFile));
    if (!sealed || !key) return {};
    try {
      const decipher = createDecipheriv(CIPHER, key, Buffer.from(sealed.iv, 'base64'));
      decipher.setAuthTag(Buffer.from(sealed.tag, 'base64'));
      return JSON.parse(Buffer.concat([decipher.update(sealed.data, 'base64'), decipher.final()]).toString());
    } catch {
      // A damaged key, as a copy that was cut short leaves, is as good as none.
      return {};
    }
  }

  /** A run's inputs with their passwords, and the names of those that are no longer kept. */
  unseal(run: RunRow): { inputs: JsonObject; gone: string[] } {
    const stored = this.#store.loadValue(run.id, run.inputs);
    const names = passwordNames(this.#schema(run));
    const inputs = names.length === 0 ? stored : { ...stored, ...this.#open(run) };
    return { inputs, gone: names.filter((name) => inputs[name] === maskOf(name)) };
  }

  /** Call it inside a write. */
  forget(run: Run): void {
    const sealed = passwordNames(this.#schema(run)).length > 0 ? this.#sealed(run) : undefined;
    if (!sealed) return;
    this.#store.items(SPACE).delete(run.id);
    this.#store.trash.deleteOnCommit(join(this.#store.runDir(run.id), sealed.keyFile));
  }
}

export const askForPasswords = (id: string, gone: readonly string[]): string =>
  `The run no longer has the password${gone.length > 1 ? 's' : ''} ${gone.join(', ')}. "tidegate resume ${id}" asks for ${gone.length > 1 ? 'them' : 'it'} in a terminal; elsewhere add ${gone.map((name) => `${name}=VALUE`).join(' ')} to that command.`;
