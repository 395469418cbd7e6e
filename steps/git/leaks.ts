import { LIMITS, megabytes, type StepContext } from '../../engine/contract/index.ts';
import { describeHits, redactCredentials } from '../scan/api.ts';
import { ADDITIONS, addedLines, credentialsAmong, PLAIN, unpushed } from './patch.ts';
import type { Repository } from './repository.ts';
import { gitFailure, refuse } from './run.ts';

const HISTORY = ['log', '--patch', '--cc', '--root', '--format=', '--no-show-signature', ...PLAIN, ...ADDITIONS];

/** With no renames, a header names one path twice. That of a merge names it once. */
const pathIn = (header: string): string =>
  (/^diff --git "?a\/(.*)"? "?b\/\1"?$/.exec(header) ?? /^diff --cc "?(.*?)"?$/.exec(header))?.[1] ?? '';

/** Each commit counts, since a credential that a later one removes is published all the same. */
export async function refuseCredentials({ git }: Repository, commit: string, context: StepContext): Promise<void> {
  const result = await git.attempt([...HISTORY, ...unpushed(commit)]);
  if (result.exitCode !== 0) throw gitFailure(['log'], result, context);
  if (result.overflowed.includes('stdout'))
    throw refuse(
      'too_large',
      `The new commits change more than ${megabytes(LIMITS.outputBytes)}, which is too much to scan for credentials. To push them unscanned, give "scan: false".`,
    );
  for (const added of addedLines(result.stdout)) {
    const hits = await credentialsAmong(added, context);
    if (hits.length === 0) continue;
    const path = await redactCredentials(pathIn(added.header), context);
    throw refuse(
      'credential',
      `Nothing was pushed, because a new commit adds a credential: ${describeHits(hits.map((hit) => ({ ...hit, path })))}. Take it out of that commit. If it is only a sample, give "scan: false".`,
    );
  }
}
