import { realpathSync, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import envPaths from 'env-paths';
import { sha256 } from '../contract/hash.ts';
import { Refusal } from '../values/errors.ts';

export interface Folders {
  projectDir: string;
  homeDir: string;
  stateDir: string;
}

export function projectsDir(homeDir: string): string {
  return join(homeDir, 'projects');
}

export function foldersOf(dir: string, home = process.env.TIDEGATE_HOME): Folders {
  if (!statSync(dir, { throwIfNoEntry: false })?.isDirectory()) {
    throw new Refusal('not_found', `The project folder ${resolve(dir)} does not exist. Check --project.`);
  }
  const projectDir = realpathSync.native(dir);
  const homeDir = home ? resolve(home) : envPaths('tidegate', { suffix: '' }).data;
  const label = basename(projectDir)
    .replace(/[^\w.-]/g, '_')
    .slice(0, 40);
  return { projectDir, homeDir, stateDir: join(projectsDir(homeDir), `${label}-${sha256(projectDir).slice(0, 12)}`) };
}
