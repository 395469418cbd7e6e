import { createHmac } from 'node:crypto';
import { type HookRequest, type ProjectContext, Refusal } from '../../../engine/contract/index.ts';
import { hasHubSignature, sameSecret } from '../../../engine/contract/signatures.ts';
import { type Forge, type ForgeType, forgesOf, isPublic } from '../forges.ts';

/** A signed GitLab hook that is older than this may be a replay. */
const OLDEST_MS = 5 * 60_000;

const variableOf = (type: ForgeType): string => `${type.toUpperCase()}_WEBHOOK_SECRET`;

export async function webhookSecret(forge: Forge, context: ProjectContext): Promise<string | undefined> {
  if (forge.webhook_secret) return context.reveal(forge.webhook_secret);
  return isPublic(forge) ? context.secret(variableOf(forge.type)) : undefined;
}

/** A new GitHub hook sends a form by default, with the JSON in one field. */
export function payloadOf({ body }: HookRequest): string {
  const text = Buffer.from(body).toString();
  return text.startsWith('payload=') ? (new URLSearchParams(text).get('payload') ?? '') : text;
}

function isFromGitLab({ headers, body }: HookRequest, secret: string): boolean {
  if (sameSecret(headers['x-gitlab-token'], secret)) return true;
  const { 'webhook-id': id, 'webhook-timestamp': seconds, 'webhook-signature': signatures = '' } = headers;
  const key = Buffer.from(secret.replace(/^whsec_/, ''), 'base64');
  if (!secret.startsWith('whsec_') || key.length === 0 || !(Math.abs(Date.now() - Number(seconds) * 1000) < OLDEST_MS))
    return false;
  const expected = `v1,${createHmac('sha256', key).update(`${id}.${seconds}.`).update(body).digest('base64')}`;
  return signatures.split(' ').some((signature) => sameSecret(signature, expected));
}

function isSigned(type: ForgeType, request: HookRequest, secret: string): boolean {
  const { headers, body } = request;
  if (type === 'gitlab') return isFromGitLab(request, secret);
  if (type === 'github') return hasHubSignature(headers['x-hub-signature-256'], secret, body);
  const signature =
    headers['x-hub-signature-256'] ?? `sha256=${headers['x-gitea-signature'] ?? headers['x-forgejo-signature']}`;
  // Of a form, Gitea signs only the JSON inside.
  return hasHubSignature(signature, secret, body) || hasHubSignature(signature, secret, payloadOf(request));
}

/** The forges whose secret this request proves. There is at least one. */
export async function authenticate(type: ForgeType, request: HookRequest, context: ProjectContext): Promise<Forge[]> {
  const forges = forgesOf(context).filter((forge) => forge.type === type);
  // One forge's unset secret must not stop the hooks of another.
  const secrets = await Promise.all(forges.map((forge) => webhookSecret(forge, context).catch(() => undefined)));
  if (!secrets.some(Boolean)) {
    const variable = type === 'gitea' ? '' : `, or set ${variableOf(type)}`;
    throw new Refusal(
      'unauthorized',
      `No webhook secret is set for ${type}. Give webhook_secret under "forges" in tidegate.yml${variable}.`,
    );
  }
  const proven = forges.filter((_, at) => isSigned(type, request, secrets[at] ?? ''));
  if (proven.length === 0)
    throw new Refusal('unauthorized', 'The signature is missing or does not match the webhook secret.');
  return proven;
}
