import type { HookRequest } from '../contract/family.ts';
import { hasHubSignature, sameSecret } from '../contract/signatures.ts';
import { bearerOf } from '../server/http/guard.ts';
import type { Armed } from '../server/registry.ts';
import type { Service } from '../server/service.ts';
import { Refusal } from '../values/errors.ts';
import { isObject, mapValues } from '../values/json.ts';
import type { Recorded, Verdict } from './intake.ts';
import { parseBody } from './parse-body.ts';

const AUTH_HEADER = /auth(?!or(?!iz))|cookie|token|secret|signature|password|api-?key/;

export interface WebhookRequest extends Pick<HookRequest, 'headers'> {
  query: URLSearchParams;
  /** Reads the body. A request with no credential at all is turned away without that. */
  body(): Promise<Uint8Array>;
}

export function secretNameOf({ trigger }: Armed): string {
  return isObject(trigger.value) ? String(trigger.value.secret) : '';
}

async function authenticate(
  { runtime }: Service,
  all: readonly Armed[],
  request: WebhookRequest,
): Promise<{ armed: Armed[]; bytes: Uint8Array }> {
  const secrets = await Promise.all(all.map((armed) => runtime.secrets.get(secretNameOf(armed))));
  if (!secrets.some(Boolean))
    throw new Refusal('unauthorized', 'This webhook is off until its secret is set on the server.');
  const bearer = bearerOf(request);
  const signature = request.headers['x-hub-signature-256'];
  const refusal = new Refusal(
    'unauthorized',
    'Give the secret as a bearer token, or sign the body with it in X-Hub-Signature-256.',
  );
  if (signature === undefined && !secrets.some((secret) => sameSecret(bearer, secret ?? ''))) throw refusal;
  const bytes = await request.body();
  const armed = all.filter(
    (_, at) =>
      sameSecret(bearer, secrets[at] ?? '') ||
      (signature !== undefined && hasHubSignature(signature, secrets[at] ?? '', bytes)),
  );
  if (armed.length === 0) throw refusal;
  return { armed, bytes };
}

/** Handles `POST /hooks/WORKFLOW`. Of several webhook triggers, the first whose secret and filter pass starts the run. */
export async function receiveWebhook(service: Service, workflow: string, request: WebhookRequest): Promise<Recorded> {
  const { registry, intake } = service;
  const title = `POST /hooks/${workflow}`;
  const verdicts: Verdict[] = [];
  try {
    const all = registry.armed('webhook', workflow);
    const known = registry.workflows.get(workflow);
    if (known && !known.plan)
      throw new Refusal('unavailable', 'This workflow has mistakes. Run "tidegate check" on the server.');
    if (all.length === 0) throw new Refusal('not_found', 'No enabled workflow of this name has a webhook trigger.');
    const { armed, bytes } = await authenticate(service, all, request);
    const headers = Object.fromEntries(Object.entries(request.headers).filter(([name]) => !AUTH_HEADER.test(name)));
    const event = {
      body: parseBody(bytes, request.headers['content-type']),
      headers,
      query: mapValues(Object.fromEntries(request.query), (_, name) => request.query.getAll(name).join(',')),
    };
    const key = request.headers['idempotency-key'] || request.headers['x-github-delivery'] || undefined;
    for (const one of armed) verdicts.push(await intake.judge({ armed: one, event, title, key }));
  } catch (error) {
    if (error instanceof Refusal)
      intake.recordRefusal('webhook', registry.workflows.has(workflow) ? workflow : null, title, error);
    throw error;
  }
  const first =
    verdicts.find((one) => 'candidate' in one) ??
    verdicts.find((one) => 'outcome' in one && one.outcome === 'refused') ??
    verdicts[0];
  if (!first) throw new Error('A webhook was authenticated for no trigger.');
  const delivery = intake.commitOrRecord(first);
  if (delivery.outcome === 'refused') throw new Refusal('invalid', delivery.reason ?? '');
  return delivery;
}
