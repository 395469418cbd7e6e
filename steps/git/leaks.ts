import { megabytes, permanentError, type StepContext } from '../../engine/contract/index.ts';
import { describeHits, type Hit, redactCredentials } from '../scan/api.ts';
import { ADDITIONS, addedLines, credentialsAmong, PLAIN } from './patch.ts';
import type { Repository } from './repository.ts';

const HISTORY = [
  'log',
  '--patch',
  '--cc',
  '--root',
  '--format=commit %h',
  '--no-show-signature',
  ...PLAIN,
  ...ADDITIONS,
];
/** No line of a file's content can look like this, since each has a sign before it. */
const PART = /\n(?=diff --|commit )/;
/** Of one file in one commit. A part is scanned in one go, and no lease is renewed meanwhile. */
const PART_BYTES = 64 * 1024 * 1024;

/** With no renames, a header names one path twice. That of a merge names it once. */
const pathIn = (header: string): string =>
  (/^diff --git "?a\/(.*)"? "?b\/\1"?$/.exec(header) ?? /^diff --cc "?(.*?)"?$/.exec(header))?.[1] ?? '';

/** Each commit's line and each file's patch in turn, so that a history of any length fits in memory. */
async function* partsOf(history: AsyncIterable<string>): AsyncGenerator<string> {
  let [part, unread] = ['', ''];
  for await (const chunk of history) {
    const [more = '', ...next] = (unread + chunk).split(PART);
    const parts = [part + more, ...next];
    const last = next.at(-1) ?? more;
    // The chunk may end inside the words that start a part.
    unread = last.slice(-'\ncommit '.length);
    part = (next.length > 0 ? '' : part) + last.slice(0, last.length - unread.length);
    yield* parts.slice(0, -1);
    if (part.length > PART_BYTES)
      throw permanentError(
        'too_large',
        `A new commit changes more than ${megabytes(PART_BYTES)} of ${pathIn(part.slice(0, part.indexOf('\n')))}, which is too much to scan for credentials. To push it unscanned, give "scan: false".`,
      );
  }
  yield part + unread;
}

/** Each commit counts, since a credential that a later one removes is published all the same. */
export async function refuseCredentials(
  { git }: Repository,
  commits: readonly string[],
  context: StepContext,
): Promise<void> {
  const hits: (Hit & { path: string })[] = [];
  let commit = '';
  for await (const part of partsOf(git.stream([...HISTORY, ...commits]))) {
    commit = /^commit (\w+)/.exec(part)?.[1] ?? commit;
    for (const added of addedLines(part))
      for (const hit of await credentialsAmong(added, context))
        hits.push({ ...hit, path: `${commit}:${await redactCredentials(pathIn(added.header), context)}` });
  }
  if (hits.length > 0)
    throw permanentError(
      'credential',
      `Nothing was pushed, because a new commit adds a credential: ${describeHits(hits)}. Take each out of the commit that is named before its path. If they are only samples, give "scan: false".`,
    );
}
