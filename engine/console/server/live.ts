import type { Live, LiveStatus } from '../../contract/live.ts';
import { loadFamily } from '../../project/catalog.ts';
import type { Exchange } from '../../server/http/route.ts';
import { Refusal } from '../../values/errors.ts';

async function survey({ service: { runtime } }: Exchange): Promise<(LiveStatus & { live: Live })[]> {
  const names = Object.entries(runtime.project.catalog.families).flatMap(([name, { live }]) => (live ? [name] : []));
  const views = (await Promise.all(names.map(loadFamily))).flatMap(({ live }) => live ?? []);
  return Promise.all(views.map(async (live) => ({ live, ...(await live.status(runtime.context)) })));
}

export async function status(exchange: Exchange): Promise<{ body: LiveStatus }> {
  const all = await survey(exchange);
  const visits = Object.fromEntries(all.flatMap((one) => Object.entries(one.visits)));
  return { body: { pages: all.flatMap(({ pages }) => pages), visits } };
}

export async function watch(exchange: Exchange): Promise<undefined> {
  const { page = '' } = exchange.params;
  if (!('upgrade' in exchange.request && exchange.request.upgrade))
    throw new Refusal('invalid', 'This path takes a WebSocket.');
  const found = (await survey(exchange)).find(({ pages }) =>
    pages.some(({ tabs }) => tabs.some(({ id }) => id === page)),
  );
  if (!found) throw new Refusal('not_found', 'That page is not open in this process.');
  (await import('./socket.ts')).accept(exchange, found.live, page);
  return undefined;
}
