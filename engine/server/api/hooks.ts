import type { Recorded } from '../../triggers/intake.ts';
import { receiveWebhook } from '../../triggers/webhook.ts';
import { mapValues } from '../../values/json.ts';
import type { Exchange, Reply, Route } from '../http/route.ts';
import { shape } from './schemas.ts';

function receive({ service, params, request, query, bytes }: Exchange): Promise<Recorded | Recorded[]> {
  const name = params.name ?? '';
  const headers = mapValues(request.headers, (value) => value?.toString());
  service.refuseIfClosing();
  const kind = Object.values(service.runtime.project.catalog.triggers).find(({ hooks }) => hooks?.includes(name));
  const family = service.families.get(kind?.name ?? '');
  return family
    ? family.receive(name, async () => ({ headers, body: await bytes() }))
    : receiveWebhook(service, name, { headers, query, body: bytes });
}

/** An authentic event that starts nothing is answered 200: forges switch off a hook that keeps failing. */
async function handle(exchange: Exchange): Promise<Reply> {
  const deliveries = [await receive(exchange)].flat();
  const withRun = deliveries.filter(({ run }) => run !== null);
  const { run = null, outcome = 'ignored', reason = null } = withRun[0] ?? deliveries[0] ?? {};
  if (withRun.length === 1 && outcome === 'started') return { status: 202, body: { run } };
  return {
    status: run === null ? 200 : 202,
    body: { run, outcome, reason, runs: withRun.length > 1 ? withRun.map((one) => one.run) : undefined },
  };
}

export const HOOK_ROUTE: Route = {
  method: 'POST',
  path: '/hooks/{name}',
  auth: 'none',
  handle,
  doc: {
    id: 'receiveHook',
    summary:
      "A workflow's webhook, with its secret as a bearer token or in X-Hub-Signature-256; or a forge's, with that forge's signature.",
    body: {},
    replies: { 200: shape('HookAnswer'), 202: { anyOf: [shape('Started'), shape('HookAnswer')] } },
  },
};
