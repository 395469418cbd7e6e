import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname } from 'node:path';
import { codeOf } from '../values/errors.ts';

function unlessAbsent<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

export function readIfPresent(file: string): Buffer | undefined {
  return unlessAbsent(() => readFileSync(file));
}

export function listIfPresent(dir: string): string[] {
  return unlessAbsent(() => readdirSync(dir).sort()) ?? [];
}

export const expandHome = (path: string): string => path.replace(/^~(?=[\\/]|$)/, homedir);

export function makePrivateDir(dir: string): string {
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  return dir;
}

/** Replaces a cache file in one move. A cache that cannot be written only costs time, so that is no error. */
export function writeCacheFile(file: string, content: string): void {
  try {
    makePrivateDir(dirname(file));
    writeFileSync(`${file}.${process.pid}`, content, { mode: 0o600 });
    renameSync(`${file}.${process.pid}`, file);
  } catch {}
}
