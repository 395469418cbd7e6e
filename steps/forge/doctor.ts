import { type Finding, messageOf, type ProjectContext } from '../../engine/contract/index.ts';
import { connect } from './connect.ts';
import { credentialFor, howToLogIn } from './credentials.ts';
import { type Forge, forgesOf, hostOf } from './forges.ts';
import { webhookSecret } from './trigger/authenticate.ts';

const PATIENCE_MS = 20_000;

async function loginState(forge: Forge, context: ProjectContext): Promise<Omit<Finding, 'subject'>> {
  const credential = await credentialFor(forge, context);
  if (!credential) {
    const message = `Not logged in, so only public repositories can be read. ${howToLogIn(forge)}`;
    return { status: 'note', message };
  }
  const login = await (await connect({ forge, name: '' }, context)).me();
  const hooks = (await webhookSecret(forge, context)) ? '' : ' Its webhooks are refused until it has a webhook secret.';
  return { status: 'ok', message: `Logged in as ${login}, by ${credential.source}.${hooks}` };
}

/** A forge for which there is no credential is not contacted. */
export function doctor(context: ProjectContext): Promise<Finding[]> {
  const limited = { ...context, signal: AbortSignal.any([context.signal, AbortSignal.timeout(PATIENCE_MS)]) };
  return Promise.all(
    forgesOf(context).map(async (forge) => ({
      subject: hostOf(forge),
      ...(await loginState(forge, limited).catch((error: unknown) => ({
        status: 'problem' as const,
        message: messageOf(error),
      }))),
    })),
  );
}
