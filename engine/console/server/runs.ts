import { readFile, stat } from 'node:fs/promises';
import { sha256 } from '../../contract/hash.ts';
import { receiptOf } from '../../receipt/receipt.ts';
import { COMMIT_LAG_MS } from '../../run/durable/follower.ts';
import { questionsOf } from '../../run/durable/steering.ts';
import { isShown } from '../../run/durable/view.ts';
import type { Entry } from '../../run/journal.ts';
import { wholeParameter } from '../../server/api/paging.ts';
import { runOf } from '../../server/api/runs.ts';
import { runHeading } from '../../server/api/views.ts';
import type { Exchange, Reply } from '../../server/http/route.ts';
import { Refusal } from '../../values/errors.ts';
import { graphOf } from './graph.ts';

const STEPS_AT_ONCE = 5000;

export function approvals({ service: { store } }: Exchange) {
  // A run whose other branches are at work can have a question open too.
  const runs = store.runs.selectLive(
    "ended_at IS NULL AND status IN ('waiting', 'running') ORDER BY paused_at IS NULL, +seq DESC LIMIT 100",
  );
  const all = runs.map((run) => ({ run: runHeading(run), questions: questionsOf(store, run) }));
  return { body: all.filter(({ questions }) => questions.length > 0) };
}

export function workflowGraph({ service, params }: Exchange): Reply {
  const { plan } = service.registry.get(params.name ?? '');
  return { body: plan ? graphOf(plan.plan) : { steps: [], finally: [] } };
}

export function runGraph(exchange: Exchange): Reply {
  return { body: graphOf(exchange.service.store.plan(runOf(exchange).plan)) };
}

function span({ seq, path, action = '', name, status, startedAt, endedAt, tokens }: Entry & { seq: number }) {
  return { seq, path, action, name, status, start: startedAt, end: endedAt, tokens };
}

export function timeline(exchange: Exchange) {
  const entries = exchange.service.store.entries(runOf(exchange));
  const since = Date.now() - COMMIT_LAG_MS;
  const after = exchange.query.get('after') ?? '';
  const page = entries.changedSteps(wholeParameter(exchange, 'since') ?? 0, after, STEPS_AT_ONCE);
  const next = page[STEPS_AT_ONCE - 1]?.path ?? null;
  return { body: { steps: page.filter(isShown).map(span), total: entries.countSteps(), since, next } };
}

/** The hash is checked, so that whatever has taken the file's place since is never served. */
export async function artifact(exchange: Exchange): Promise<Reply> {
  const { service, query } = exchange;
  const entry = service.store.entries(runOf(exchange)).get(query.get('step') ?? '');
  const file = entry?.artifacts?.find((one) => one.sha256 === query.get('sha256'));
  if (!file) throw new Refusal('not_found', 'That step made no such file.');
  const found = await stat(file.path).catch(() => undefined);
  const bytes = found?.isFile() && found.size === file.bytes ? await readFile(file.path) : undefined;
  if (!bytes || sha256(bytes) !== file.sha256)
    throw new Refusal('not_found', `The file has ${found ? 'changed' : 'been deleted'} since the step made it.`);
  return { body: bytes, type: 'application/octet-stream' };
}

export function receipt(exchange: Exchange): Reply {
  return { body: receiptOf(exchange.service.store, runOf(exchange)) };
}
