import { notify, retention, sectionOf } from '../../project/settings.ts';
import type { RunRow } from '../../store/runs.ts';
import type { Engine } from './engine.ts';
import { sendNotices } from './notify.ts';
import { liveServer } from './owner.ts';

const PRUNE_EVERY_RUNS = 50;

/** What a server does all the time, a short-lived process does after its run, unless a server is up. */
export async function doChores(
  { store, runtime }: Engine,
  run: RunRow,
  warn: (message: string) => void,
): Promise<void> {
  const hasNotices = sectionOf(runtime.config, notify).url !== undefined;
  const isPruneDue = run.seq % PRUNE_EVERY_RUNS === 0;
  if (!(hasNotices || isPruneDue) || liveServer(store)) return;
  if (hasNotices) await sendNotices(store, runtime, warn);
  if (isPruneDue) await (await import('./retention.ts')).prune(store, sectionOf(runtime.config, retention));
}
