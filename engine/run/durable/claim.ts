import type { RunRow } from '../../store/runs.ts';
import type { Store } from '../../store/store.ts';
import type { HaltRequest } from '../interpreter/workflow.ts';
import { LEASE_MS } from './owner.ts';

/** After this many deaths of its owner with no step finished in between, a run is taken for their cause. */
const CRASH_LIMIT = 5;
/** Its `finally` gets this many more. */
const CLEANUP_CRASHES = 2;

const CRASHED: HaltRequest = {
  status: 'failed',
  code: 'crashed',
  message: `The process died ${CRASH_LIMIT} times in a row while this run was at the same step, or could not store its result. Look at that step's memory use and at the free disk space, then resume the run.`,
};

/** Puts a run whose owner has died back in the queue. Call it inside a write. */
export function requeueAbandoned(store: Store, run: RunRow): RunRow {
  const released = { owner: null, lease_until: null, fence: run.fence + 1 };
  if (run.status !== 'running') return store.runs.update(run, released);
  const progress = store.entries(run).finishedSteps();
  const crashes = progress > run.progress && run.crashes < CRASH_LIMIT ? 1 : run.crashes + 1;
  if (crashes > CRASH_LIMIT + CLEANUP_CRASHES) {
    return store.runs.end(run, {
      ...released,
      status: 'failed',
      error: JSON.stringify({ step: '', code: CRASHED.code, message: CRASHED.message }),
    });
  }
  const halt = run.halt ?? (crashes >= CRASH_LIMIT ? JSON.stringify(CRASHED) : null);
  // The run's clock stopped at the owner's last sign of life.
  const paused_at = Math.min(Date.now(), (run.lease_until ?? 0) - LEASE_MS);
  return store.runs.update(run, { ...released, status: 'queued', progress, crashes, halt, paused_at });
}

/** Makes `owner` the one process that may write this run. Call it inside a write. */
export function claim(store: Store, run: RunRow, owner: string): RunRow {
  const now = Date.now();
  const paused_ms = run.paused_ms + Math.max(0, now - (run.paused_at ?? now));
  const lease = { owner, fence: run.fence + 1, lease_until: now + LEASE_MS };
  return store.runs.update(run, {
    status: 'running',
    ...lease,
    started_at: run.started_at ?? now,
    wake_at: null,
    paused_at: null,
    paused_ms,
  });
}
