// Reads the webhooks of GitLab.
import * as v from 'valibot';
import type { Repo } from '../address.ts';
import { count, read, time, words, yes } from '../answers.ts';
import type { PullRequest } from '../records.ts';
import type { EventType, Sighting } from '../trigger/event.ts';
import { type HookParser, isDraftTitle, pushSighting } from '../trigger/parser.ts';
import { commentFrom, issueFrom, issueShape, labels, prFrom, prShape } from './shapes.ts';

const PR_ACTIONS: Readonly<Record<string, EventType>> = {
  open: 'pr.opened',
  reopen: 'pr.reopened',
  merge: 'pr.merged',
  close: 'pr.closed',
};

const envelope = v.object({
  user: v.nullish(v.object({ id: count, username: words }), {}),
  user_username: words,
  labels,
  object_attributes: v.nullish(v.object({ action: words, oldrev: words }), {}),
  changes: v.nullish(
    v.object({
      title: v.nullish(v.object({ previous: words })),
      draft: v.nullish(v.object({ previous: yes })),
      labels: v.nullish(v.object({ previous: labels, current: labels })),
    }),
    {},
  ),
});
type Envelope = v.InferOutput<typeof envelope>;

const noteHook = v.object({
  object_attributes: v.object({ id: v.number(), note: words, system: yes, created_at: time }),
  issue: v.nullish(issueShape),
  merge_request: v.nullish(prShape),
});

/** A hook gives the author only as an id, so the login is known only when the author is the sender. */
function completed<T extends v.InferOutput<typeof issueShape>>(raw: T, { user, labels }: Envelope): T {
  return {
    ...raw,
    author: raw.author_id === user.id ? user.username : '',
    labels: raw.labels.length > 0 ? raw.labels : labels,
  };
}

/** `update` is also sent for a new title, reviewer or label. Only `oldrev` means new code. */
function prTypes(pr: PullRequest, { object_attributes: { action, oldrev }, changes }: Envelope): EventType[] {
  if (action !== 'update') return [PR_ACTIONS[action] ?? []].flat();
  const wasDraft = changes.draft?.previous ?? isDraftTitle(changes.title?.previous ?? '');
  return [
    ...(oldrev ? ['pr.updated' as const] : []),
    ...(wasDraft && !pr.draft && !isDraftTitle(pr.title) ? ['pr.ready' as const] : []),
  ];
}

function onIssue(payload: unknown, repo: Repo, outer: Envelope): Sighting[] {
  const issue = issueFrom(
    repo,
    completed(read(v.object({ object_attributes: issueShape }), payload).object_attributes, outer),
  );
  const sender = outer.user.username;
  const isNew = outer.object_attributes.action === 'open';
  const { previous = [], current = [] } = outer.changes.labels ?? {};
  // The other forges send an event for each label that an issue is opened with, too.
  const added = isNew ? issue.labels : current.filter((label) => !previous.includes(label));
  const labelled = added.map((label): Sighting => ({ type: 'issue.labeled', sender, issue, label }));
  return isNew ? [{ type: 'issue.opened', sender, issue }, ...labelled] : labelled;
}

function onNote(payload: unknown, repo: Repo, outer: Envelope): Sighting[] {
  const { object_attributes: note, issue, merge_request: pr } = read(noteHook, payload);
  const item = pr ?? issue;
  if (!item || note.system || outer.object_attributes.action === 'update') return [];
  const sender = outer.user.username;
  const comment = commentFrom(repo, pr ? 'pr' : 'issue', item.iid, { ...note, body: note.note, author: sender });
  const on = pr ? { pr: prFrom(repo, completed(pr, outer)) } : { issue: issueFrom(repo, completed(item, outer)) };
  return [{ type: 'comment.created', sender, comment, ...on }];
}

function sightings(name: string, payload: unknown, repo: Repo): Sighting[] {
  if (!['push', 'issue', 'note', 'merge_request'].includes(name)) return [];
  const outer = read(envelope, payload);
  if (name === 'push') return pushSighting(payload, outer.user_username);
  if (name === 'issue') return onIssue(payload, repo, outer);
  if (name === 'note') return onNote(payload, repo, outer);
  const pr = prFrom(repo, completed(read(v.object({ object_attributes: prShape }), payload).object_attributes, outer));
  return prTypes(pr, outer).map((type) => ({ type, sender: outer.user.username, pr }));
}

export const parser: HookParser = {
  name: (_headers, payload) => read(v.object({ object_kind: words }), payload).object_kind,
  repository(payload) {
    const { project } = read(
      v.object({ project: v.nullish(v.object({ path_with_namespace: words, web_url: words })) }),
      payload,
    );
    return { name: project?.path_with_namespace ?? '', url: project?.web_url ?? '' };
  },
  sightings,
};
