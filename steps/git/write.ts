import {
  type Infer,
  invalidArguments,
  permanentError,
  type StepContext,
  StepError,
} from '../../engine/contract/index.ts';
import { noteOwnPush } from '../forge/api.ts';
import { refuseCredentials } from './leaks.ts';
import { refuseLfsContent } from './lfs.ts';
import { unpushed } from './patch.ts';
import { type Reach, reach, reachGiven } from './remote.ts';
import { fetchCommit, openRepository, originOf, type Repository, requireWorktree, withRemote } from './repository.ts';
import { branchOf, checkBranchName, commitOf, findCommit, gitFailure, identity } from './run.ts';
import type * as schemas from './schemas.ts';

export async function commit(
  args: Infer<typeof schemas.commitInput>,
  context: StepContext,
): Promise<Infer<typeof schemas.commitOutput>> {
  const { dir, git } = await openRepository(args.dir, context);
  if (args.parent !== undefined) requireWorktree('"parent"', dir, context);
  if (context.memo.get() === undefined)
    await context.memo.set(
      args.parent === undefined ? ((await findCommit(git, 'HEAD')) ?? '') : await commitOf(git, args.parent),
    );
  const before = String(context.memo.get());
  if (args.parent !== undefined) await git.run(['reset', '--quiet', before, '--']);
  // Adding everything would commit the conflict markers as if they were the answer.
  if (await git.run(['ls-files', '--unmerged']))
    throw permanentError('conflict', `${dir} has unresolved conflicts. Resolve them, or abort the merge.`);
  await git.run(['add', '--all', '--', ...args.paths]);
  if (
    (await git.maybe(['diff', '--cached', '--quiet', '--no-ext-diff', '--no-textconv', '--', ...args.paths])) ===
    undefined
  ) {
    const options = { ...(await identity(git)), stdin: args.message.replaceAll('\0', '') };
    await git.run(['commit', '--quiet', '--cleanup=whitespace', '--file=-', '--', ...args.paths], options);
  }
  const head = (await findCommit(git, 'HEAD')) ?? '';
  return { commit: head, changed: head !== before };
}

async function remoteFor(repository: Repository, given: string, context: StepContext): Promise<Reach> {
  if (/[/:\\]/.test(given)) return reachGiven('remote', given, context);
  const url = await originOf(repository, given);
  if (url) return reach(url, context);
  throw permanentError('not_found', `${repository.dir} has no remote named ${JSON.stringify(given)}.`);
}

export async function push(
  args: Infer<typeof schemas.pushInput>,
  context: StepContext,
): Promise<Infer<typeof schemas.pushOutput>> {
  const repository = await openRepository(args.dir, context);
  const commit = await commitOf(repository.git, args.commit);
  const branch = args.branch ?? (await branchOf(repository.git));
  if (branch === undefined) throw invalidArguments(`${repository.dir} is on no branch. Give "branch".`);
  await checkBranchName(repository.git, branch);
  const remote = await remoteFor(repository, args.remote, context);
  const ref = `refs/heads/${branch}`;
  await withRemote(repository, remote, context, async (git) => {
    // A remote that is given by its address, or was never fetched, has no tracking branch to say what it holds.
    const listed = await git.run(['ls-remote', '--', remote.url, 'HEAD', ref]);
    const commits = unpushed(commit, listed.match(/^\w+/gm) ?? []);
    await refuseLfsContent(repository, commits);
    if (args.scan) await refuseCredentials(repository, commits, context);
    await noteOwnPush(branch, commit, context);
    const options = ['--porcelain', '--no-follow-tags', '--recurse-submodules=no'];
    const result = await git.attempt(['push', ...options, '--', remote.url, `${commit}:${ref}`]);
    if (result.exitCode === 0) return;
    // The commit may be there all the same: the answer was lost, or someone has built on an earlier attempt.
    const tip = await fetchCommit(git, remote.url, ref).catch(() => undefined);
    if (tip && (await git.maybe(['merge-base', '--is-ancestor', commit, tip])) !== undefined) return;
    if (!/^!\t.*\t\[rejected\]/m.test(result.stdout)) throw gitFailure(['push'], result, context);
    const message = `${branch} has commits on the remote that this one lacks, and Tidegate never force-pushes. Start again from the remote's branch.`;
    throw new StepError('diverged', message, { permanent: true });
  });
  if (/^[\w-]+$/.test(args.remote))
    await repository.git.run(['update-ref', `refs/remotes/${args.remote}/${branch}`, commit]);
  return { branch, commit };
}
