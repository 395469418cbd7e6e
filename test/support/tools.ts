// The real programs that some suites need. Each is fetched once, into a folder that every user can read.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { ROOT, until } from './project.ts';

export const TOOLS_DIR = process.env.TIDEGATE_TEST_TOOLS ?? join(tmpdir(), 'tidegate-tools');
const FETCH_MS = 15 * 60_000;

export function onPath(...names: string[]): string | undefined {
  const dirs = (process.env.PATH ?? '').split(delimiter);
  return names.flatMap((name) => dirs.flatMap((dir) => [join(dir, name), join(dir, `${name}.exe`)])).find(existsSync);
}

export function must(command: string, args: string[], options: Parameters<typeof spawnSync>[2] = {}): void {
  const { status, error, stderr } = spawnSync(command, args, {
    encoding: 'utf8',
    timeout: FETCH_MS,
    maxBuffer: 2 ** 28,
    ...options,
  });
  if (status !== 0)
    throw new Error(
      `${command} ${args[0]} failed: ${error?.message ?? String(stderr).trim().split('\n').slice(-3).join(' ')}`,
    );
}

/** Gives the tool's folder, after `install` has filled it. Test files that run side by side take turns. */
export async function fetched(name: string, install: (dir: string) => void | Promise<void>): Promise<string> {
  const dir = join(TOOLS_DIR, name);
  mkdirSync(TOOLS_DIR, { recursive: true, mode: 0o755 });
  const lock = () => {
    if (Date.now() - (statSync(`${dir}.lock`, { throwIfNoEntry: false })?.mtimeMs ?? Date.now()) > FETCH_MS)
      rmSync(`${dir}.lock`, { recursive: true });
    return mkdirSync(`${dir}.lock`, { recursive: true }) !== undefined;
  };
  await until(lock, `another test to fetch ${name}`, 2 * FETCH_MS);
  try {
    if (!existsSync(`${dir}.ready`) || !existsSync(dir)) {
      rmSync(dir, { recursive: true, force: true });
      await install(dir);
      mkdirSync(dir, { recursive: true });
      writeFileSync(`${dir}.ready`, '');
    }
    return dir;
  } finally {
    rmSync(`${dir}.lock`, { recursive: true, force: true });
  }
}

/** The folder of a package from conda-forge, such as `gitea` or `nodejs=24`, for this system or for `platform`. */
export function condaPrefix(spec: string, platform?: string): Promise<string> {
  return fetched([spec, platform ?? []].flat().join('-').replace(/\W+/g, '-'), (prefix) => {
    const installer = onPath('micromamba', 'mamba', 'conda');
    if (!installer)
      throw new Error(`${spec} comes from conda-forge, and none of micromamba, mamba and conda is installed`);
    const foreign = platform ? ['--platform', platform, '--no-deps'] : [];
    must(installer, ['create', '-y', '-q', '-p', prefix, '--override-channels', '-c', 'conda-forge', ...foreign, spec]);
  });
}

export const condaBin = async (spec: string): Promise<string> => join(await condaPrefix(spec), 'bin');

/** Installs a Debian package, where this user may. */
export async function debianPackage(name: string): Promise<void> {
  if (spawnSync('dpkg', ['--verify', name]).status === 0) return;
  if (process.getuid?.() !== 0 || !onPath('apt-get')) throw new Error(`the Debian package ${name} is not installed`);
  await fetched(`apt-${name}-${process.pid}`, () => {
    must('apt-get', ['-o', 'DPkg::Lock::Timeout=600', 'update', '-q']);
    must('apt-get', ['-o', 'DPkg::Lock::Timeout=600', 'install', '-y', '-q', '--no-install-recommends', name]);
  });
}

/** The path of a Chromium: the one on the PATH, or else Debian's, or else Playwright's own. */
export async function chromium(): Promise<string> {
  const find = () => onPath('chromium', 'chromium-browser', 'google-chrome', 'microsoft-edge');
  if (!find()) await fetched('chromium', () => debianPackage('chromium')).catch(() => {});
  const found = find();
  if (found) return found;
  must(process.execPath, [join(ROOT, 'node_modules/playwright-core/cli.js'), 'install', 'chromium']);
  return (await import('playwright-core')).chromium.executablePath();
}

/** Gives what `fetch` gives. If that fails, the whole test file is skipped by name, which fails in CI. */
export async function needs<T>(name: string, fetch: () => Promise<T>): Promise<T> {
  try {
    return await fetch();
  } catch (error) {
    console.log(`SKIPPED it needs ${name}: ${(error as Error).message}`);
    process.exit(0);
  }
}
