import type { Live, LiveStatus, Visit } from '../../contract/live.ts';
import type { Exchange } from '../../server/http/route.ts';
import { Refusal } from '../../values/errors.ts';
import { member } from '../../values/json.ts';
import { ownViews, remoteViews } from './views.ts';

const VISITS = 50;

async function survey({ service: { runtime } }: Exchange): Promise<(LiveStatus & { live: Live })[]> {
  const views = [...(await ownViews(runtime)), ...(await runtime.context.shared(remoteViews)).views];
  return Promise.all(views.map(async (live) => ({ live, ...(await live.status(runtime.context)) })));
}

/** Processes that share a state folder each report the same visits. */
function visitsOf(all: readonly LiveStatus[], profile: string): Visit[] {
  const lists = all.map(({ visits }) => member(visits, profile) ?? []);
  const distinct = new Map(lists.flat().map((visit) => [visit.at + visit.url, visit]));
  return [...distinct.values()].sort((a, b) => b.at.localeCompare(a.at)).slice(0, VISITS);
}

export async function status(exchange: Exchange): Promise<{ body: LiveStatus }> {
  const all = await survey(exchange);
  const profiles = new Set(all.flatMap((one) => Object.keys(one.visits)));
  const visits = Object.fromEntries([...profiles].map((profile) => [profile, visitsOf(all, profile)]));
  return { body: { pages: all.flatMap(({ pages }) => pages), visits } };
}

export async function watch(exchange: Exchange): Promise<undefined> {
  const { page = '' } = exchange.params;
  const found = (await survey(exchange)).find(({ pages }) =>
    pages.some(({ tabs }) => tabs.some(({ id }) => id === page)),
  );
  if (!found) throw new Refusal('not_found', 'That page is not open.');
  (await import('./viewer.ts')).accept(exchange, found.live, page);
  return undefined;
}
