// Finds the code that a workspace's steps import, without running any of it.
import { readFileSync, realpathSync } from 'node:fs';
import { createRequire, isBuiltin } from 'node:module';
import { basename, dirname, join, sep } from 'node:path';
import { sha256 } from '../contract/hash.ts';
import { hashTree, isPassedOver, statOf } from './tree.ts';

const MOST_IN_PACKAGE = 50_000;
export const MODULE_FILE = /\.[cm]?[jt]s$/;

/** It may match too much, such as a comment. What it misses, `ImportGuard` refuses to load. */
const SPECIFIER = /\b(?:from|import|require)\s*\(?\s*['"`]([^'"`\n]+)['"`]/g;
const PACKAGE_NAME = /^(?:@[\w.-]+\/)?\w[\w.-]*(?=\/|$)/;

/** What is absent or broken cannot be imported either. */
function attempt<T>(find: () => T): T | undefined {
  try {
    return find();
  } catch {
    return undefined;
  }
}

/** Nobody has agreed to anything yet, and a link could lead to a device that never ends. */
const textOf = (path: string): string => (statOf(path)?.isFile() ? readFileSync(path, 'utf8') : '');

/** Asked in the file's own name, a lookup would pass through `ImportGuard`, which asks for this search. */
const requireBeside = (file: string): NodeJS.Require => createRequire(dirname(file) + sep);

function packageNamed(name: string, importer: string): string | undefined {
  const places = requireBeside(importer).resolve.paths(`${name}/`) ?? [];
  const dir = places.map((place) => join(place, name)).find((path) => statOf(path)?.isDirectory());
  return dir && realpathSync.native(dir);
}

function dependenciesOf(dir: string): string[] {
  const manifest = join(dir, 'package.json');
  const declared = attempt(() => JSON.parse(textOf(manifest)));
  const names = Object.keys({
    ...declared?.dependencies,
    ...declared?.optionalDependencies,
    ...declared?.peerDependencies,
  });
  return names.flatMap((name) => packageNamed(name, manifest) ?? []);
}

/** The real paths of the modules and of the packages' folders that these files lead to, themselves included. */
export function importedBy(entries: readonly string[]): { files: Set<string>; packages: Set<string> } {
  const files = new Set(entries.map((file) => realpathSync.native(file)));
  const packages = new Set<string>();
  for (const file of files) {
    const text = MODULE_FILE.test(file) ? textOf(file) : '';
    for (const [, specifier = ''] of text.matchAll(SPECIFIER)) {
      if (isBuiltin(specifier)) continue;
      const name = PACKAGE_NAME.exec(specifier)?.[0];
      const dir = name && packageNamed(name, file);
      const found = dir ? undefined : attempt(() => realpathSync.native(requireBeside(file).resolve(specifier)));
      if (dir) packages.add(dir);
      if (found && statOf(found)?.isFile()) files.add(found);
    }
  }
  return { files, packages };
}

export function withDependencies(packages: ReadonlySet<string>): Set<string> {
  const all = new Set(packages);
  for (const dir of all) for (const dependency of dependenciesOf(dir)) all.add(dependency);
  return all;
}

/** A package can have thousands of files, so their sizes and times stand for their content. */
export function packageHash(dir: string): string {
  const stamps = hashTree(
    dirname(dir),
    [basename(dir)],
    MOST_IN_PACKAGE,
    (_, { size, mtimeMs }) => `${size} ${mtimeMs}`,
  );
  return sha256(JSON.stringify(stamps));
}

/** The folders that, as packages, would have this file in their hash. */
export function packagesAround(file: string): string[] {
  const dir = dirname(file);
  return dir === file || isPassedOver(basename(dir)) ? [] : [dir, ...packagesAround(dir)];
}
