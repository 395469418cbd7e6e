import { sha256 } from '../../engine/contract/hash.ts';
import { type Memo, permanentError, type StepContext, type StepError } from '../../engine/contract/index.ts';
import { describeHits, findCredentials, type Hit } from '../scan/api.ts';

export type Screening = { hits: Hit[]; overridden_by: string };

/** An override is for one exact text in one run, and no argument can make one. */
const overrideOf = (text: string, context: StepContext): Memo => context.runMemo(`web-ai-override-${sha256(text)}`);

const blocked = (message: string): StepError => permanentError('credential_found', message);

/** Scans a text, and has a person decide about any hit. */
export async function screen(text: string, name: string, context: StepContext): Promise<Screening> {
  // A text from an earlier step has the mask of a configured secret in its place.
  const masked = context.mask(text);
  const secret = /\[masked:(\w+)\]/.exec(masked);
  if (secret) {
    const hit = { kind: `the secret ${secret[1]}`, line: masked.slice(0, secret.index).split('\n').length };
    throw blocked(`The scan found ${describeHits([hit])} of ${name}. A configured secret is never sent: remove it.`);
  }
  const hits = await findCredentials(text, context);
  if (hits.length === 0) return { hits, overridden_by: '' };
  const found = `The scan found ${describeHits(hits)} of ${name}.`;
  const { by } = context.ask({
    message: `${found} Nothing has been sent. Reject, unless you have looked and it is no real credential.`,
    fields: { override: { description: 'Lets the text leave this machine as it is.', enum: ['send'] } },
  });
  await overrideOf(text, context).set(by);
  return { hits, overridden_by: by };
}

/** Passes a text that is clean, or that a person has let through. */
export async function requireScreened(text: string, context: StepContext): Promise<Screening> {
  const hits = await findCredentials(text, context);
  const by = overrideOf(text, context).get();
  if (hits.length === 0 || typeof by === 'string') return { hits, overridden_by: typeof by === 'string' ? by : '' };
  throw blocked(
    `The scan found ${describeHits(hits)} of the prompt, so nothing was sent. Remove it, or put a web-ai.scan step before this one, at which a person can override the hit.`,
  );
}
