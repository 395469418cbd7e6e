import { sectionOf, server } from '../project/settings.ts';
import { type Admission, type Admitter, admit, type Candidate, recordSkipped } from '../run/durable/admission.ts';
import { claim, requeueAbandoned } from '../run/durable/claim.ts';
import type { Engine } from '../run/durable/engine.ts';
import { hasExited, isAbandoned, LEASE_MS } from '../run/durable/owner.ts';
import type { RunRow } from '../store/runs.ts';
import { messageOf } from '../values/errors.ts';
import type { Log } from './log.ts';

/** Runs whose process has died this often start one by one, each alone for a while, so that only the cause is blamed. */
const SUSPECT_CRASHES = 2;
const PROBATION_MS = 3000;
const SWEEP_MS = 1000;

const READY = `status = 'queued' AND holds = 1 AND ended_at IS NULL AND owner IS NULL AND project = ? AND supplier = ? AND trigger = coalesce(?, trigger) AND crashes < ?`;

/** Decides which runs execute in this process: a bounded number at once, each workflow in its turn. */
export class Scheduler {
  admitter: Admitter;
  /** Runs that any other trigger started are left to other processes. */
  onlyTrigger: string | undefined;
  /** The supplier of new runs, when they are to execute somewhere else. */
  handsOverTo: string | undefined;
  readonly #engine: Engine;
  readonly #log: Log;
  #lastWorkflow = '';
  #hasBacklog = true;
  #isPumping = false;
  #isStopped = false;
  #suspect: { run: RunRow; since: number } | undefined;
  #sweptAt = 0;
  #awakeSince = -Infinity;

  constructor(engine: Engine, log: Log) {
    this.#engine = engine;
    this.#log = log;
    this.admitter = engine.admitter();
    engine.listeners.add(({ status, key }) => {
      if (this.#hasBacklog || status === 'queued' || key !== null) this.#pumpSoon();
    });
  }

  get #hasRoom(): boolean {
    return !this.#isStopped && this.#engine.executions.size < sectionOf(this.#engine.runtime.config, server).max_runs;
  }

  /**
   * Stores a run, and starts it at once if nothing is ahead of it. Call it inside a write. With `keepSkipped`, a run
   * that `overlap: skip` turns away is stored as cancelled, for a caller who needs one to look at.
   */
  admit(candidate: Candidate, keepSkipped = false): Admission {
    const engine = this.#engine;
    const here =
      this.#hasRoom && !this.#hasBacklog ? { owner: engine.owner, claim: true, ...this.admitter } : this.admitter;
    const admitter = this.handsOverTo ? { ...this.admitter, supplier: this.handsOverTo } : here;
    const admission = admit(engine.store, candidate, admitter);
    if (admission.outcome === 'skipped' && keepSkipped)
      return { ...admission, run: recordSkipped(engine.store, candidate, this.admitter, admission.run).id };
    if (admission.outcome !== 'started') return admission;
    if (admission.row.status === 'running') this.#execute(admission.row);
    else this.#hasBacklog ||= admission.row.holds === 1;
    const isReplacing = candidate.plan.concurrency?.overlap === 'replace';
    const announce = (): void => {
      if (isReplacing) engine.lookAtRuns();
      engine.announce(admission.row);
    };
    engine.store.db
      .committed()
      .then(announce)
      .catch(() => {});
    return admission;
  }

  #execute(run: RunRow): void {
    this.#engine
      .execute(run)
      .catch((error) => this.#log('warn', 'run lost', { run: run.id, problem: messageOf(error) }));
  }

  #next(): RunRow | undefined {
    const { store, executions } = this.#engine;
    const hasSuspect =
      this.#suspect && executions.has(this.#suspect.run.id) && performance.now() - this.#suspect.since < PROBATION_MS;
    const values = [
      this.admitter.project,
      this.admitter.supplier,
      this.onlyTrigger ?? null,
      hasSuspect ? SUSPECT_CRASHES : Number.MAX_SAFE_INTEGER,
    ];
    const after = (workflow: string) =>
      store.runs.selectLive(`${READY} AND workflow > ? ORDER BY workflow, seq LIMIT 1`, ...values, workflow)[0];
    return after(this.#lastWorkflow) ?? after('');
  }

