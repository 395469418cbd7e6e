import { setTimeout as delay } from 'node:timers/promises';
import { brief, formatDuration, type Infer, invalidArguments, type StepContext } from '../../engine/contract/index.ts';
import { type Connection, connect } from './connect.ts';
import { type Forge, forgesOf, hostOf } from './forges.ts';
import type { searchInput } from './read-steps.ts';
import type { RepoRecord } from './records.ts';
import { sharedMap } from './shared-map.ts';

type Arguments = Infer<typeof searchInput>;

const MINUTE_MS = 60_000;
const PAGE_SIZES = { github: 100, gitlab: 100, gitea: 50 };
const QUALIFIER = /(?<!\S)-?[\w-]+:(?:"[^"]*"|[^\s:/]\S*)/g;

const searches = sharedMap<number[]>();

/** Keeps this process within GitHub's searches a minute. What other processes use up, the forge's answer tells. */
async function takeTurn({ forge, isLoggedIn }: Connection, context: StepContext): Promise<void> {
  if (forge.type !== 'github') return;
  const starts = await searches(context);
  const latest = (starts.get(forge.url) ?? []).slice(-30);
  const start = Math.max(Date.now(), (latest.at(isLoggedIn ? -30 : -10) ?? 0) + MINUTE_MS);
  starts.set(forge.url, [...latest, start]);
  const wait = start - Date.now();
  if (wait <= 0) return;
  context.log(`Waiting ${formatDuration(wait)}, to stay within the searches that ${hostOf(forge)} allows in a minute.`);
  await delay(wait, undefined, { signal: context.signal });
}

function chosenForge(wanted: string, context: StepContext): Forge {
  const forges = forgesOf(context);
  const forge = forges.find((one) => [one.type, one.url, hostOf(one)].includes(wanted.replace(/\/+$/, '')));
  if (forge) return forge;
  throw invalidArguments(`${brief(wanted)} is not a known forge. Add it under "forges" in tidegate.yml.`);
}

function queryFor(forge: Forge, { query, qualifiers }: Arguments): string {
  const added = Object.entries(qualifiers).flatMap(([name, given = '']) => {
    const value = String(given).replaceAll('"', '').trim();
    return value === '' ? [] : [`${name}:${/\s/.test(value) ? `"${value}"` : value}`];
  });
  const whole = [query, ...added].join(' ').replace(/\s+/g, ' ').trim();
  const words = whole.replace(QUALIFIER, '').trim();
  if (whole === '') throw invalidArguments('The query is empty.');
  if (forge.type !== 'github' && words !== whole)
    throw invalidArguments(`Qualifiers are GitHub's, and ${hostOf(forge)} takes only words.`);
  if (words.length > 256 || (words.match(/\b(AND|OR|NOT)\b/g) ?? []).length > 5)
    throw invalidArguments(
      'A search takes at most 256 characters besides its qualifiers, and five of AND, OR and NOT. Shorten the query.',
    );
  return whole;
}

export async function search(args: Arguments, context: StepContext) {
  const forge = chosenForge(args.forge ?? 'github', context);
  const query = queryFor(forge, args);
  const connection = await connect({ forge, name: '' }, context);
  const size = Math.min(args.limit, PAGE_SIZES[forge.type]);
  // The order can shift between two pages, which would list a repository twice.
  const found = new Map<string, RepoRecord>();
  let [total, incomplete] = [args.limit, false];
  for (let page = 1; (page - 1) * size < Math.min(total, args.limit); page++) {
    await takeTurn(connection, context);
    const result = await connection.client.search(query, args.sort, page, size);
    for (const repo of result.repos) found.set(repo.url, repo);
    total = result.total;
    incomplete ||= result.incomplete;
  }
  return { repos: [...found.values()].slice(0, args.limit), total, incomplete };
}
