// Makes the same occurrence of a thing that happened, whether a webhook or a poll saw it.
import { messageOf, type Occurrence, type Schema, type TriggerContext } from '../../../engine/contract/index.ts';
import { itemUrl, type Repo, repoUrl } from '../address.ts';
import type { LabelEvent } from '../client.ts';
import type { Connection } from '../connect.ts';
import { ForgeError } from '../errors.ts';
import { sameName } from '../forges.ts';
import { isMarked } from '../markers.ts';
import { ownNote, pushOf } from '../own.ts';
import { canWrite } from '../tracker.ts';
import { eventSchema, type ForgeEvent, type Sighting } from './event.ts';
import { isOwnLabel, labelKey, openingKey } from './labels.ts';

export interface Source {
  repo: Repo;
  via: Occurrence['via'];
  context: TriggerContext;
  /** Asks the forge. For a webhook, which comes only once, a failure gives undefined. */
  ask<T>(question: (connection: Connection) => Promise<T>): Promise<T | undefined>;
}

/** A sighting with what the issue's history says about it. */
export type Traced = Sighting & { history?: LabelEvent[]; addition?: LabelEvent };

const BOT = /\[bot\]$|^(project|group)_\d+_bot|^(gitea|forgejo)-actions$|^Copilot$/;

function blank(schema: Schema): unknown {
  const { properties } = schema;
  return properties
    ? Object.fromEntries(Object.entries(properties).map(([name, field]) => [name, blank(field)]))
    : structuredClone(schema.default);
}

function keyOf(repo: Repo, { type, pr, issue, label = '', comment, push, history = [], addition }: Traced): string {
  const key = (): string => {
    if (comment) return `${type} ${repoUrl(repo)} ${comment.id}`;
    if (issue) return type === 'issue.opened' ? openingKey(issue) : labelKey(issue, addition, history, label);
    if (pr) return `${type} ${pr.url} ${type === 'pr.opened' || type === 'pr.merged' ? '' : pr.head}`;
    return `${type} ${repoUrl(repo)} ${push?.branch} ${push?.commit}`;
  };
  return key().toLowerCase();
}

/** The token may be a person's, so coming from our account is not enough: it must also bear our mark. */
async function isOwn(sighting: Traced, { ask, context }: Source): Promise<boolean> {
  const { type, sender, pr, issue, label, comment, push, history = [], addition } = sighting;
  const pushed = push ?? (type === 'pr.updated' && pr ? { branch: pr.head_branch, commit: pr.head } : undefined);
  if (pushed) return (await ownNote(pushOf(pushed.branch, pushed.commit), context)) !== undefined;
  const hasMark =
    issue && label
      ? await isOwnLabel(issue, label, addition, history, context)
      : isMarked(comment?.body ?? (type === 'pr.opened' ? pr?.body : '') ?? '');
  // If the forge cannot say who we are, a missed event is the lesser harm beside a loop.
  return hasMark && sameName((await ask(({ me }) => me())) ?? sender, sender);
}

async function mayWrite({ type, sender }: Sighting, { ask, context, repo }: Source): Promise<boolean> {
  if (type === 'push') return true;
  const permission = await ask(async ({ client, isLoggedIn }) => {
    if (!sender || !isLoggedIn) return 'none';
    return client.permission(sender).catch((error: unknown) => {
      if (!(error instanceof ForgeError && error.failure.permanent)) throw error;
      context.report(repoUrl(repo), { ok: false, message: `${sender} counts as unable to write. ${messageOf(error)}` });
      return 'none' as const;
    });
  });
  return canWrite(permission ?? 'none');
}

/** Undefined for what we did ourselves. */
export async function occurrenceOf(sighting: Traced, source: Source): Promise<Occurrence | undefined> {
  if (await isOwn(sighting, source)) return undefined;
  const { repo, via, ask } = source;
  const { type, sender, issue, label, comment, push, onPr } = sighting;
  const empty = blank(eventSchema) as ForgeEvent;
  const [can_write, fetched] = await Promise.all([
    mayWrite(sighting, source),
    onPr ? ask(({ client }) => client.pr(onPr)) : undefined,
  ]);
  const pr =
    sighting.pr ??
    fetched ??
    (onPr ? { ...empty.pr, repo: repo.name, number: onPr, url: itemUrl(repo, 'pr', onPr) } : empty.pr);
  const event: ForgeEvent = {
    type,
    forge: repo.forge.type,
    repo: repo.name,
    repo_url: repoUrl(repo),
    pr,
    sender: { login: sender, can_write, bot: BOT.test(sender) },
    issue: issue ?? empty.issue,
    label: label ?? '',
    edited: sighting.edited ?? false,
    comment: comment ?? empty.comment,
    push: push ?? empty.push,
  };
  const title = `${type} ${repo.name}${push ? ` ${push.branch}` : `#${issue?.number ?? pr.number}`}`;
  return { event, key: keyOf(repo, sighting), title, via };
}
