// The parts of the client in which Gitea does as GitHub does.

import * as v from 'valibot';
import { invalidArguments } from '../../../engine/contract/index.ts';
import { encodePath, targetUrl } from '../address.ts';
import { count, many, read, time, words } from '../answers.ts';
import type { Client, Filter, Note, Permission, TreeFile } from '../client.ts';
import { unless } from '../errors.ts';
import { sameName } from '../forges.ts';
import { all } from '../lists.ts';
import type { Rest } from './rest.ts';
import {
  commentFrom,
  commentShape,
  issueFrom,
  issueShape,
  login,
  prFrom,
  prShape,
  repoFrom,
  repoShape,
} from './shapes.ts';

const reviewShape = v.object({
  id: v.number(),
  user: login,
  body: words,
  state: words,
  html_url: words,
  submitted_at: time,
  comments_count: count,
});
export const inlineShape = v.object({ ...commentShape.entries, path: words, pull_request_review_id: count });
export const treeShape = v.object({
  tree: many(v.object({ path: v.string(), type: v.string(), sha: words, size: count })),
  truncated: v.nullish(v.boolean()),
});
const contentShape = v.union([v.array(v.unknown()), v.object({ type: words, size: count, content: words })]);
const ROLES: Readonly<Record<string, Permission>> = { owner: 'admin', admin: 'admin', write: 'write', read: 'read' };

export const filesIn = (tree: v.InferOutput<typeof treeShape>['tree'], prefix = ''): TreeFile[] =>
  tree.filter(({ type }) => type === 'blob').map(({ path, size, sha: id }) => ({ path: prefix + path, size, id }));

export async function collaboratorRole(rest: Rest, user: string): Promise<Permission> {
  const asking = rest.get(
    v.object({ permission: v.string() }),
    `/collaborators/${encodeURIComponent(user)}/permission`,
  );
  return ROLES[(await unless([404], asking))?.permission ?? ''] ?? 'none';
}

/** `rawUrl` serves a file that is too large to come inside JSON. */
export function commonCode(
  rest: Rest,
  rawUrl: (path: string, commit: string) => string,
): Pick<Client, 'repo' | 'commit' | 'bytes' | 'branches'> {
  return {
    repo: async () => repoFrom(rest.repo.forge, await rest.get(repoShape, '')),
    async commit(ref) {
      const one = rest.repo.forge.type === 'gitea' ? { limit: 1, stat: false, files: false } : { per_page: 1 };
      const asking = rest.get(many(v.object({ sha: v.string() })), '/commits', { sha: ref, ...one });
      return (await unless([404, 409, 422], asking))?.[0]?.sha;
    },
    async bytes(path, commit, cap) {
      const found = await unless([404], rest.get(contentShape, `/contents/${encodePath(path)}`, { ref: commit }));
      if (!found || Array.isArray(found) || found.type !== 'file') return undefined;
      if (found.content || found.size === 0) return Buffer.from(found.content, 'base64');
      return (await rest.send(rawUrl(path, commit), { cap, headers: { accept: 'application/vnd.github.raw' } })).body;
    },
    async *branches() {
      const shape = v.object({ name: v.string(), commit: v.object({ sha: words, id: words }) });
      for await (const { name, commit } of rest.pages(shape, '/branches'))
        yield { name, commit: commit.sha || commit.id };
    },
  };
}

export function commonTracker(
  rest: Rest,
): Pick<Client, 'issue' | 'pr' | 'comments' | 'addComment' | 'editComment' | 'isPerson'> {
  return {
    // A team has a slash in its name.
    isPerson: async (name) => !name.includes('/'),
    async issue(number) {
      const raw = await rest.get(issueShape, `/issues/${number}`);
      if (raw.pull_request)
        throw invalidArguments(`${targetUrl({ ...rest.repo, kind: 'pr', number })} is a pull request, not an issue.`);
      return issueFrom(rest.repo, raw);
    },
    pr: async (number) => prFrom(rest.repo, await rest.get(prShape, `/pulls/${number}`)),
    comments: async (_kind, number) =>
      (await all(rest.pages(commentShape, `/issues/${number}/comments`))).map(commentFrom),
    addComment: async (_kind, number, body) =>
      commentFrom(read(commentShape, await rest.write('POST', `/issues/${number}/comments`, { body }))),
    editComment: async (_kind, _number, id, body) =>
      commentFrom(read(commentShape, await rest.write('PATCH', `/issues/comments/${id}`, { body }))),
  };
}

/** `order` must put the most recently changed first. */
export async function* pullsBy(rest: Rest, { state, since = '' }: Filter, order: Record<string, string | undefined>) {
  for await (const raw of rest.pages(prShape, '/pulls', { state, ...order })) {
    if (raw.updated_at < since) return;
    yield prFrom(rest.repo, raw);
  }
}

type Review = v.InferOutput<typeof reviewShape>;

export async function ownNotes(
  rest: Rest,
  number: number,
  me: string,
  inlineOf: (reviews: Review[]) => Promise<v.InferOutput<typeof inlineShape>[]>,
): Promise<Note[]> {
  const isOwn = ({ user }: { user: string }): boolean => sameName(user, me);
  const [everyones, plain] = await Promise.all([
    all(rest.pages(reviewShape, `/pulls/${number}/reviews`)),
    all(rest.pages(commentShape, `/issues/${number}/comments`)),
  ]);
  const reviews = everyones.filter(isOwn);
  const inline = reviews.length > 0 ? await inlineOf(reviews) : [];
  const draft = (id: number) => reviews.find((review) => review.id === id && review.state === 'PENDING')?.id;
  return [
    ...reviews.map(({ id, body, html_url, submitted_at }) => ({
      body,
      url: html_url,
      at: submitted_at,
      draft: draft(id),
    })),
    ...inline.filter(isOwn).map(({ body, html_url, created_at, path, pull_request_review_id: id }) => ({
      body,
      url: html_url,
      at: created_at,
      path,
      draft: draft(id),
    })),
    ...plain.filter(isOwn).map(({ body, html_url, created_at }) => ({ body, url: html_url, at: created_at })),
  ];
}

export function wholeReviews(rest: Rest, anchor: (line: number) => object): Client['reviewing'] {
  return {
    by: 'review',
    async submit(number, commit, body, inline) {
      const comments = inline.map(({ path, line, body }) => ({ path, body, ...anchor(line) }));
      const review = { commit_id: commit, event: 'COMMENT', body, comments };
      return read(reviewShape, await rest.write('POST', `/pulls/${number}/reviews`, review)).html_url;
    },
    async discard(number, draft) {
      await rest.write('DELETE', `/pulls/${number}/reviews/${draft}`);
    },
  };
}
