import { setTimeout as delay } from 'node:timers/promises';
import * as v from 'valibot';
import { messageOf, parseDuration, StepError, type TriggerContext, timerMs } from '../../../engine/contract/index.ts';
import { isRepoName, type Repo, repoUrl } from '../address.ts';
import { connect } from '../connect.ts';
import { forgesOf } from '../forges.ts';
import { configuredName } from '../resolve.ts';
import { isWanted } from './definition.ts';
import { EVENT_TYPES } from './event.ts';
import { FLOODED, isFlood } from './flood.ts';
import { occurrenceOf, type Source } from './occurrence.ts';
import { positionShape, survey } from './survey.ts';

const SHORTEST_INTERVAL_MS = 100;

/** The position moves only once every run is on disk. A crash before that repeats the keys, which start nothing twice. */
async function pollOnce(repo: Repo, types: string[], context: TriggerContext): Promise<void> {
  const connection = await connect(repo, context);
  const cursor = `poll ${repoUrl(repo).toLowerCase()}`;
  const position = v.parse(v.optional(positionShape), context.cursors.get(cursor) ?? undefined);
  const { sightings, next, refusals: problems } = await survey(connection.client, types, position);
  const source: Source = { repo, context, via: 'poll', ask: (question) => question(connection) };
  for (const sighting of sightings) {
    const occurrence = await occurrenceOf(sighting, source);
    if (!occurrence) continue;
    if (await isFlood(sighting, repoUrl(repo), occurrence.key, context))
      problems.push(`${occurrence.title} was ignored. ${FLOODED}`);
    else await context.deliver(occurrence);
  }
  await context.cursors.set(cursor, next);
  const message = problems.join(' ') || `Polled every ${repo.forge.poll_interval}.`;
  context.report(repoUrl(repo), { ok: problems.length === 0, message });
}

async function keepPolling(repo: Repo, types: string[], context: TriggerContext): Promise<void> {
  const { signal } = context;
  const source = repoUrl(repo);
  if (!isRepoName(repo.forge, repo.name))
    return context.report(source, { ok: false, message: `"${repo.name}" under "poll" must be owner/name.` });
  const interval = Math.max(SHORTEST_INTERVAL_MS, parseDuration(repo.forge.poll_interval) ?? 0);
  while (!signal.aborted) {
    let wait = interval;
    try {
      await pollOnce(repo, types, context);
    } catch (error) {
      if (signal.aborted) return;
      context.report(source, { ok: false, message: messageOf(error) });
      if (error instanceof StepError) wait = Math.max(wait, error.failure.retryAfterMs ?? 0);
    }
    for (; wait > 0 && !signal.aborted; wait -= timerMs(wait))
      await delay(timerMs(wait), undefined, { signal }).catch(() => {});
  }
}

export async function watch(context: TriggerContext): Promise<void> {
  const types = EVENT_TYPES.filter((type) => isWanted(type, context));
  const repos = forgesOf(context).flatMap((forge) =>
    forge.poll.map((name) => ({ forge, name: configuredName(name, context) })),
  );
  await Promise.all(repos.map((repo) => keepPolling(repo, types, context)));
}
