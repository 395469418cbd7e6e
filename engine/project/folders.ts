import { existsSync, realpathSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { basename, join, resolve, sep } from 'node:path';
import envPaths from 'env-paths';
import { sha256 } from '../contract/hash.ts';
import { listIfPresent, readIfPresent } from '../system/files.ts';
import { Refusal } from '../values/errors.ts';

export interface Folders {
  projectDir: string;
  homeDir: string;
  stateDir: string;
}

/**
 * Whose state a folder holds. The folder itself keeps its name when its project moves, because journals hold paths into
 * it, and a step whose arguments changed would run again.
 */
export interface Tenant {
  dir: string;
  /** What a folder keeps when it is renamed or moved on its disk. */
  identity: string;
  /** Where the project was before, latest first. */
  former: string[];
}

const TENANT_FILE = 'project.json';

export function stateDirsIn(homeDir: string): string[] {
  const projects = join(homeDir, 'projects');
  return listIfPresent(projects).map((name) => join(projects, name));
}

export function tenantOf(stateDir: string): Tenant | undefined {
  try {
    return JSON.parse(readIfPresent(join(stateDir, TENANT_FILE))?.toString() ?? '');
  } catch {
    // No run has been stored there, or the folder is another user's.
    return undefined;
  }
}

export function setTenant(stateDir: string, tenant: Tenant): void {
  const file = join(stateDir, TENANT_FILE);
  writeFileSync(`${file}.${process.pid}`, JSON.stringify(tenant), { mode: 0o600, flush: true });
  renameSync(`${file}.${process.pid}`, file);
}

/** The number of a deleted folder is soon given to another, so it counts only together with a time of birth. */
export function identityOf(dir: string): string {
  const { ino, birthtimeNs } = statSync(dir, { bigint: true });
  return birthtimeNs > 0n ? `${ino}/${birthtimeNs}` : '';
}

/** Also when a link has been left in its place. */
export const hasLeft = ({ dir }: Tenant): boolean => !existsSync(dir) || realpathSync.native(dir) !== dir;

/** Where a file is now that a plan or a journal names by the project's earlier place. */
export function relocated(stateDir: string, file: string): string {
  const tenant = existsSync(file) ? undefined : tenantOf(stateDir);
  const former = tenant?.former.find((dir) => file.startsWith(dir + sep));
  return tenant && former ? tenant.dir + file.slice(former.length) : file;
}

function stateDirOf(projectDir: string, homeDir: string): string {
  const label = basename(projectDir)
    .replace(/[^\w.-]/g, '_')
    .slice(0, 40);
  let usual = join(homeDir, 'projects', `${label}-${sha256(projectDir).slice(0, 12)}`);
  if (tenantOf(usual)?.dir === projectDir) return usual;
  const identity = identityOf(projectDir);
  const known = stateDirsIn(homeDir).map((stateDir) => ({ stateDir, tenant: tenantOf(stateDir) }));
  const own =
    known.find(({ tenant }) => tenant?.dir === projectDir) ??
    known.find(({ tenant }) => identity !== '' && tenant?.identity === identity && hasLeft(tenant));
  if (own) return own.stateDir;
  // An earlier project may have taken the usual name with it. This one's other process may have taken it just now.
  while ((tenantOf(usual)?.dir ?? projectDir) !== projectDir) usual += '_';
  return usual;
}

export function foldersOf(dir: string, home = process.env.TIDEGATE_HOME): Folders {
  if (!statSync(dir, { throwIfNoEntry: false })?.isDirectory()) {
    throw new Refusal('not_found', `The project folder ${resolve(dir)} does not exist. Check --project.`);
  }
  const projectDir = realpathSync.native(dir);
  const homeDir = home ? resolve(home) : envPaths('tidegate', { suffix: '' }).data;
  return { projectDir, homeDir, stateDir: stateDirOf(projectDir, homeDir) };
}
