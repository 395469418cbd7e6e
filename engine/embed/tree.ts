import { realpathSync, type Stats, statSync } from 'node:fs';
import { join } from 'node:path';
import { sha256 } from '../contract/hash.ts';
import { listIfPresent } from '../system/files.ts';
import { codeOf, Refusal } from '../values/errors.ts';

const NO_FILE = ['ELOOP', 'ENOTDIR', 'ENAMETOOLONG'];

export function statOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (NO_FILE.includes(codeOf(error) ?? '')) return undefined;
    throw error;
  }
}

/** It changes with each write to the file, also with one that sets its time of modification back. */
export const versionOf = (stats?: Stats): string => `${stats?.ino} ${stats?.size} ${stats?.mtimeMs} ${stats?.ctimeMs}`;

export const isPassedOver = (name: string): boolean => name === 'node_modules' || name === '.git';

/** The hash of each file at or under these names in `dir`, by its path. Links are followed, as the engine follows them. */
export function hashTree(
  dir: string,
  names: readonly string[],
  most: number,
  hashOf: (file: string, stats: Stats) => string,
): Record<string, string> {
  const hashes: Record<string, string> = {};
  const paths = [...names];
  const entered = new Set<string>();
  for (const path of paths) {
    const file = join(dir, path);
    const found = statOf(file);
    if (found?.isDirectory()) {
      const real = realpathSync.native(file);
      if (entered.has(real)) hashes[path] = sha256(real);
      else for (const name of listIfPresent(file)) if (!isPassedOver(name)) paths.push(`${path}/${name}`);
      entered.add(real);
    } else if (found?.isFile()) hashes[path] = hashOf(file, found);
    if (paths.length > most)
      throw new Refusal('too_large', `${names.join(', ')} in ${dir}: there are more than ${most} files to agree to.`);
  }
  return hashes;
}
