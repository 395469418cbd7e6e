import { readFile, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { type Infer, isObject, permanentError, type StepContext } from '../../engine/contract/index.ts';
import { resolveRemote } from '../forge/api.ts';
import { identityOf, type Reach, reach, withoutLogin } from './remote.ts';
import {
  gitPath,
  isVacant,
  openRepository,
  originOf,
  outerConfig,
  pinnedGit,
  type Repository,
  requireWorktree,
  worktreeMemo,
} from './repository.ts';
import { branchOf, checkBranchName, commitOf, findCommit, type Git, gitWith, identity } from './run.ts';
import type * as schemas from './schemas.ts';

type Arguments = Infer<typeof schemas.worktreeInput>;
type Made = Infer<typeof schemas.worktreeOutput>;

const remove = (dir: string): Promise<void> => rm(dir, { recursive: true, force: true, maxRetries: 3 });

async function originFor(checkout: Repository, expected: string | undefined, context: StepContext): Promise<string> {
  const origin = await originOf(checkout);
  if (!origin) throw permanentError('wrong_remote', `${checkout.dir} is no git checkout with a remote named origin.`);
  const wanted = expected === undefined ? undefined : (await resolveRemote(expected, context)).url;
  if (wanted && identityOf(wanted, context) !== identityOf(origin, context))
    throw permanentError(
      'wrong_remote',
      `The origin of ${checkout.dir} is ${withoutLogin(origin)}, and this work is for ${wanted}.`,
    );
  return origin;
}

/** Copies what it can from the checkout's objects, and downloads only the rest. Nothing in the checkout is written. */
async function cloneBeside(checkout: Repository, remote: Reach, dir: string, context: StepContext): Promise<void> {
  const isPartial = await checkout.git.maybe(['config', '--get-regexp', '^remote\\..*\\.promisor$']);
  const borrow = isPartial
    ? []
    : ['--reference-if-able', join(await gitPath(checkout, 'objects'), '..'), '--dissociate'];
  const git = gitWith({ cwd: context.runDir(), config: remote.config }, context);
  await git.run(['clone', '--quiet', '--no-checkout', '--origin=origin', ...borrow, '--', remote.url, dir]);
}

async function startBranch(git: Git, branch: string, baseCommit: string, context: StepContext): Promise<boolean> {
  const existing = await findCommit(git, `refs/remotes/origin/${branch}`);
  await git.run(['checkout', '--quiet', '--force', '-B', branch, existing ?? baseCommit]);
  if (!existing) return false;
  const merge = ['merge', '--quiet', '--ff', '--message', `Bring ${branch} up to date`, baseCommit];
  if ((await git.attempt(merge, await identity(git))).exitCode !== 0) {
    await git.run(['reset', '--quiet', '--hard', existing]);
    context.log(`${branch} cannot be merged with its base, so the work starts from ${branch} as it is.`);
  }
  return true;
}

export async function worktree(args: Arguments, context: StepContext): Promise<Made> {
  const checkout = await openRepository(args.checkout, context);
  await checkBranchName(checkout.git, args.branch);
  const remote = await reach(await originFor(checkout, args.repo, context), context);
  const dir = resolve(context.projectDir, args.dir ?? join(context.runDir(), `worktree-${context.key.slice(0, 8)}`));
  // A finished worktree may hold work by now. Only what an unfinished attempt of this step left is cleared away.
  const earlier = context.memo.get();
  if (isObject(earlier) && !isVacant(dir)) return earlier as Made;
  if (earlier === 'started') await remove(dir);
  if (!isVacant(dir))
    throw permanentError('not_empty', `${dir} is not empty. Remove it, or leave "dir" out to get a new folder.`);
  await context.memo.set('started');
  await cloneBeside(checkout, remote, dir, context);
  const git = pinnedGit(dir, context);
  const base = args.base || (await branchOf(git)) || 'HEAD';
  const baseCommit = await findCommit(git, `refs/remotes/origin/${base}`);
  if (!baseCommit)
    throw permanentError('not_found', `${remote.url} has no branch ${JSON.stringify(base)} with a commit on it.`);
  const existed = await startBranch(git, args.branch, baseCommit, context);
  await worktreeMemo(dir, context).set({
    config: await readFile(join(dir, '.git', 'config'), 'utf8'),
    outer: await outerConfig(git),
  });
  const made = { dir, branch: args.branch, base, start: await commitOf(git, 'HEAD'), existed };
  await context.memo.set(made);
  return made;
}

export async function restore(
  { dir, commit, ignored }: Infer<typeof schemas.restoreInput>,
  context: StepContext,
): Promise<Record<string, never>> {
  const repository = await openRepository(dir, context);
  requireWorktree('git.restore', repository.dir, context);
  const { git } = repository;
  const target = await commitOf(git, commit);
  // A new index has no marks that tell git to overlook a file. The refresh spares unchanged files a rewrite.
  await git.run(['read-tree', target]);
  await git.run(['update-index', '-q', '--refresh']);
  await git.run(['reset', '--quiet', '--hard', target]);
  await git.run(['clean', '--quiet', ignored ? '-ffdx' : '-ffd']);
  return {};
}

export async function removeWorktree(given: string, context: StepContext): Promise<Record<string, never>> {
  const dir = resolve(context.projectDir, given);
  requireWorktree('git.remove', dir, context);
  await remove(dir);
  return {};
}
