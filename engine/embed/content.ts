// What there is to agree to in a workspace.
import { type Stats, statSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { sha256 } from '../contract/hash.ts';
import { workflowsIn } from '../project/project.ts';
import { CONFIG_FILES } from '../project/settings.ts';
import { listIfPresent, readIfPresent } from '../system/files.ts';
import { LIMITS } from '../values/limits.ts';
import { importedBy, MODULE_FILE, packageHash, withDependencies } from './imports.ts';
import { hashTree, statOf, versionOf } from './tree.ts';

const MOST_FILES = 2000;
/** A file system's clock is coarse, so a younger file can change again and keep its times. */
const SETTLED_MS = 2500;
const FOLDERS = ['workflows', 'steps', 'chat-sites'];
const DOCUMENT = /\.(?:ya?ml|json)$/i;
/** A prompt or a schema. It may match too much. What it misses, `Agreement.coversRead` keeps out of every plan. */
const NAMED_FILE = /(?:\bfile|\$ref)["']?\s*:\s*["']?([^\0\n"'#,{}]+)/g;
export const DOTENV = '.env';
export const SETTINGS: readonly string[] = [...CONFIG_FILES, DOTENV];

/** A path in the workspace, with forward slashes, to the hash of its content. A package's path ends in a slash. */
export type Content = Record<string, string>;

type Summary = { hash: string; named: string[] };

/** By file. Every command looks at all the files, and reads only those that have changed. */
const summaries = new Map<string, Summary & { version: string }>();

/** Many projects have a `.env` or a `steps` folder that is not meant for Tidegate. */
export function usesTidegate(dir: string): boolean {
  return (
    [...CONFIG_FILES, 'chat-sites'].some((name) => statOf(join(dir, name))) ||
    listIfPresent(join(dir, 'workflows')).some((name) => workflowsIn(dir, [name]).size > 0)
  );
}

export const nameIn = (dir: string, path: string): string => relative(dir, path).replaceAll(sep, '/');

function summaryOf(file: string, stats: Stats = statSync(file)): Summary {
  if (stats.size > LIMITS.outputBytes) return { hash: `${stats.size} ${stats.mtimeMs}`, named: [] };
  const [version, known] = [versionOf(stats), summaries.get(file)];
  if (known?.version === version) return known;
  const isSettled = Date.now() - Math.max(stats.ctimeMs, stats.mtimeMs) > SETTLED_MS;
  const bytes = readIfPresent(file) ?? '';
  const names = DOCUMENT.test(file) ? [...bytes.toString().matchAll(NAMED_FILE)] : [];
  const named = names.map(([, name = '']) => resolve(dirname(file), name.trim().replaceAll('\\', '/')));
  const summary = { hash: sha256(bytes), named, version };
  if (isSettled) summaries.set(file, summary);
  return summary;
}

export function contentOf(dir: string, withPackages = true): Content {
  // A Python virtual environment is often a folder named `.env`.
  const settings = SETTINGS.filter((name) => statOf(join(dir, name))?.isFile());
  const named = new Set<string>();
  const fileHash = (file: string, stats?: Stats): string => {
    const summary = summaryOf(file, stats);
    for (const one of summary.named) named.add(one);
    return summary.hash;
  };
  const content = hashTree(dir, [...settings, ...FOLDERS], MOST_FILES, fileHash);
  for (const file of named) if (statOf(file)?.isFile()) content[nameIn(dir, file)] ??= fileHash(file);
  const steps = Object.keys(content).filter((path) => path.startsWith('steps/') && MODULE_FILE.test(path));
  const { files, packages } = importedBy(steps.map((path) => join(dir, path)));
  for (const file of files) content[nameIn(dir, file)] ??= fileHash(file);
  for (const one of withPackages ? withDependencies(packages) : []) content[`${nameIn(dir, one)}/`] = packageHash(one);
  return content;
}

export function differences(before: Content, after: Content): string[] {
  const added = Object.keys(after).filter((path) => !Object.hasOwn(before, path));
  return [...Object.keys(before).filter((path) => before[path] !== after[path]), ...added];
}
