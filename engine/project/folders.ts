import { existsSync, realpathSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';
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
  /** As `placeOf` gives it. */
  dir: string;
  /** What a folder keeps when it is renamed or moved on its disk. */
  identity: string;
  /** Where the project was before, and the folders of its releases, latest first. */
  former: string[];
}

const TENANT_FILE = 'project.json';
const RELEASE = /^(.*[\\/])releases[\\/][^\\/]+(.*)$/s;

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

/**
 * The path that a project is known by. The folders in a `releases`, beside which a link `current` leads to one of them,
 * are one project. This does not depend on the path that was typed, of which a service's working folder keeps nothing.
 */
export function placeOf(projectDir: string): string {
  const [, root, within = ''] = RELEASE.exec(projectDir) ?? [];
  if (root === undefined) return projectDir;
  const link = `${root}current`;
  const isDeployed = existsSync(link) && RELEASE.exec(realpathSync.native(link))?.[1] === root;
  return isDeployed ? link + within : projectDir;
}

/** Also when a link has been left in its place. */
export const hasLeft = ({ dir }: Tenant): boolean => !existsSync(dir) || placeOf(realpathSync.native(dir)) !== dir;

/** The file in the project's present place that stands for one in an earlier place or release. */
export function successorOf(stateDir: string, file: string): string {
  const tenant = tenantOf(stateDir);
  const holders = (tenant ? [tenant.dir, ...tenant.former] : []).filter((dir) => file.startsWith(dir + sep));
  const [former] = holders.sort((a, b) => b.length - a.length);
  if (!tenant || !former) return file;
  const successor = tenant.dir + file.slice(former.length);
  return existsSync(successor) ? realpathSync.native(dirname(successor)) + sep + basename(successor) : successor;
}

/** Where a file is now that a plan or a journal names by the project's earlier place. */
export function relocated(stateDir: string, file: string): string {
  return existsSync(file) ? file : successorOf(stateDir, file);
}

function stateDirOf(projectDir: string, homeDir: string): string {
  const place = placeOf(projectDir);
  const label = basename(place)
    .replace(/[^\w.-]/g, '_')
    .slice(0, 40);
  let usual = join(homeDir, 'projects', `${label}-${sha256(place).slice(0, 12)}`);
  if (tenantOf(usual)?.dir === place) return usual;
  const identity = identityOf(projectDir);
  const known = stateDirsIn(homeDir).map((stateDir) => ({ stateDir, tenant: tenantOf(stateDir) }));
  const own =
    known.find(({ tenant }) => tenant?.dir === place) ??
    // A first release may have been used before its link was made.
    known.find(({ tenant }) => place !== projectDir && tenant && placeOf(tenant.dir) === place) ??
    known.find(({ tenant }) => identity !== '' && tenant?.identity === identity && hasLeft(tenant));
  if (own) return own.stateDir;
  // An earlier project may have taken the usual name with it. This one's other process may have taken it just now.
  while ((tenantOf(usual)?.dir ?? place) !== place) usual += '_';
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
