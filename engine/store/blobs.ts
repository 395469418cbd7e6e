import { appendFileSync, closeSync, fstatSync, fsyncSync, openSync, readSync } from 'node:fs';
import { dirname } from 'node:path';
import { makePrivateDir } from '../system/files.ts';
import { Refusal } from '../values/errors.ts';
import type { Json } from '../values/json.ts';
import type { Database } from './database.ts';

/** A longer value goes to a file, which gives its space back the moment that it is deleted. */
const INLINE_LENGTH = 8192;

function withFile<T>(path: string, flags: string, use: (descriptor: number) => T): T {
  const descriptor = openSync(path, flags, 0o600);
  try {
    return use(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Gives the offset of the bytes, which reach the disk before the commit does. Call it inside a write. */
export function appendDurably(db: Database, file: string, bytes: Uint8Array): number {
  makePrivateDir(dirname(file));
  const offset = withFile(file, 'a', (descriptor) => {
    const { size } = fstatSync(descriptor);
    appendFileSync(descriptor, bytes);
    return size;
  });
  db.beforeCommit(file, () => withFile(file, 'r+', fsyncSync));
  // A new file is only as durable as the folders that name it. Windows cannot sync a folder, and does not need to.
  for (const dir of offset === 0 && process.platform !== 'win32' ? [dirname(file), dirname(dirname(file))] : []) {
    db.beforeCommit(dir, () => withFile(dir, 'r', fsyncSync));
  }
  return offset;
}

/** The text to put in a column: the JSON itself, or `@OFFSET,LENGTH` in `file`. Call it inside a write. */
export function storeValue(db: Database, file: string, value: Json): string {
  const json = JSON.stringify(value);
  if (json.length <= INLINE_LENGTH) return json;
  const bytes = Buffer.from(json);
  return `@${appendDurably(db, file, bytes)},${bytes.length}`;
}

export function loadValue(file: string, stored: string): Json {
  if (!stored.startsWith('@')) return JSON.parse(stored);
  const [position = 0, length = 0] = stored.slice(1).split(',').map(Number);
  const bytes = Buffer.alloc(length);
  try {
    withFile(file, 'r', (descriptor) => readSync(descriptor, bytes, 0, length, position));
    return JSON.parse(bytes.toString());
  } catch {
    throw new Refusal(
      'not_found',
      `A stored value is missing from ${file}. Restore the state folder from a backup, or start a new run.`,
    );
  }
}
