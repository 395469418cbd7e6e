// One look at a repository: what has happened in it since the last.
import * as v from 'valibot';
import type { Kind } from '../address.ts';
import type { Client } from '../client.ts';
import { hasStatus, unless } from '../errors.ts';
import { all, take } from '../lists.ts';
import type { Issue, PullRequest } from '../records.ts';
import type { EventType } from './event.ts';
import { asOpened } from './labels.ts';
import type { Traced } from './occurrence.ts';
import { KEPT_TEXTS, Texts, textsShape } from './texts.ts';

export const positionShape = v.object({
  /** The next look goes back to this time. */
  since: v.string(),
  /** The types that were looked for. One that is new to the list has a backlog of its own. */
  types: v.array(v.string()),
  /** What was seen after `since`, to the time at which it happened. */
  seen: v.record(v.string(), v.string()),
  /** The open and the lately changed pull requests, by number. */
  prs: v.record(v.string(), v.object({ head: v.string(), draft: v.boolean(), state: v.string() })),
  branches: v.record(v.string(), v.string()),
  texts: textsShape,
});

export type Position = v.InferOutput<typeof positionShape>;

/** Each look overlaps the last, since lists lag behind and the forge's clock is not ours. */
const OVERLAP_MS = 10 * 60_000;
const GONE = [404, 410];

interface Look {
  client: Client;
  last: Position;
  next: Position;
  sightings: Traced[];
}

/** True once for each thing that happened in the time that this look covers. */
function isNews({ last, next }: Look, id: string, at: string): boolean {
  if (at < last.since) return false;
  if (at >= next.since) next.seen[id] = at;
  return last.seen[id] === undefined;
}

/** One that was deleted after the list was made must not pass for a refusal of the whole list. */
function unlessDeleted({ client }: Look, kind: Kind, number: number, looking: Promise<void>): Promise<void> {
  return looking.catch(async (error: unknown) => {
    if (!hasStatus(error, ...GONE) || (await unless<unknown>(GONE, client[kind](number)))) throw error;
  });
}

async function lookAtComments(
  look: Look,
  kind: Kind,
  on: { issue: Issue } | { pr: PullRequest },
  number: number,
): Promise<void> {
  if (!look.next.types.includes('comment.created')) return;
  for (const comment of await look.client.comments(kind, number)) {
    if (isNews(look, `comment ${comment.id}`, comment.created_at))
      look.sightings.push({ type: 'comment.created', sender: comment.author, comment, ...on });
  }
}

function changesOf(pr: PullRequest, known: Position['prs'][string] | undefined, isNew: boolean): EventType[] {
  const ending: EventType[] = pr.state === 'open' ? [] : [`pr.${pr.state}`];
  if (isNew) return ['pr.opened', ...ending];
  // Every open one is known, so an old one that is not was closed.
  if (known?.state !== 'open') return pr.state === 'open' ? ['pr.reopened'] : [];
  if (pr.state !== 'open') return ending;
  return [
    ...(known.head === pr.head ? [] : ['pr.updated' as const]),
    ...(known.draft && !pr.draft ? ['pr.ready' as const] : []),
  ];
}

async function lookAtPrs(look: Look): Promise<void> {
  const { client, last, next } = look;
  // A push does not always change the time of a pull request, so all the open ones are compared.
  const [open, recent] = await Promise.all([
    all(client.prs({ state: 'open' })),
    all(client.prs({ state: 'closed', since: last.since })),
  ]);
  const prs = new Map([...open, ...recent].map((pr) => [pr.number, pr]));
  for (const [number, { state }] of Object.entries(last.prs)) {
    // It may have slipped between two pages, or have been deleted.
    const missed =
      state === 'open' && !prs.has(Number(number)) ? await unless([404], client.pr(Number(number))) : undefined;
    if (missed) prs.set(missed.number, missed);
  }
  for (const pr of [...prs.values()].reverse()) {
    const { number, head, draft, state, author } = pr;
    next.prs[number] = { head, draft, state };
    const types = changesOf(pr, last.prs[number], isNews(look, `pr ${number}`, pr.created_at));
    look.sightings.push(...types.map((type) => ({ type, sender: author, pr })));
    if (pr.updated_at >= last.since)
      await unlessDeleted(look, 'pr', number, lookAtComments(look, 'pr', { pr }, number));
  }
}

