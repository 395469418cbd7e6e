// GitLab's JSON. A webhook's `object_attributes` has most of what the API's answer has.
import * as v from 'valibot';
import { itemUrl, type Kind, type Repo, repoUrl } from '../address.ts';
import { count, many, time, words, yes } from '../answers.ts';
import type { Forge } from '../forges.ts';
import type { Comment, Issue, PullRequest, RepoRecord } from '../records.ts';

export const username = v.pipe(
  v.nullish(v.object({ username: words }), {}),
  v.transform((user) => user.username),
);

/** The API lists names, and a webhook objects. */
export const labels = many(
  v.union([
    v.string(),
    v.pipe(
      v.object({ title: v.string() }),
      v.transform(({ title }) => title),
    ),
  ]),
);

export const issueShape = v.object({
  iid: v.number(),
  title: words,
  description: words,
  state: words,
  labels,
  author: username,
  author_id: count,
  created_at: time,
  updated_at: time,
});

export const prShape = v.object({
  ...issueShape.entries,
  draft: yes,
  work_in_progress: yes,
  sha: words,
  last_commit: v.nullish(v.object({ id: words })),
  source_branch: words,
  target_branch: words,
  source_project_id: count,
  target_project_id: count,
  changes_count: words,
  diff_refs: v.nullish(v.object({ base_sha: words, start_sha: words, head_sha: words })),
});

export const noteShape = v.object({
  id: v.number(),
  body: words,
  author: username,
  system: yes,
  created_at: time,
  position: v.nullish(v.object({ new_path: words })),
});

export const repoShape = v.object({
  path_with_namespace: v.string(),
  description: words,
  default_branch: words,
  topics: many(v.string()),
  star_count: count,
  last_activity_at: time,
  archived: yes,
  visibility: words,
  license: v.nullish(v.object({ key: words })),
  forked_from_project: v.nullish(v.unknown()),
});

export function repoFrom(forge: Forge, raw: v.InferOutput<typeof repoShape>): RepoRecord {
  const { path_with_namespace: name, description, default_branch, topics, archived } = raw;
  const url = repoUrl({ forge, name });
  return {
    url,
    name,
    description,
    clone_url: `${url}.git`,
    default_branch,
    topics,
    archived,
    language: '',
    size_kb: 0,
    stars: raw.star_count,
    license: raw.license?.key ?? '',
    last_activity: raw.last_activity_at,
    fork: Boolean(raw.forked_from_project),
    private: ['private', 'internal'].includes(raw.visibility),
  };
}

export function issueFrom(repo: Repo, raw: v.InferOutput<typeof issueShape>): Issue {
  const { iid: number, title, description: body, author, labels, created_at, updated_at } = raw;
  const state = raw.state === 'closed' ? 'closed' : 'open';
  return {
    url: itemUrl(repo, 'issue', number),
    repo: repo.name,
    number,
    title,
    body,
    author,
    labels,
    created_at,
    updated_at,
    state,
  };
}

export function prFrom(repo: Repo, raw: v.InferOutput<typeof prShape>): PullRequest {
  const issue = issueFrom(repo, raw);
  return {
    ...issue,
    url: itemUrl(repo, 'pr', raw.iid),
    state: raw.state === 'merged' ? 'merged' : issue.state,
    draft: raw.draft || raw.work_in_progress,
    head: raw.sha || (raw.last_commit?.id ?? ''),
    head_branch: raw.source_branch,
    base_branch: raw.target_branch,
    fork: raw.source_project_id !== raw.target_project_id,
  };
}

export function commentFrom(
  repo: Repo,
  kind: Kind,
  number: number,
  raw: Pick<v.InferOutput<typeof noteShape>, 'id' | 'body' | 'author' | 'created_at'>,
): Comment {
  const { id, body, author, created_at } = raw;
  return { id, url: `${itemUrl(repo, kind, number)}#note_${id}`, author, body, created_at };
}
