import { join } from 'node:path';
import { sha256 } from '../contract/hash.ts';
import { listIfPresent, readIfPresent, writeCacheFile } from '../system/files.ts';
import { build, PACKAGE_DIR } from '../system/package.ts';
import type { Folders } from './folders.ts';

/** Path to a hash of what was there; a path that ends in a slash is a folder's listing. */
export type Fingerprints = Record<string, string>;

const hashOf = (bytes: Uint8Array | undefined): string => (bytes ? sha256(bytes) : 'absent');

/** Reads files and remembers what it saw, absences too, so that a result can tell when it is out of date. */
export class Sources {
  readonly seen: Fingerprints = {};

  read(file: string): Buffer | undefined {
    const bytes = readIfPresent(file);
    this.seen[file] = hashOf(bytes);
    return bytes;
  }

  list(dir: string): string[] {
    const names = listIfPresent(dir);
    this.seen[`${dir}/`] = sha256(names.join('/'));
    return names;
  }
}

export function isCurrent(seen: Fingerprints): boolean {
  const now = new Sources();
  return Object.entries(seen).every(([path, hash]) => {
    if (path.endsWith('/')) now.list(path.slice(0, -1));
    else now.read(path);
    return now.seen[path] === hash;
  });
}

const fileOf = ({ stateDir }: Folders, key: string): string =>
  join(stateDir, 'cache', `${sha256(key).slice(0, 32)}.json`);

/** The project's folder counts, since the files of an earlier release or place may still be there, unchanged. */
const makerOf = ({ projectDir }: Folders): string => `${build().id} ${PACKAGE_DIR} ${projectDir}`;

function readEntry<T>(folders: Folders, key: string): { seen: Fingerprints; value: T } | undefined {
  try {
    const entry = JSON.parse(readIfPresent(fileOf(folders, key))?.toString() ?? '');
    return entry.maker === makerOf(folders) && isCurrent(entry.seen) ? entry : undefined;
  } catch {
    // Absent, or cut short by a power loss.
    return undefined;
  }
}

export function isCached(folders: Folders, key: string): boolean {
  return readEntry(folders, key) !== undefined;
}

/** Computes a JSON value from files, or reads it back if neither they nor the engine have changed since. */
export async function cached<T>(
  folders: Folders,
  key: string,
  sources: Sources,
  compute: () => Promise<T>,
): Promise<T> {
  const entry = readEntry<T>(folders, key);
  Object.assign(sources.seen, entry?.seen);
  if (entry) return entry.value;
  const value = await compute();
  writeCacheFile(fileOf(folders, key), JSON.stringify({ maker: makerOf(folders), seen: sources.seen, value }));
  return value;
}
