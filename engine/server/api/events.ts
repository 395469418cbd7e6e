import { Follower } from '../../run/durable/follower.ts';
import { isShown, viewOf } from '../../run/durable/view.ts';
import { pause } from '../../system/timer.ts';
import { openEventStream } from '../http/event-stream.ts';
import type { Exchange, Route } from '../http/route.ts';
import { runOf } from './runs.ts';
import { lineView, runHeading } from './views.ts';

const POLL_MS = 100;

function streamAll(exchange: Exchange): undefined {
  const { feed, intake, registry } = exchange.service;
  const stream = openEventStream(exchange);
  const onDelivery = (delivery: unknown): void => stream.send('delivery', delivery);
  const onReload = (): void => stream.send('reload', {});
  const unsubscribe = feed.subscribe((run) => stream.send('run', runHeading(run)));
  intake.listeners.add(onDelivery);
  registry.listeners.add(onReload);
  stream.onClose(() => {
    unsubscribe();
    intake.listeners.delete(onDelivery);
    registry.listeners.delete(onReload);
  });
}

/** It reads the store, so it follows a run in any process, and a slow reader holds nothing in memory. */
async function streamRun(exchange: Exchange): Promise<undefined> {
  const { store } = exchange.service;
  const first = runOf(exchange);
  const follower = new Follower(store, first);
  const stream = openEventStream(exchange);
  let [status, version] = ['', -1];
  for (; !stream.isClosed; await pause(POLL_MS)) {
    const current = store.db.foreignVersion() + store.db.serial;
    if (stream.isBehind || current === version) continue;
    const run = store.runs.require(first.id);
    const [entries, lines] = [follower.entries(), follower.lines()];
    await store.db.committed();
    for (const entry of entries.filter(isShown)) stream.send('step', { ...viewOf(entry), args: undefined });
    for (const line of lines) stream.send('log', lineView(line));
    if (lines.length > 0) continue;
    if (run.status !== status) stream.send('run', runHeading(run));
    if (run.ended_at !== null) stream.end();
    [status, version] = [run.status, current];
  }
  return undefined;
}

const replies = { 200: 'text/event-stream' };

export const EVENT_ROUTES: readonly Route[] = [
  {
    method: 'GET',
    path: '/api/events',
    auth: 'token',
    handle: streamAll,
    doc: {
      id: 'streamEvents',
      summary: 'Server-sent events from now on: run (a RunHeading), delivery and reload.',
      replies,
    },
  },
  {
    method: 'GET',
    path: '/api/runs/{id}/events',
    auth: 'token',
    handle: streamRun,
    doc: {
      id: 'streamRun',
      summary: 'Server-sent events of one run, from its start to its end: step, log and run.',
      replies,
    },
  },
];
