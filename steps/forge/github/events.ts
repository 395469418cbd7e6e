// Reads the webhooks of GitHub, and Gitea's, which differ in a few names.
import * as v from 'valibot';
import type { Repo } from '../address.ts';
import { read, words } from '../answers.ts';
import type { PullRequest } from '../records.ts';
import type { EventType, Sighting } from '../trigger/event.ts';
import { type HookParser, isDraftTitle, pushSighting } from '../trigger/parser.ts';
import { commentFrom, commentShape, issueFrom, issueShape, login, prFrom, prShape } from './shapes.ts';

const PR_ACTIONS: Readonly<Record<string, EventType>> = {
  opened: 'pr.opened',
  reopened: 'pr.reopened',
  synchronize: 'pr.updated',
  synchronized: 'pr.updated',
  ready_for_review: 'pr.ready',
  closed: 'pr.closed',
};
const ISSUE_ACTIONS: Readonly<Record<string, EventType>> = {
  opened: 'issue.opened',
  labeled: 'issue.labeled',
  label_updated: 'issue.labeled',
};

const envelope = v.object({
  action: words,
  sender: login,
  label: v.nullish(v.object({ name: words })),
  changes: v.nullish(v.object({ title: v.nullish(v.object({ from: words })) })),
});

function prType(
  repo: Repo,
  pr: PullRequest,
  { action, changes }: v.InferOutput<typeof envelope>,
): EventType | undefined {
  if (action === 'closed' && pr.state === 'merged') return 'pr.merged';
  // On Gitea a draft is a title that starts with WIP.
  const wasDraft = repo.forge.type === 'gitea' && action === 'edited' && isDraftTitle(changes?.title?.from ?? '');
  return wasDraft && !pr.draft ? 'pr.ready' : PR_ACTIONS[action];
}

function sightings(name: string, payload: unknown, repo: Repo): Sighting[] {
  if (!['push', 'pull_request', 'issues', 'issue_comment'].includes(name)) return [];
  const outer = read(envelope, payload);
  const { action, sender } = outer;
  if (name === 'push') return pushSighting(payload, sender);
  if (name === 'pull_request') {
    const pr = prFrom(repo, read(v.object({ pull_request: prShape }), payload).pull_request);
    const type = prType(repo, pr, outer);
    return type ? [{ type, sender, pr }] : [];
  }
  const { issue: raw } = read(v.object({ issue: issueShape }), payload);
  const issue = issueFrom(repo, raw);
  if (name === 'issues') {
    const type = ISSUE_ACTIONS[action];
    return type && !raw.pull_request ? [{ type, sender, issue, label: outer.label?.name }] : [];
  }
  if (action !== 'created') return [];
  const comment = commentFrom(read(v.object({ comment: commentShape }), payload).comment);
  return [{ type: 'comment.created', sender, comment, ...(raw.pull_request ? { onPr: raw.number } : { issue }) }];
}

export const parser: HookParser = {
  name: (headers) => headers['x-gitea-event'] ?? headers['x-forgejo-event'] ?? headers['x-github-event'] ?? '',
  repository(payload) {
    const { repository } = read(
      v.object({ repository: v.nullish(v.object({ full_name: words, html_url: words })) }),
      payload,
    );
    return { name: repository?.full_name ?? '', url: repository?.html_url ?? '' };
  },
  sightings,
};