  /** The suspect before this one has lasted alone, so the next death is not counted against it. */
  #suspectNext(run: RunRow): void {
    const { store, executions } = this.#engine;
    const cleared = this.#suspect?.run;
    if (cleared && executions.has(cleared.id)) store.runs.update(cleared, { crashes: cleared.crashes - 1 });
    this.#suspect = { run, since: performance.now() };
  }

  #pumpSoon(): void {
    if (this.#isPumping) return;
    this.#isPumping = true;
    // After the microtasks, so that all the runs that one commit has ended make one look at the queue.
    process.nextTick(() => {
      this.#isPumping = false;
      try {
        this.#pump();
      } catch (error) {
        this.#log('error', 'runs cannot be started', { problem: messageOf(error) });
      }
    });
  }

  #pump(): void {
    const { store, owner } = this.#engine;
    // Without room the queue is not looked at, so it must be taken to hold something.
    this.#hasBacklog = true;
    while (this.#hasRoom) {
      // The write lock is taken only when there is work, and the choice is made again under it.
      const run =
        (store.db.isWriting || this.#next()) &&
        store.db.write(() => {
          const next = this.#next();
          if (next && next.crashes >= SUSPECT_CRASHES) this.#suspectNext(next);
          return next && claim(store, next, owner);
        });
      this.#hasBacklog = Boolean(run);
      if (!run) return;
      this.#lastWorkflow = run.workflow;
      this.#execute(run);
      store.db
        .committed()
        .then(() => this.#engine.announce(run))
        .catch(() => {});
    }
  }

  /** Recovers the runs of dead owners. After a laptop's sleep every lease looks lapsed, so live owners get time to renew. */
  #sweep(now: number): void {
    const engine = this.#engine;
    const { store } = engine;
    if (this.#sweptAt > 0 && now - this.#sweptAt > LEASE_MS / 2) this.#awakeSince = now;
    this.#sweptAt = now;
    const trustsLeases = Math.abs(now - this.#awakeSince) > LEASE_MS;
    const isLeft = (run: RunRow): boolean =>
      run.ended_at === null &&
      engine.mayTake(run) &&
      (this.onlyTrigger ?? run.trigger) === run.trigger &&
      !engine.executions.has(run.id) &&
      (trustsLeases ? isAbandoned(run) : hasExited(run.owner ?? ''));
    for (const { id, workflow } of store.runs
      .selectLive("status IN ('running', 'queued') AND ended_at IS NULL AND owner IS NOT NULL")
      .filter(isLeft)) {
      store.db.write(() => {
        const run = store.runs.require(id);
        if (!isLeft(run)) return;
        const recovered = requeueAbandoned(store, run);
        if (recovered.ended_at !== null) engine.onRest(recovered);
        this.#log('warn', 'run recovered from a dead process', { run: id, workflow });
      });
    }
  }

  /** Wakes the runs that are due, and takes up what other processes have queued or left. */
  tick(): void {
    const { store } = this.#engine;
    const now = Date.now();
    if (Math.abs(now - this.#sweptAt) >= SWEEP_MS) this.#sweep(now);
    if (store.db.get('SELECT 1 FROM runs WHERE wake_at <= ? LIMIT 1', now)) {
      store.db.write(() => store.db.run("UPDATE runs SET status = 'queued', wake_at = NULL WHERE wake_at <= ?", now));
    }
    this.#pump();
  }

  /** Starts nothing more, and hands each run back to the queue once its running steps have finished. */
  async drain(graceMs: number): Promise<void> {
    this.#isStopped = true;
    const executions = [...this.#engine.executions.values()];
    await Promise.allSettled(executions.flatMap((execution) => [execution.release(graceMs), execution.done]));
  }
}
