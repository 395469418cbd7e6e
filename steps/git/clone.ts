import { existsSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { type Infer, permanentError, type StepContext } from '../../engine/contract/index.ts';
import { identityOf, type Reach, reachGiven, withoutLogin } from './remote.ts';
import { fetchCommit, isVacant, originOf, pinnedGit, type Repository, withRemote } from './repository.ts';
import { checkBranchName, findCommit, type Git, gitWith } from './run.ts';
import type * as schemas from './schemas.ts';

type Arguments = Infer<typeof schemas.cloneInput>;

/** Makes the folder a repository of this remote, or checks that it is one already. */
async function prepare(dir: string, url: string, context: StepContext): Promise<Repository> {
  const repository = { dir, git: pinnedGit(dir, context) };
  if (isVacant(dir)) {
    // From here on the folder is ours, also if the process dies before it has its origin.
    await context.memo.set(true);
    await mkdir(dir, { recursive: true });
  }
  const origin = existsSync(join(dir, '.git')) ? await originOf(repository) : undefined;
  if (origin === undefined && context.memo.get()) {
    await gitWith({ cwd: dir }, context).run(['init', '--quiet']);
    await repository.git.run(['remote', 'add', '--', 'origin', url]);
  } else if (origin === undefined || identityOf(origin, context) !== identityOf(url, context)) {
    const holds = origin ? `a clone of ${withoutLogin(origin)}` : 'other files';
    throw permanentError('not_empty', `${dir} holds ${holds}. Choose another folder for ${url}.`);
  }
  return repository;
}

/** The full name on the remote of a branch, a tag or the default branch. Hashes and full names stay as they are. */
async function remoteRef(git: Git, url: string, ref: string | undefined): Promise<string> {
  if (ref !== undefined) await checkBranchName(git, ref);
  if (ref !== undefined && /^([0-9a-f]{40}$|refs\/)/.test(ref)) return ref;
  const wanted = ref === undefined ? ['HEAD'] : [`refs/heads/${ref}`, `refs/tags/${ref}`];
  const listed = await git.run(['ls-remote', '--symref', '--', url, ...wanted]);
  const found = wanted.find((name) =>
    listed.split('\n').some((line) => /^\w+\t/.test(line) && line.endsWith(`\t${name}`)),
  );
  if (found) return (found === 'HEAD' && /^ref: (\S+)\tHEAD$/m.exec(listed)?.[1]) || found;
  throw ref === undefined
    ? permanentError('empty_repository', `${url} has no commit on its default branch.`)
    : permanentError('not_found', `${url} has no branch or tag ${JSON.stringify(ref)}.`);
}

/** Git itself refuses to overwrite an edited file. This refuses to leave a commit behind. */
async function moveTo({ dir, git }: Repository, branch: string, commit: string): Promise<void> {
  const [mine, fetched] = branch
    ? [`refs/heads/${branch}`, `refs/remotes/origin/${branch}`]
    : ['HEAD', 'refs/tidegate/fetched'];
  const local = await findCommit(git, mine);
  const others = ['--remotes', '--glob=refs/tidegate/*', ...(branch ? [] : ['--branches'])];
  if (local && (await git.run(['rev-list', '--max-count=1', local, '--not', commit, ...others])))
    throw permanentError(
      'diverged',
      `${dir} has commits that are not on the remote. Push them, or choose another folder.`,
    );
  await git.run(['checkout', '--quiet', '--no-overwrite-ignore', ...(branch ? ['-B', branch] : ['--detach']), commit]);
  await git.run(['update-ref', fetched, commit]);
}

async function update(
  repository: Repository,
  remote: Reach,
  args: Arguments,
  context: StepContext,
): Promise<{ commit: string; branch: string }> {
  const { git } = repository;
  // A full clone that someone made keeps its history.
  const isFull =
    (await findCommit(git, 'HEAD')) && (await git.run(['rev-parse', '--is-shallow-repository'])) === 'false';
  const { ref, commit } = await withRemote(repository, remote, context, async (online) => {
    const ref = await remoteRef(online, remote.url, args.ref);
    return { ref, commit: await fetchCommit(online, remote.url, ref, isFull ? 0 : args.depth) };
  });
  const branch = /^refs\/heads\/([^-].*)/.exec(ref)?.[1] ?? '';
  await moveTo(repository, branch, commit);
  return { commit, branch };
}

export async function clone(args: Arguments, context: StepContext): Promise<Infer<typeof schemas.cloneOutput>> {
  const remote = await reachGiven('repo', args.repo, context);
  const dir = resolve(context.projectDir, args.dir ?? join(context.runDir(), `clone-${context.key.slice(0, 8)}`));
  const repository = await prepare(dir, remote.url, context);
  try {
    return { dir, ...(await update(repository, remote, args, context)) };
  } catch (error) {
    if (context.memo.get() && !(await findCommit(repository.git, 'HEAD')))
      await rm(join(dir, '.git'), { recursive: true, force: true });
    throw error;
  }
}