async function lookAtIssue(look: Look, issue: Issue, texts: Texts): Promise<void> {
  const { client, next, sightings } = look;
  const isNew = isNews(look, `issue ${issue.number}`, issue.created_at);
  texts.note(issue);
  const history =
    issue.labels.length > 0 && (isNew || next.types.includes('issue.labeled'))
      ? await client.labelEvents(issue.number)
      : [];
  if (isNew) sightings.push({ type: 'issue.opened', sender: issue.author, issue: asOpened(issue, history) });
  for (const addition of history.filter(({ added }) => added)) {
    const { id, at, label, actor } = addition;
    const isOn = issue.labels.includes(label);
    // It was added after the list was read. Noting it as seen now would lose it, so it waits for the next look.
    if (!isOn && history.findLast((event) => event.label === label) === addition) continue;
    const edited = texts.mayBeNewer(issue, addition);
    if (isNews(look, `label ${id}`, at) && isOn)
      sightings.push({ type: 'issue.labeled', sender: actor, issue, label, edited, history, addition });
  }
  await lookAtComments(look, 'issue', { issue }, issue.number);
}

async function lookAtIssues(look: Look): Promise<void> {
  const { client, last, next } = look;
  const texts = new Texts(last.texts);
  // Without this, an old issue that gets a label and then a comment would look as if it had been edited.
  if (next.types.includes('issue.labeled') && !last.types.includes('issue.labeled')) {
    const [open] = await take(client.issues({ state: 'open' }), KEPT_TEXTS);
    for (const issue of open.reverse()) texts.note(issue);
  }
  for (const issue of (await all(client.issues({ state: 'all', since: last.since }))).reverse())
    await unlessDeleted(look, 'issue', issue.number, lookAtIssue(look, issue, texts));
  next.texts = texts.noted;
}

async function lookAtBranches({ client, last, next, sightings }: Look): Promise<void> {
  for await (const { name: branch, commit } of client.branches()) {
    next.branches[`refs/${branch}`] = commit;
    if (last.branches[`refs/${branch}`] !== commit)
      sightings.push({ type: 'push', sender: '', push: { branch, commit } });
  }
}

const AREAS = [
  { needs: /^(pr|comment)\./, gives: /^pr\./, lookAt: lookAtPrs },
  { needs: /^(issue|comment)\./, gives: /^issue\./, lookAt: lookAtIssues },
  { needs: /^push/, gives: /^push/, lookAt: lookAtBranches },
];

/** The first look for a type of event only takes note of how things stand. `refusals` tell what could not be read. */
export async function survey(
  client: Client,
  types: string[],
  position: Position | undefined,
): Promise<{ sightings: Traced[]; next: Position; refusals: string[] }> {
  const overlap = new Date(Date.now() - OVERLAP_MS).toISOString();
  const last = position ?? { since: overlap, types: [], seen: {}, prs: {}, branches: {}, texts: [] };
  const since = new Date(Math.max(Date.parse(overlap), Date.parse(last.since))).toISOString();
  const seen = Object.fromEntries(Object.entries(last.seen).filter(([, at]) => at >= since));
  const next: Position = { since, types, seen, prs: {}, branches: {}, texts: last.texts };
  const look: Look = { client, last, next, sightings: [] };
  const refusals: string[] = [];
  for (const { gives, lookAt } of AREAS.filter(({ needs }) => types.some((type) => needs.test(type)))) {
    await lookAt(look).catch(async (error: unknown) => {
      if (!hasStatus(error, 403, ...GONE)) throw error;
      // Issues may be turned off, which must not stop the reviews. This fails if the whole repository is out of reach.
      await client.repo();
      next.types = next.types.filter((type) => !gives.test(type));
      refusals.push(error.message);
    });
  }
  const sightings = look.sightings.filter(({ type }) => next.types.includes(type) && last.types.includes(type));
  return { sightings, next, refusals };
}
