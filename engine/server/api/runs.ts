import { integer, text } from '../../contract/schema.ts';
import { answerRun, cancelRun, resumeRun } from '../../run/durable/steering.ts';
import { isShown, viewOf } from '../../run/durable/view.ts';
import { type RunRow, STATUSES } from '../../store/runs.ts';
import { DURATION_EXAMPLES, parseDuration, timerMs } from '../../values/duration.ts';
import { Refusal } from '../../values/errors.ts';
import { suggest } from '../../values/suggest.ts';
import { jsonBody } from '../http/body.ts';
import type { Exchange, Reply, Route } from '../http/route.ts';
import { paged, wholeParameter } from './paging.ts';
import { BODIES, listOf, QUERY, shape } from './schemas.ts';
import { lineView, runDetail, runHeading } from './views.ts';

export const runOf = ({ service, params }: Exchange): RunRow => service.store.runs.require(params.id ?? '');

/** How long `?wait` asks to wait. */
function patienceOf({ query }: Exchange): number {
  const given = query.get('wait') ?? 'false';
  const ms = /^(|true|1)$/.test(given) ? Infinity : /^(false|0)$/.test(given) ? 0 : parseDuration(given);
  if (ms === undefined)
    throw new Refusal('invalid', `"wait" takes no value, or a duration such as ${DURATION_EXAMPLES}.`);
  return ms;
}

/** Answers 202 with the run's id or, if it comes to rest within `ms`, 200 with its result. */
async function answer({ service, response }: Exchange, id: string, ms: number): Promise<Reply> {
  const accepted = { status: 202, body: { run: id }, headers: { location: `/api/runs/${id}` } };
  const { feed, store, engine } = service;
  // A dedupe key outlives the run that it names.
  if (ms === 0 || !(engine.executions.has(id) || store.runs.get(id))) return accepted;
  const rested = new Promise<RunRow | undefined>((resolve) => {
    const timer = ms === Infinity ? undefined : setTimeout(resolve, timerMs(ms), undefined);
    const leave = feed.onRest(id, resolve);
    response.once('close', () => {
      clearTimeout(timer);
      leave();
      resolve(undefined);
    });
  });
  // If the transaction that stored the run is lost, there is no run to wait for.
  await store.db.committed();
  const run = await rested;
  return run ? { body: store.summary(run) } : accepted;
}

const ANSWERS = { 200: shape('Result'), 202: shape('Started') };

function steering<Name extends keyof typeof BODIES>(
  name: Name,
  summary: string,
  act: (exchange: Exchange, id: string) => Promise<RunRow>,
): Route {
  return {
    method: 'POST',
    path: `/api/runs/{id}/${name}`,
    auth: 'token',
    doc: { id: `${name}Run`, summary, query: { wait: QUERY.wait }, body: BODIES[name], replies: ANSWERS },
    async handle(exchange) {
      const ms = patienceOf(exchange);
      return answer(exchange, (await act(exchange, runOf(exchange).id)).id, ms);
    },
  };
}

const before = integer('Where the page starts; take it from the Link header.');

export const RUN_ROUTES: readonly Route[] = [
  {
    method: 'POST',
    path: '/api/workflows/{name}/runs',
    auth: 'token',
    doc: {
      id: 'startRun',
      summary: 'Start a run. An Idempotency-Key header dedupes.',
      query: { wait: QUERY.wait },
      body: BODIES.start,
      replies: ANSWERS,
    },
    async handle(exchange) {
      const { service, params, request } = exchange;
      const ms = patienceOf(exchange);
      const { inputs } = await jsonBody(exchange, BODIES.start);
      return answer(
        exchange,
        await service.start(params.name ?? '', inputs, 'api', request.headers['idempotency-key']?.toString()),
        ms,
      );
    },
  },
  {
    method: 'GET',
    path: '/api/runs',
    auth: 'token',
    doc: {
      id: 'listRuns',
      summary: 'List runs, newest first.',
      query: { workflow: QUERY.workflow, status: { enum: STATUSES }, limit: QUERY.limit, before },
      replies: { 200: listOf('RunHeading') },
    },
    handle(exchange) {
      const { query, service } = exchange;
      const given = query.get('status');
      const status = STATUSES.find((one) => one === given);
      if (given && !status) throw new Refusal('invalid', `"${given}" is no status.${suggest(given, STATUSES)}`);
      const filter = {
        workflow: query.get('workflow') ?? undefined,
        status,
        before: wholeParameter(exchange, 'before'),
      };
      return paged(
        exchange,
        'before',
        (limit) => service.store.runs.list({ ...filter, limit }),
        ({ seq }) => seq,
        runHeading,
      );
    },
  },
  {
    method: 'GET',
    path: '/api/runs/{id}',
    auth: 'token',
    doc: {
      id: 'getRun',
      summary: 'One run, with its inputs, outputs and open questions.',
      replies: { 200: shape('Run') },
    },
    handle: (exchange) => ({ body: runDetail(exchange.service.store, runOf(exchange)) }),
  },
  {
    method: 'GET',
    path: '/api/runs/{id}/steps',
    auth: 'token',
    doc: {
      id: 'listSteps',
      summary: "A run's steps, in the order in which they started.",
      replies: { 200: listOf('Step') },
      query: { path: text('Only this step, with its output.'), limit: QUERY.limit, after: before },
    },
    handle(exchange) {
      const entries = exchange.service.store.entries(runOf(exchange));
      const path = exchange.query.get('path');
      if (path !== null) return { body: [entries.get(path) ?? []].flat().filter(isShown).map(viewOf) };
      return paged(
        exchange,
        'after',
        (limit) => entries.steps(wholeParameter(exchange, 'after') ?? 0, limit),
        ({ seq }) => seq,
        viewOf,
      );
    },
  },
  {
    method: 'GET',
    path: '/api/runs/{id}/logs',
    auth: 'token',
    doc: {
      id: 'listLogLines',
      summary: "A run's log.",
      query: { step: text('Only the lines of this step and those inside it.'), limit: QUERY.limit, after: before },
      replies: { 200: listOf('LogLine') },
    },
    handle(exchange) {
      const entries = exchange.service.store.entries(runOf(exchange));
      const read = (limit: number) =>
        entries.lines(wholeParameter(exchange, 'after') ?? 0, limit, exchange.query.get('step') ?? '');
      return paged(exchange, 'after', read, ({ seq }) => seq, lineView);
    },
  },
  steering('cancel', 'End a run and its processes, and run its finally.', async (exchange, id) =>
    cancelRun(exchange.service.engine, id, (await jsonBody(exchange, BODIES.cancel)).by),
  ),
  steering('resume', 'Go on from the first unfinished step.', async (exchange, id) =>
    resumeRun(exchange.service.engine, id, await jsonBody(exchange, BODIES.resume)),
  ),
  steering('approve', 'Say yes to a waiting run.', async (exchange, id) =>
    answerRun(exchange.service.engine, id, { ...(await jsonBody(exchange, BODIES.approve)), decision: 'approved' }),
  ),
  steering('reject', 'Say no to a waiting run.', async (exchange, id) =>
    answerRun(exchange.service.engine, id, { ...(await jsonBody(exchange, BODIES.reject)), decision: 'rejected' }),
  ),
];
