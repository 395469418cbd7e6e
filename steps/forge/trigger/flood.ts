// The last guard against a loop, such as two programs that answer each other's comments from people's accounts.
import * as v from 'valibot';
import type { TriggerContext } from '../../../engine/contract/index.ts';
import { digest } from '../markers.ts';
import type { Sighting } from './event.ts';

const MOST_PER_HOUR = 30;
const HOUR_MS = 3_600_000;
const CURSOR = 'recent';
const recentShape = v.fallback(v.array(v.tuple([v.string(), v.string(), v.number()])), []);

export const FLOODED = `It is past the limit of ${MOST_PER_HOUR} comments and labels an hour from one sender on one issue.`;

/** Counts the event, unless it is one too many. Each sender has a count, so a stranger cannot use up a maintainer's. */
export async function isFlood(
  { type, sender, issue, pr, onPr }: Sighting,
  repo: string,
  key: string,
  { cursors }: TriggerContext,
): Promise<boolean> {
  if (type !== 'comment.created' && type !== 'issue.labeled') return false;
  const [place, id] = [digest(`${repo} ${issue?.number ?? pr?.number ?? onPr} ${sender}`), digest(key)];
  const recent = v.parse(recentShape, cursors.get(CURSOR)).filter(([, , at]) => at > Date.now() - HOUR_MS);
  if (recent.some(([, other]) => other === id)) return false;
  if (recent.filter(([other]) => other === place).length >= MOST_PER_HOUR) return true;
  await cursors.set(CURSOR, [...recent.slice(-2000), [place, id, Date.now()]]);
  return false;
}
