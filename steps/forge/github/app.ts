import { createAppAuth } from '@octokit/auth-app';
import type { Octokit } from '@octokit/rest';
import * as v from 'valibot';
import { invalidArguments, type ProjectContext, StepError } from '../../../engine/contract/index.ts';
import { read } from '../answers.ts';
import { unless } from '../errors.ts';
import { type Forge, hostOf } from '../forges.ts';
import { sharedMap } from '../shared-map.ts';
import { transport } from '../transport.ts';
import { octokitOver } from './octokit.ts';

/** A token lasts an hour. One with less than this left could run out in the middle of a step. */
const SHORTEST_LIFE_MS = 20 * 60_000;

const issued = sharedMap<{ token: string; expires_at: string }>();

async function asApp(forge: Forge, context: ProjectContext): Promise<Octokit> {
  const { id = '', private_key: privateKey = '' } = (await context.reveal(forge.app)) ?? {};
  const sign = async () => createAppAuth({ appId: String(id), privateKey })({ type: 'app' });
  const { token } = await sign().catch(() => {
    throw invalidArguments(
      `The App for ${hostOf(forge)} needs an id, and as private_key the whole text of its .pem file. In .env, put that text in double quotes.`,
    );
  });
  return octokitOver(forge, transport(forge, token, context));
}

export async function appLogin(forge: Forge, context: ProjectContext): Promise<string> {
  const { data } = await (await asApp(forge, context)).apps.getAuthenticated();
  return `${read(v.object({ slug: v.string() }), data).slug}[bot]`;
}

/** Where the App is not installed, any installation's token still reads what is public. */
export async function installationToken(forge: Forge, context: ProjectContext, name = ''): Promise<string> {
  const tokens = await issued(context);
  const key = `${forge.url} ${forge.app?.id} ${name.toLowerCase()}`;
  const kept = tokens.get(key);
  if (kept && Date.parse(kept.expires_at) - Date.now() > SHORTEST_LIFE_MS) return kept.token;
  const { apps } = await asApp(forge, context);
  const [owner, repo] = name.split('/');
  const own = owner && repo ? await unless([404], apps.getRepoInstallation({ owner, repo })) : undefined;
  const installation = own?.data ?? (await apps.listInstallations({ per_page: 1 })).data[0];
  if (!installation) {
    const message = `The App is installed nowhere on ${hostOf(forge)}. Install it on the repositories that it is to work in.`;
    throw new StepError('unauthorized', message, { permanent: true });
  }
  const { data } = await apps.createInstallationAccessToken({ installation_id: installation.id });
  const fresh = read(v.object({ token: v.string(), expires_at: v.string() }), data);
  tokens.set(key, fresh);
  return fresh.token;
}
