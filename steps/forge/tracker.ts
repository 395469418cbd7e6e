// The steps that read issues, pull requests and permissions.
import type { StepContext } from '../../engine/contract/index.ts';
import type { Filter, Permission } from './client.ts';
import { connectRepo, connectTarget } from './connect.ts';
import { sameName } from './forges.ts';
import { take } from './lists.ts';
import { isMarked, withoutMarkers } from './markers.ts';
import type { PullRequest } from './records.ts';

type Listing = Filter & { repo: string; limit: number };

export const canWrite = (permission: Permission): boolean => permission === 'admin' || permission === 'write';

/** A fork may have a branch of the same name. */
export const comesFrom = (branch: string) => (pr: PullRequest) => pr.head_branch === branch && !pr.fork;

export async function listIssues({ repo, limit, ...filter }: Listing, context: StepContext) {
  const { client } = await connectRepo(repo, context);
  const [issues, truncated] = await take(client.issues(filter), limit, ({ labels }) =>
    (filter.labels ?? []).every((wanted) => labels.some((label) => sameName(label, wanted))),
  );
  return { issues, truncated };
}

export async function readIssue(given: string | number, context: StepContext) {
  const { client, number, me } = await connectTarget(given, context, 'issue');
  const [issue, comments] = await Promise.all([client.issue(number), client.comments('issue', number)]);
  const login = comments.some(({ body }) => isMarked(body)) ? await me() : undefined;
  return {
    ...issue,
    comments: comments.map((comment) => {
      const own = login !== undefined && sameName(comment.author, login) && isMarked(comment.body);
      return { ...comment, body: own ? withoutMarkers(comment.body) : comment.body, own };
    }),
  };
}

export async function listPrs({ repo, limit, ...filter }: Listing, context: StepContext) {
  const { client } = await connectRepo(repo, context);
  const [prs, truncated] = await take(
    client.prs(filter),
    limit,
    filter.head === undefined ? undefined : comesFrom(filter.head),
  );
  return { prs, truncated };
}

export async function readPr(given: string | number, context: StepContext) {
  const { client, number } = await connectTarget(given, context, 'pr');
  return client.pr(number);
}

export async function readPermission({ repo, user }: { repo: string; user: string }, context: StepContext) {
  const { client } = await connectRepo(repo, context);
  const permission = await client.permission(user.trim().replace(/^@/, ''));
  return { permission, can_write: canWrite(permission) };
}
