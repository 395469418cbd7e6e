import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import writeAtomically from 'write-file-atomic';
import type { ProjectContext, Visit } from '../../../engine/contract/index.ts';

const KEPT = 50;
const URL_CHARS = 1000;
const COMPACT_BYTES = 128 * 1024;

const folderOf = ({ stateDir }: ProjectContext): string => join(stateDir, 'browser', 'visits');
const lineOf = ({ at, url }: Visit): string => `${at} ${url}\n`;

/** Oldest first, with repeats in a row made one. */
function read(file: string): Visit[] {
  return [...readFileSync(file, 'utf8').matchAll(/^(\S+) (.+)\n/gm)]
    .map(([, at = '', url = '']) => ({ at, url }))
    .filter(({ url }, index, all) => url !== all[index + 1]?.url)
    .slice(-KEPT);
}

/** Appends, since several processes may write at once. A history that cannot be written fails no step. */
export function recordVisit(context: ProjectContext, profile: string, url: string): void {
  const file = join(folderOf(context), `${profile}.log`);
  try {
    mkdirSync(folderOf(context), { recursive: true, mode: 0o700 });
    appendFileSync(file, lineOf({ at: new Date().toISOString(), url: url.slice(0, URL_CHARS) }));
    if (statSync(file).size > COMPACT_BYTES) writeAtomically.sync(file, read(file).map(lineOf).join(''));
  } catch {}
}

export function readVisits(context: ProjectContext): Record<string, Visit[]> {
  const dir = folderOf(context);
  const files = existsSync(dir) ? readdirSync(dir).filter((name) => name.endsWith('.log')) : [];
  return Object.fromEntries(files.map((name) => [basename(name, '.log'), read(join(dir, name)).reverse()]));
}
