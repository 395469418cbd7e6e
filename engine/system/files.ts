import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, isAbsolute, relative, sep } from 'node:path';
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

/** The names that lead from the folder to the path, or undefined if it lies outside. Links are not resolved. */
export function partsUnder(dir: string, path: string): string[] | undefined {
  const way = relative(dir, path);
  const parts = way.split(sep);
  return isAbsolute(way) || parts[0] === '..' ? undefined : parts;
}

/** Whether the file is under the folder, with no hidden name such as `.env` or `.git` on the way. */
export const isPlainlyIn = (dir: string, file: string): boolean =>
  partsUnder(dir, file)?.every((name) => !name.startsWith('.')) ?? false;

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
