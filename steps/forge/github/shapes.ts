// GitHub's JSON, which Gitea imitates, in answers and webhooks alike.
import * as v from 'valibot';
import { itemUrl, type Repo, repoUrl } from '../address.ts';
import { count, many, time, words, yes } from '../answers.ts';
import type { Forge } from '../forges.ts';
import type { Comment, Issue, PullRequest, RepoRecord } from '../records.ts';

export const login = v.pipe(
  v.nullish(v.object({ login: words }), {}),
  v.transform((user) => user.login),
);

const item = {
  number: v.number(),
  title: words,
  body: words,
  state: words,
  user: login,
  labels: many(v.object({ name: v.string() })),
  created_at: time,
  updated_at: time,
};
const side = v.object({ sha: words, ref: words, label: words, repo: v.nullish(v.object({ id: count })) });

export const issueShape = v.object({ ...item, pull_request: v.nullish(v.unknown()) });
export const prShape = v.object({
  ...item,
  draft: yes,
  merged: yes,
  merged_at: time,
  head: side,
  base: side,
  merge_base: words,
  changed_files: count,
});
export const commentShape = v.object({ id: v.number(), body: words, user: login, html_url: words, created_at: time });

export const repoShape = v.object({
  full_name: v.string(),
  description: words,
  default_branch: words,
  language: words,
  topics: many(v.string()),
  stargazers_count: count,
  stars_count: count,
  size: count,
  pushed_at: time,
  updated_at: time,
  license: v.nullish(v.object({ spdx_id: words })),
  licenses: many(v.string()),
  archived: yes,
  fork: yes,
  private: yes,
});

export function repoFrom(forge: Forge, raw: v.InferOutput<typeof repoShape>): RepoRecord {
  const { full_name: name, description, default_branch, language, topics, archived, fork } = raw;
  const url = repoUrl({ forge, name });
  return {
    url,
    name,
    description,
    clone_url: `${url}.git`,
    default_branch,
    language,
    topics,
    archived,
    fork,
    stars: raw.stargazers_count || raw.stars_count,
    license: raw.license?.spdx_id.replace('NOASSERTION', 'other') ?? raw.licenses.join(', '),
    last_activity: raw.pushed_at || raw.updated_at,
    size_kb: raw.size,
    private: raw.private,
  };
}

export function issueFrom(repo: Repo, raw: v.InferOutput<typeof issueShape>): Issue {
  const { number, title, body, created_at, updated_at } = raw;
  return {
    url: itemUrl(repo, 'issue', number),
    repo: repo.name,
    number,
    title,
    body,
    created_at,
    updated_at,
    author: raw.user,
    labels: raw.labels.map(({ name }) => name),
    state: raw.state === 'closed' ? 'closed' : 'open',
  };
}

export function prFrom(repo: Repo, raw: v.InferOutput<typeof prShape>): PullRequest {
  const issue = issueFrom(repo, raw);
  return {
    ...issue,
    url: itemUrl(repo, 'pr', raw.number),
    state: raw.merged || raw.merged_at ? 'merged' : issue.state,
    draft: raw.draft,
    head: raw.head.sha,
    // Once the branch is deleted, Gitea keeps its name only as the label.
    head_branch: raw.head.ref.startsWith('refs/pull/') ? raw.head.label : raw.head.ref,
    base_branch: raw.base.ref,
    fork: raw.head.repo?.id !== raw.base.repo?.id,
  };
}

export function commentFrom({ id, body, user, html_url, created_at }: v.InferOutput<typeof commentShape>): Comment {
  return { id, url: html_url, author: user, body, created_at };
}
