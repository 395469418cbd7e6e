import { setTimeout as delay } from 'node:timers/promises';
import { formatDuration, type StepContext, StepError } from '../../../engine/contract/index.ts';
import type { Changes, Client } from '../client.ts';
import type { PullRequest } from '../records.ts';

const PATIENCE_MS = 120_000;

/** A pull request with the changes of exactly its head. A forge works those out a while after a push. */
export async function snapshot(
  client: Client,
  number: number,
  context: StepContext,
  only?: readonly string[],
): Promise<{ pr: PullRequest; changes: Changes }> {
  const deadline = Date.now() + PATIENCE_MS;
  for (let wait = 200; ; wait = Math.min(2 * wait, 5000)) {
    const pr = await client.pr(number);
    const changes = await client.changes(pr, only);
    if (changes && (await client.pr(number)).head === pr.head) return { pr, changes };
    if (Date.now() > deadline)
      throw new StepError(
        'unavailable',
        `After ${formatDuration(PATIENCE_MS)} the forge still has no diff for ${pr.url}. Try again later.`,
      );
    await delay(wait, undefined, { signal: context.signal });
  }
}
