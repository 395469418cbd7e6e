import { randomInt } from 'node:crypto';
import { sha256 } from '../../contract/hash.ts';
import type { RunRow } from '../../store/runs.ts';
import type { Store } from '../../store/store.ts';
import { Refusal } from '../../values/errors.ts';
import type { JsonObject } from '../../values/json.ts';
import { LIMITS } from '../../values/limits.ts';
import type { HashedPlan } from '../../workflow/plan.ts';
import type { HaltRequest } from '../interpreter/workflow.ts';
import { LEASE_MS } from './owner.ts';

/** A run that has passed its trigger's filter and the validation of its inputs. */
export interface Candidate extends HashedPlan {
  inputs: JsonObject;
  trigger: string;
  /** The concurrency key. */
  key?: string;
  dedupe?: readonly { key: string; ms: number }[];
}

export interface Admitter {
  project: string;
  supplier: string;
  baseUrl: string;
  /** Who keeps the run. Without one, any server may take it. */
  owner?: string;
  /** The owner starts it at once if its key is free. */
  claim?: boolean;
}

/** `run` is the new run, the earlier one with the same dedupe key, or the one that holds the concurrency key. */
export type Admission =
  { outcome: 'started'; run: string; row: RunRow } | { outcome: 'duplicate' | 'skipped'; run: string };

/** Ids sort by time, which keeps their index compact. */
function newRunId(now: number): string {
  return (
    now.toString(36) +
    randomInt(36 ** 6)
      .toString(36)
      .padStart(6, '0')
  );
}

/** A key outlives its run. The keys of failed runs go with them, so a key whose run is gone stands for a success. */
function duplicateOf(store: Store, workflow: string, key: string): string | undefined {
  const sql = `SELECT d.run FROM dedupe d LEFT JOIN runs r ON r.id = d.run
    WHERE d.workflow = ? AND d.key = ? AND d.expires_at > ? AND coalesce(r.status, '') NOT IN ('failed', 'cancelled')`;
  return store.db.get<{ run: string }>(sql, workflow, sha256(key), Date.now())?.run;
}

/** Asks a run to end. One that is still waiting for its turn ends here and now; any other still has its `finally` to run. */
export function requestHalt(store: Store, run: RunRow, request: HaltRequest): RunRow {
  if (run.ended_at !== null || run.halt !== null) return run;
  const { status, ...why } = request;
  if (run.started_at === null || run.holds === 0)
    return store.runs.end(run, { status, error: JSON.stringify({ step: '', ...why }), fence: run.fence + 1 });
  const halt = JSON.stringify(request);
  return store.runs.update(run, run.status === 'waiting' ? { halt, status: 'queued', wake_at: null } : { halt });
}

function insertRun(store: Store, candidate: Candidate, admitter: Admitter, isFree: boolean): RunRow {
  const now = Date.now();
  const id = newRunId(now);
  const isClaimed = isFree && admitter.claim === true;
  const owner = (admitter.claim && !isClaimed ? undefined : admitter.owner) ?? null;
  store.savePlan(candidate);
  return store.runs.insert({
    id,
    workflow: candidate.plan.main.name,
    plan: candidate.hash,
    project: admitter.project,
    supplier: admitter.supplier,
    trigger: candidate.trigger,
    url: `${admitter.baseUrl}/runs/${id}`,
    status: isClaimed ? 'running' : 'queued',
    ...keyOf(candidate),
    holds: Number(isFree),
    owner,
    fence: Number(isClaimed),
    lease_until: owner === null ? null : now + LEASE_MS,
    created_at: now,
    started_at: isClaimed ? now : null,
    inputs: store.storeInputs({ id, plan: candidate.hash }, candidate.inputs),
  });
}

/** Stores a run that `overlap: skip` has turned away, as cancelled. */
export function recordSkipped(store: Store, candidate: Candidate, admitter: Admitter, holder: string): RunRow {
  const message = `The run ${holder} has the same concurrency key, and this workflow skips runs that overlap.`;
  return store.runs.end(insertRun(store, candidate, admitter, false), {
    status: 'cancelled',
    error: JSON.stringify({ step: '', code: 'skipped', message }),
  });
}

function keyOf({ key, plan }: Candidate): Pick<RunRow, 'key' | 'key_limit'> {
  return { key: key === undefined ? null : JSON.stringify(key), key_limit: plan.concurrency?.limit ?? 1 };
}

/** Dedupes, applies the concurrency key and stores the run. Call it inside a write, which makes all of that one act. */
export function admit(
  store: Store,
  candidate: Candidate,
  admitter: Admitter,
  overlap = candidate.plan.concurrency?.overlap,
): Admission {
  const { runs, db } = store;
  const { plan, dedupe = [] } = candidate;
  const workflow = plan.main.name;
  const duplicate = dedupe.map(({ key }) => duplicateOf(store, workflow, key)).find(Boolean);
  if (duplicate) return { outcome: 'duplicate', run: duplicate };
  const keyed = { workflow, ...keyOf(candidate) };
  const [holder] = runs.isKeyFree(keyed) ? [] : runs.withKey(keyed, 1, 1);
  if (holder && overlap === 'skip') return { outcome: 'skipped', run: holder.id };
  if ((holder || !admitter.claim) && runs.count("status = 'queued' AND ended_at IS NULL") >= LIMITS.queuedRuns) {
    throw new Refusal(
      'queue_full',
      `The queue is at its limit of ${LIMITS.queuedRuns} runs. Try again later, or cancel some.`,
    );
  }
  if (holder && overlap === 'replace') {
    const request = {
      status: 'cancelled',
      code: 'replaced',
      message: 'A newer run with the same concurrency key replaced this one.',
    } as const;
    for (const waiting of runs.withKey(keyed, 0)) requestHalt(store, waiting, request);
    const holders = runs.withKey(keyed, 1).filter(({ halt }) => halt === null);
    for (const oldest of holders.slice(0, Math.max(0, holders.length - keyed.key_limit + 1)))
      requestHalt(store, oldest, request);
  }
  const row = insertRun(store, candidate, admitter, !holder || runs.isKeyFree(keyed));
  for (const { key, ms } of dedupe)
    db.run('REPLACE INTO dedupe VALUES (?, ?, ?, ?)', workflow, sha256(key), row.id, Date.now() + ms);
  return { outcome: 'started', run: row.id, row };
}
