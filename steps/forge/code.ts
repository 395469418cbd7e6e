// The steps that read a repository's code. Each settles on one commit first, and says which.
import { brief, invalidArguments, type StepContext, StepError } from '../../engine/contract/index.ts';
import { fileUrl } from './address.ts';
import { type Connection, connectRepo } from './connect.ts';
import { contentOf } from './content.ts';
import { hasStatus, unless } from './errors.ts';
import { take } from './lists.ts';

/** Up to this many files are weighed against each other, so that a small `limit` still shows the top of the tree. */
const TREE_READ_AHEAD = 2000;

/** Empty for a repository with no commit. */
async function lookUp({ client, name }: Connection, ref: string): Promise<string> {
  const commit = await client.commit(ref);
  if (commit) return commit;
  // This fails, with the better message, if it is the repository that is missing.
  await client.repo();
  if (ref) throw new StepError('not_found', `${name} has no branch, tag or commit ${brief(ref)}.`, { permanent: true });
  return '';
}

/** A commit's full id is taken on trust, which saves a request. So look it up before saying that it lacks something. */
const pinned = async (connection: Connection, ref: string): Promise<string> =>
  /^[0-9a-f]{40}$/.test(ref) ? ref : lookUp(connection, ref);

function repoPath(given: string): string {
  const parts = given.split('/').filter((part) => part !== '' && part !== '.');
  if (parts.includes('..')) throw invalidArguments(`The path ${brief(given, 200)} must stay inside the repository.`);
  return parts.join('/');
}

export async function readRepo(repo: string, context: StepContext) {
  const { client, forge } = await connectRepo(repo, context);
  const [record, commit = ''] = await Promise.all([client.repo(), client.commit('')]);
  return { ...record, commit, forge: forge.type };
}

/** Without a path, it reads the README. */
export async function readFile(
  args: { repo: string; path?: string; ref: string; max_bytes: number },
  context: StepContext,
) {
  const given = args.path === undefined ? undefined : repoPath(args.path);
  const connection = await connectRepo(args.repo, context);
  const commit = await pinned(connection, args.ref);
  const path = given ?? (commit && (await connection.client.readmePath(commit))) ?? '';
  const content = commit && path ? await contentOf(connection, path, commit, args.max_bytes) : undefined;
  if (content) return { found: true, path, ...content, commit, url: fileUrl(connection, commit, path) };
  if (commit && commit === args.ref) await lookUp(connection, commit);
  return { found: false, path, text: '', truncated: false, binary: false, commit, url: '' };
}

export async function readTree(args: { repo: string; path: string; ref: string; limit: number }, context: StepContext) {
  const folder = repoPath(args.path).replace(/(?<=.)$/, '/');
  const connection = await connectRepo(args.repo, context);
  const commit = await pinned(connection, args.ref);
  if (!commit) return { files: [], truncated: false, commit };
  // GitHub gives 100,000 files in one answer, and GitLab a hundred.
  const most = Math.max(args.limit, connection.forge.type === 'github' ? 100_000 : TREE_READ_AHEAD);
  const reading = take(connection.client.tree(commit, folder), most, ({ path }) => path.startsWith(folder));
  const listed = await unless(folder ? [404] : [], reading).catch(async (error: unknown) => {
    // Gitea answers 400 to a commit that it does not have.
    if (hasStatus(error, 400)) await lookUp(connection, commit);
    throw error;
  });
  const [found, more] = listed ?? [[], false];
  if (found.length === 0 && commit === args.ref) await lookUp(connection, commit);
  const ranked = found.map((file) => ({ file, depth: file.path.split('/').length })).sort((a, b) => a.depth - b.depth);
  return {
    files: ranked.slice(0, args.limit).map(({ file: { path, size } }) => ({ path, size })),
    truncated: more || found.length > args.limit,
    commit,
  };
}
