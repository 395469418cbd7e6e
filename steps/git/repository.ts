import { existsSync, lstatSync, readdirSync } from 'node:fs';
import { copyFile, mkdtemp, readFile, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import writeAtomically from 'write-file-atomic';
import { sha256 } from '../../engine/contract/hash.ts';
import { isObject, type Memo, permanentError, type StepContext } from '../../engine/contract/index.ts';
import type { Reach } from './remote.ts';
import { findCommit, type Git, gitWith } from './run.ts';

export interface Repository {
  dir: string;
  git: Git;
}

/** Says that this run made the folder with git.worktree, and holds the config that it had then. */
export const worktreeMemo = (dir: string, context: StepContext): Memo => context.runMemo(`git.worktree ${dir}`);

export const isVacant = (dir: string): boolean =>
  !existsSync(dir) || (lstatSync(dir).isDirectory() && readdirSync(dir).length === 0);

/** Git that cannot stray into a repository further up, whatever has happened to this one. */
export const pinnedGit = (dir: string, context: StepContext): Git =>
  gitWith({ cwd: dir, env: { GIT_DIR: join(dir, '.git'), GIT_WORK_TREE: dir } }, context);

/** Opens a repository. A worktree of this run first gets its config back, since an agent may have written to it. */
export async function openRepository(given: string, context: StepContext): Promise<Repository> {
  const dir = resolve(context.projectDir, given);
  const made = worktreeMemo(dir, context).get();
  if (!existsSync(dir))
    throw permanentError(
      'not_found',
      `The folder ${dir} does not exist. A relative path starts at the project folder.`,
    );
  if (!isObject(made) || typeof made.config !== 'string') return { dir, git: gitWith({ cwd: dir }, context) };
  const gitDir = join(dir, '.git');
  if (!lstatSync(gitDir, { throwIfNoEntry: false })?.isDirectory() || existsSync(join(gitDir, 'commondir')))
    throw permanentError('not_a_repository', `The .git folder in ${dir} was removed or replaced. Start a new run.`);
  const file = join(gitDir, 'config');
  if ((await readFile(file, 'utf8').catch(() => '')) !== made.config) {
    await rm(file, { force: true });
    await writeAtomically(file, made.config);
  }
  return { dir, git: pinnedGit(dir, context) };
}

/** The settings that say where a request goes, and what runs or is recorded on the way. */
const ON_THE_WIRE =
  /^(http|url|credential|protocol|remote|ssh|fetch|push|transfer|gpg|hook|trace2)\.|^core\.(sshcommand|askpass|gitproxy|alternaterefs)/;

/** A digest of those in the system's and the user's config. The values themselves may be logins. */
export async function outerConfig(git: Git): Promise<string> {
  const listed = await git.run(['config', '--list', '--show-scope', '--null']);
  const entries = [...listed.matchAll(/(\w+)\0([^\0]*)\0/g)].filter(
    ([, scope, entry = '']) => scope !== 'local' && scope !== 'command' && ON_THE_WIRE.test(entry),
  );
  return sha256(entries.map(([whole]) => whole).join(''));
}

/** What ran in a worktree could write outside it too, and that cannot be put back as the worktree's own config is. */
async function requireSameOuterConfig({ dir, git }: Repository, context: StepContext): Promise<void> {
  const made = worktreeMemo(dir, context).get();
  if (!isObject(made) || made.outer === (await outerConfig(git))) return;
  throw permanentError(
    'config_changed',
    'A network or login setting in your global git config has changed since this worktree was made, so no credential was used. Check that the change is yours with "git config --list --show-origin", and start a new run.',
  );
}

/** Guards the steps that throw work away. */
export function requireWorktree(what: string, dir: string, context: StepContext): void {
  if (worktreeMemo(dir, context).get() === undefined)
    throw permanentError(
      'not_a_worktree',
      `${what} works only in a folder that git.worktree made in this run, and ${dir} is none.`,
    );
}

/** Where git keeps one of a repository's own files. */
export const gitPath = async ({ dir, git }: Repository, name: string): Promise<string> =>
  resolve(dir, await git.run(['rev-parse', '--git-path', name]));

export async function originOf({ dir, git }: Repository, name = 'origin'): Promise<string | undefined> {
  const url = await git.maybe(['remote', 'get-url', '--', name]);
  return url && !url.includes(':') ? resolve(dir, url) : url;
}

export async function inScratch<T>(context: StepContext, work: (dir: string) => Promise<T>): Promise<T> {
  const dir = await mkdtemp(join(context.runDir(), 'git-'));
  return work(dir).finally(() => rm(dir, { recursive: true, force: true, maxRetries: 3 }));
}

/**
 * Talks to a remote from a new, empty git folder that shares only the objects of the repository. So none of the
 * repository's config or hooks is read while a credential is in the environment.
 */
export async function withRemote<T>(
  repository: Repository,
  remote: Reach,
  context: StepContext,
  work: (git: Git) => Promise<T>,
): Promise<T> {
  await requireSameOuterConfig(repository, context);
  const [objects, shallow, format, head] = await Promise.all([
    gitPath(repository, 'objects'),
    gitPath(repository, 'shallow'),
    repository.git.run(['rev-parse', '--show-object-format']),
    findCommit(repository.git, 'HEAD'),
  ]);
  return inScratch(context, async (cwd) => {
    await gitWith({ cwd }, context).run(['init', '--quiet', '--bare', '--template=', `--object-format=${format}`]);
    if (existsSync(shallow)) await copyFile(shallow, join(cwd, 'shallow'));
    const git = gitWith({ cwd, env: { GIT_DIR: cwd, GIT_OBJECT_DIRECTORY: objects }, config: remote.config }, context);
    // A fetch leaves out what this reaches.
    if (head) await git.run(['update-ref', 'refs/known', head]);
    const result = await work(git);
    if (existsSync(join(cwd, 'shallow'))) await writeAtomically(shallow, await readFile(join(cwd, 'shallow')));
    return result;
  });
}

/** Fetches one ref or commit, and gives its commit. */
export async function fetchCommit(git: Git, url: string, ref: string, depth = 0): Promise<string> {
  await git.run([
    'fetch',
    '--quiet',
    '--no-tags',
    '--no-recurse-submodules',
    ...(depth > 0 ? [`--depth=${depth}`] : []),
    '--',
    url,
    ref,
  ]);
  return git.run(['rev-parse', 'FETCH_HEAD^{commit}']);
}
