import {
  type HookRequest,
  type HookResult,
  messageOf,
  type Occurrence,
  Refusal,
  type TriggerContext,
} from '../../../engine/contract/index.ts';
import { asUrl, isRepoName, locate, type Repo, repoUrl } from '../address.ts';
import { type Connection, connect } from '../connect.ts';
import { type Forge, type ForgeType, forgesOf } from '../forges.ts';
import { parser as github } from '../github/events.ts';
import { parser as gitlab } from '../gitlab/events.ts';
import { configuredName } from '../resolve.ts';
import { authenticate, payloadOf } from './authenticate.ts';
import { isWanted } from './definition.ts';
import type { Sighting } from './event.ts';
import { FLOODED, isFlood } from './flood.ts';
import { additionsIn } from './labels.ts';
import { occurrenceOf, type Source, type Traced } from './occurrence.ts';

const PARSERS = { github, gitlab, gitea: github };
/** Longer than a forge waits for our answer: a late answer loses nothing, and a wrong `can_write` loses the event. */
const ASKING_MS = 30_000;

/**
 * A secret speaks only for its own forge. A configured forge may call itself by another address than the one at which
 * we reach it, so an unknown address is taken to be its own.
 */
function forgeFor(url: string, proven: readonly Forge[], context: TriggerContext): Forge | undefined {
  const address = asUrl(url);
  const named = address && locate(address, forgesOf(context))?.forge;
  return (
    proven.find((forge) => forge.url === named?.url) ??
    (named?.isConfigured ? undefined : proven.find((forge) => forge.isConfigured))
  );
}

function sourceFor(repo: Repo, context: TriggerContext): Source {
  const caller = { ...context, signal: AbortSignal.any([context.signal, AbortSignal.timeout(ASKING_MS)]) };
  let connecting: Promise<Connection> | undefined;
  return {
    repo,
    context,
    via: 'webhook',
    ask(question) {
      connecting ??= connect(repo, caller);
      return connecting.then(question).catch((error: unknown) => {
        context.report(repoUrl(repo), {
          ok: false,
          message: `A webhook was taken without asking the forge. ${messageOf(error)}`,
        });
        return undefined;
      });
    },
  };
}

async function traced(sighting: Sighting, { ask }: Source): Promise<Traced[]> {
  const { type, issue, label } = sighting;
  if (type !== 'issue.labeled' || !issue) return [sighting];
  const history = await ask(({ client }) => client.labelEvents(issue.number));
  if (!history && !label)
    throw new Refusal('unavailable', 'The forge did not say which label was added. Send this delivery again.');
  const additions = additionsIn(sighting, issue, history ?? []);
  if (additions.length === 0 && label) return [{ ...sighting, history }];
  return additions.map((addition) => ({ ...sighting, label: addition.label, history, addition }));
}

function parse(type: ForgeType, request: HookRequest, proven: readonly Forge[], context: TriggerContext) {
  try {
    const payload: unknown = JSON.parse(payloadOf(request));
    const parser = PARSERS[type];
    const name = parser.name(request.headers, payload);
    const repository = parser.repository(payload);
    const title = `${name} ${repository.name}`.trim();
    const forge = forgeFor(repository.url, proven, context);
    if (!forge || !isRepoName(forge, repository.name)) return { title, sightings: [] };
    const repo = { forge, name: configuredName(repository.name, context) };
    return { title, repo, sightings: parser.sightings(name, payload, repo) };
  } catch (error) {
    throw new Refusal('invalid', `The body is no webhook of ${type}. ${messageOf(error)}`);
  }
}

/** Whatever is authentic gets a success, since GitLab turns off a hook that keeps failing. */
export async function receive(type: ForgeType, request: HookRequest, context: TriggerContext): Promise<HookResult> {
  const { title, repo, sightings } = parse(type, request, await authenticate(type, request, context), context);
  if (!repo) return { title, ignored: 'It is about no repository on the forge whose secret it has.' };
  const source = sourceFor(repo, context);
  const occurrences: Occurrence[] = [];
  let ignored = 'No workflow listens to this kind of event.';
  for (const sighting of sightings.filter((one) => isWanted(one.type, context))) {
    ignored = 'No label was added.';
    for (const one of await traced(sighting, source)) {
      const occurrence = await occurrenceOf(one, source);
      if (!occurrence) ignored = 'Tidegate did this itself.';
      else if (await isFlood(one, repoUrl(repo), occurrence.key, context)) ignored = FLOODED;
      else occurrences.push(occurrence);
    }
  }
  return occurrences.length > 0 ? { occurrences } : { title, ignored };
}
