// A label's events are named from the issue's history, which a webhook and a poll both see alike.
import type { ProjectContext } from '../../../engine/contract/index.ts';
import type { LabelEvent } from '../client.ts';
import { sameName } from '../forges.ts';
import { labelOf, ownNote } from '../own.ts';
import type { Issue } from '../records.ts';
import type { Sighting } from './event.ts';

/** A label that its author adds this soon came with the issue, which is one act however many events tell of it. */
const WITH_OPENING_MS = 2000;

/** The labels are part of it, so that one added right after an opening that ignored the issue still counts. */
export const openingKey = ({ url, labels }: Issue): string =>
  `issue.opened ${url} ${JSON.stringify(labels.toSorted())}`;

const isSoon = (issue: Issue, at: string): boolean => Date.parse(at) - Date.parse(issue.created_at) <= WITH_OPENING_MS;

function cameWithIssue(issue: Issue, event: LabelEvent, history: readonly LabelEvent[]): boolean {
  const isFirst = history.find(({ label }) => label === event.label) === event;
  return isFirst && isSoon(issue, event.at) && sameName(event.actor, issue.author);
}

/** The issue with the labels that it was opened with. */
export function asOpened(issue: Issue, history: readonly LabelEvent[]): Issue {
  const labels = history
    .filter((event) => event.added && cameWithIssue(issue, event, history))
    .map(({ label }) => label);
  return { ...issue, labels };
}

export function labelKey(
  issue: Issue,
  event: LabelEvent | undefined,
  history: readonly LabelEvent[],
  label: string,
): string {
  if (event)
    return cameWithIssue(issue, event, history)
      ? openingKey(asOpened(issue, history))
      : `issue.labeled ${issue.url} ${event.id}`;
  // The history could not be read, or does not have this event yet.
  return isSoon(issue, issue.updated_at)
    ? openingKey(issue)
    : `issue.labeled ${issue.url} ${label} ${issue.updated_at}`;
}

/** The additions that a webhook tells of. Gitea's says only that the labels changed, and when. */
export function additionsIn({ label, sender }: Sighting, issue: Issue, history: readonly LabelEvent[]): LabelEvent[] {
  const until = Date.parse(issue.updated_at) + (label ? WITH_OPENING_MS : 0);
  const upTo = history.filter(({ at }) => !(Date.parse(at) > until));
  const last = (name: string) => upTo.findLast((event) => event.label === name && event.added);
  const isNow = ({ at, actor }: LabelEvent): boolean =>
    sameName(actor, sender) && !(Date.parse(at) < Date.parse(issue.updated_at) - WITH_OPENING_MS);
  return (label ? [label] : issue.labels).flatMap((name) => last(name) ?? []).filter(isNow);
}

/** forge.label notes the last event before its write, so the first addition after that one is its own. */
export async function isOwnLabel(
  issue: Issue,
  label: string,
  event: LabelEvent | undefined,
  history: readonly LabelEvent[],
  context: ProjectContext,
): Promise<boolean> {
  const before = await ownNote(labelOf(issue.url, label), context);
  return (
    before !== undefined && event === history.find((one) => one.id > Number(before) && one.label === label && one.added)
  );
}
