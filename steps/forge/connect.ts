import { sha256 } from '../../engine/contract/hash.ts';
import { StepError } from '../../engine/contract/index.ts';
import type { Kind, Repo } from './address.ts';
import type { Client } from './client.ts';
import { credentialFor, howToLogIn } from './credentials.ts';
import { hostOf } from './forges.ts';
import { resolveRepo, resolveTarget } from './resolve.ts';
import { sharedMap } from './shared-map.ts';
import { type Caller, transport } from './transport.ts';

/** A client for one repository, good for one step or one poll. */
export interface Connection extends Repo {
  client: Client;
  isLoggedIn: boolean;
  /** Our own login. It is undefined if nobody is logged in. */
  me(): Promise<string | undefined>;
}

const ADAPTERS = {
  github: () => import('./github/client.ts'),
  gitlab: () => import('./gitlab/client.ts'),
  gitea: () => import('./gitea/client.ts'),
};

const logins = sharedMap<string>();

export async function connect({ forge, name }: Repo, caller: Caller): Promise<Connection> {
  const [credential, { clientFor }] = await Promise.all([credentialFor(forge, caller, name), ADAPTERS[forge.type]()]);
  const client = clientFor({ forge, name }, transport(forge, credential?.token, caller));
  async function me(): Promise<string | undefined> {
    if (!credential) return undefined;
    const byToken = await logins(caller);
    const key = sha256(`${forge.url} ${forge.app?.id ?? credential.token}`);
    const login =
      byToken.get(key) ??
      (forge.app ? await (await import('./github/app.ts')).appLogin(forge, caller) : await client.login());
    byToken.set(key, login);
    return login;
  }
  return { forge, name, client, isLoggedIn: credential !== undefined, me };
}

export const connectRepo = async (given: string, caller: Caller): Promise<Connection> =>
  connect(await resolveRepo(given, caller), caller);

export async function connectTarget(
  given: string | number,
  caller: Caller,
  kind?: Kind,
): Promise<Connection & { kind: Kind; number: number }> {
  const target = await resolveTarget(given, caller, kind);
  return { ...target, ...(await connect(target, caller)) };
}

/** Our own login, which every write needs in order to find itself again. */
export async function writerOf({ forge, me }: Connection): Promise<string> {
  const login = await me();
  if (login) return login;
  throw new StepError('unauthorized', `Writing to ${hostOf(forge)} needs a login. ${howToLogIn(forge)}`, {
    permanent: true,
  });
}
