import { notify, sectionOf } from '../../project/settings.ts';
import type { RunRow } from '../../store/runs.ts';
import { errorOf, publicError, type RunSummary, type Store } from '../../store/store.ts';
import { messageOf } from '../../values/errors.ts';
import type { Runtime } from '../runtime.ts';

const ATTEMPTS = 12;
const TIMEOUT_MS = 10_000;
const AT_ONCE = 20;

type Notice = Omit<RunSummary, 'outputs'> & { url: string };
type Pending = { notice: Notice; attempts: number; due: number };

/** Queues the notice of a run that has ended or waits for a person. Call it in the write that says so. */
export function queueNotice(store: Store, runtime: Runtime, run: RunRow): void {
  const { url, when } = sectionOf(runtime.config, notify);
  if (!url || !when.some((status) => status === run.status) || (run.status === 'waiting' && run.paused_at === null))
    return;
  const notice = {
    run: run.id,
    workflow: run.workflow,
    status: run.status,
    url: run.url,
    error: publicError(errorOf(run)),
  };
  store.items('notices').set(`${run.id}/${run.fence}`, { notice, attempts: 0, due: 0 } satisfies Pending);
}

/** Chat services act on mentions and markup, so the line for people holds nothing from outside, not even the error's message. */
function bodyOf(notice: Notice): string {
  const { workflow, status, error, url } = notice;
  const news = status === 'waiting' ? 'is waiting for a person' : `${status}${error?.step ? ` at ${error.step}` : ''}`;
  const text = `${`${workflow} ${news}`.replace(/[@<>&]/g, '_')}: ${url}`;
  return JSON.stringify({ text, content: text, ...notice });
}

async function post(runtime: Runtime, notice: Notice): Promise<void> {
  const url = await runtime.secrets.reveal(sectionOf(runtime.config, notify).url);
  if (!url) return;
  const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body: bodyOf(notice) };
  const response = await fetch(url, { ...request, redirect: 'manual', signal: AbortSignal.timeout(TIMEOUT_MS) });
  await response.body?.cancel();
  if (!response.ok) throw new Error(`it answered ${response.status}`);
}

/** Sends the notices that are due. Each is taken under the write lock, so that two processes do not both send it. */
export async function sendNotices(store: Store, runtime: Runtime, onFailure: (message: string) => void): Promise<void> {
  const queue = store.items('notices');
  const isDue = (pending: unknown): pending is Pending =>
    ((pending as Pending | undefined)?.due ?? Infinity) <= Date.now();
  for (const [key] of queue
    .all()
    .filter(([, pending]) => isDue(pending))
    .slice(0, AT_ONCE)) {
    const later = (pending: Pending, ms: number): void =>
      queue.set(key, { ...pending, attempts: pending.attempts + 1, due: Date.now() + ms });
    const pending = store.db.write(() => {
      const found = queue.get(key);
      if (!isDue(found)) return undefined;
      later(found, 2 * TIMEOUT_MS);
      return found;
    });
    if (!pending) continue;
    await store.db.committed();
    try {
      await post(runtime, pending.notice);
      queue.delete(key);
    } catch (error) {
      const isLast = pending.attempts + 1 >= ATTEMPTS;
      if (isLast) queue.delete(key);
      else later(pending, 1000 * 3 ** Math.min(pending.attempts, 8));
      const cause = messageOf((error instanceof Error && error.cause) || error);
      onFailure(
        runtime.secrets.mask(
          `The notice of run ${pending.notice.run} was not sent: ${cause}. ${isLast ? 'It is given up.' : 'It will be tried again.'}`,
        ),
      );
    }
  }
}
