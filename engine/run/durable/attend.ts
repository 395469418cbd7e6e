import type { RunRow } from '../../store/runs.ts';
import { pause } from '../../system/timer.ts';
import type { Watcher } from '../journal.ts';
import { admit, type Candidate, recordSkipped } from './admission.ts';
import { claim, requeueAbandoned } from './claim.ts';
import type { Engine } from './engine.ts';
import { Follower } from './follower.ts';
import { isAbandoned, liveServer } from './owner.ts';

const POLL_MS = 50;

export interface Attendant extends Watcher {
  /** Says why nothing seems to happen. */
  notice?(message: string): void;
}

/** Stores a run that this process will keep. One that `overlap: skip` turns away is stored as cancelled. */
export function submit(
  engine: Engine,
  candidate: Candidate,
  admitter = { ...engine.admitter(), owner: engine.owner },
): RunRow {
  const { store } = engine;
  return store.db.write(() => {
    let admission = admit(store, candidate, admitter);
    if (admission.outcome === 'skipped' && isKeyStranded(engine, store.runs.require(admission.run)))
      admission = admit(store, candidate, admitter, 'queue');
    if (admission.outcome === 'started') return admission.row;
    if (admission.outcome === 'duplicate') return store.runs.require(admission.run);
    return recordSkipped(store, candidate, admitter, admission.run);
  });
}

/** A run has work to do, and no other process that would do it. */
function needsUs(engine: Engine, run: RunRow): boolean {
  if (run.ended_at !== null || run.holds === 0 || !engine.mayTake(run) || engine.executions.has(run.id)) return false;
  if (run.owner === engine.owner) return true;
  const hasWork =
    run.owner === null ? run.status === 'queued' || (run.wake_at ?? Infinity) <= Date.now() : isAbandoned(run);
  return hasWork && !liveServer(engine.store, run.supplier);
}

/** Unless a new run stays to recover this key's holder, nobody will, and `overlap: skip` would turn away all later runs. */
function isKeyStranded(engine: Engine, holder: RunRow): boolean {
  const { runs } = engine.store;
  return runs.withKey(holder, 1).some((run) => needsUs(engine, run)) && runs.withKey(holder, 0).every(isAbandoned);
}

function take(engine: Engine, id: string, watcher?: Watcher): Promise<RunRow> | undefined {
  const { store } = engine;
  return store.db.write(() => {
    const found = store.runs.require(id);
    if (!needsUs(engine, found)) return undefined;
    const run = found.owner === null || found.owner === engine.owner ? found : requeueAbandoned(store, found);
    return run.ended_at === null ? engine.execute(claim(store, run, engine.owner), watcher) : undefined;
  });
}

/** Shows what another process writes to a run. */
function follower(engine: Engine, run: RunRow, watcher: Watcher): () => void {
  const news = new Follower(engine.store, run).skipPast();
  return () => {
    for (const entry of news.entries()) watcher.entry?.(entry);
    for (const line of news.lines()) watcher.log?.(line);
  };
}

/**
 * Stays with a run until it ends or waits for a person, and executes it unless another process does. If the holder of
 * its concurrency key has been abandoned, that run is recovered first, or the key would never come free.
 */
export async function attend(engine: Engine, first: RunRow, attendant: Attendant = {}): Promise<RunRow> {
  const { runs, db } = engine.store;
  let follow: (() => void) | undefined;
  let said = '';
  const say = (message: string): void => {
    if (message !== said) attendant.notice?.(message);
    said = message;
  };
  engine.kept.add(first.seq);
  try {
    for (let run = first; ; run = runs.require(first.id)) {
      if (needsUs(engine, run)) {
        follow = undefined;
        await take(engine, run.id, attendant);
        continue;
      }
      follow?.();
      const isResting = run.status === 'waiting' && run.paused_at !== null && (run.wake_at ?? Infinity) > Date.now();
      const isOutOfReach =
        !engine.mayTake(run) && (run.owner === null || isAbandoned(run)) && !liveServer(engine.store, run.supplier);
      if (run.ended_at !== null || isResting || isOutOfReach) return await db.committed().then(() => run);
      const holders = run.holds === 0 ? runs.withKey(run, 1) : [];
      const stranded = holders.find((holder) => needsUs(engine, holder));
      if (stranded) say(`Finishing the run ${stranded.id} first: it holds the concurrency key, and has no process.`);
      else if (holders[0])
        say(`Waiting for the run ${holders[0].id} (${holders[0].status}), which holds the concurrency key.`);
      else follow ??= follower(engine, run, attendant);
      await ((stranded && take(engine, stranded.id)) || pause(POLL_MS));
    }
  } finally {
    engine.kept.delete(first.seq);
  }
}
