import { StoredJournal } from '../../store/journal.ts';
import type { RunRow } from '../../store/runs.ts';
import type { Store } from '../../store/store.ts';
import { makePrivateDir } from '../../system/files.ts';
import { ledgerOf } from '../../system/ledger.ts';
import { atMost, nextTurn } from '../../system/timer.ts';
import { Scope } from '../interpreter/scope.ts';
import { brokenBy, type HaltRequest, interpret, type RunFacts, type RunResult } from '../interpreter/workflow.ts';
import { type Journal, type Watcher, watched } from '../journal.ts';
import { HELD_WITH_RESOURCES_MS, type Idle, type JournalHost } from '../journal-host.ts';
import { localHost } from '../local-host.ts';
import { Resources } from '../resources.ts';
import type { Runtime } from '../runtime.ts';
import { endInterrupted, type Tracked, tidyUp } from './leftovers.ts';
import { closeEntries, endRun, factsOf, lackingPasswords, legacyOf, parkRun, releaseRun } from './stay.ts';

export interface ExecutionSetting {
  store: Store;
  runtime: Runtime;
  holdSleepsMs: number;
  watcher?: Watcher;
  /** Called in the write in which the run ends or starts to wait. */
  onRest?(run: RunRow): void;
}

/** One stay of a run in this process: from its claim until it ends, starts to wait, or is lost. */
export class Execution {
  readonly run: RunRow;
  /** Gives the run as this stay left it, on disk. Rejects if the run was lost. */
  readonly done: Promise<RunRow>;
  readonly #setting: ExecutionSetting;
  readonly #stored: StoredJournal;
  readonly #journal: Journal;
  readonly #host: JournalHost;
  readonly #resources = new Resources();
  readonly #scope = new Scope();
  readonly #cleanup = new Scope();
  readonly #budget: { spent: number; tokens?: number } = { spent: 0 };
  readonly #facts: RunFacts;
  readonly #tracked: Tracked;
  #halt: HaltRequest | undefined;
  #signals: number;
  #isLeaving = false;
  #isLost = false;
  #isCutShort = false;
  #resolve: (run: RunRow) => void = () => {};
  #reject: (reason: unknown) => void = () => {};

  constructor(setting: ExecutionSetting, run: RunRow) {
    const { store, runtime, watcher, holdSleepsMs } = setting;
    this.run = run;
    this.#setting = setting;
    this.#signals = run.signals;
    this.done = new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
    });
    this.#stored = new StoredJournal(store, run, (reason) => this.lose(reason));
    this.#journal = watcher ? watched(this.#stored, watcher) : this.#stored;
    this.#facts = factsOf(run, store.scratchDir(run.id));
    this.#tracked = { id: run.id, ledger: ledgerOf(store.dir, run.id) };
    this.#host = localHost(
      {
        runtime,
        run: this.#facts,
        journal: this.#journal,
        state: this.#stored.state,
        resources: this.#resources,
        budget: this.#budget,
        ledger: this.#tracked.ledger,
      },
      {
        pausedMs: run.paused_ms,
        holdSleepsMs: () => Math.max(holdSleepsMs, this.#resources.size > 0 ? HELD_WITH_RESOURCES_MS : 0),
        onIdle: (idle) => this.#park(idle),
      },
    );
    this.notice(run);
    this.#interpret().then(
      (result) => this.#finish(result),
      (error) => this.#finish(brokenBy(error)),
    );
  }

  async #interpret(): Promise<RunResult> {
    const { store, runtime } = this.#setting;
    const plan = store.plan(this.run.plan);
    this.#budget.tokens = plan.budget?.tokens;
    if (this.run.fence > 1) await this.#takeOver();
    if (plan.scratch) makePrivateDir(this.#facts.dir);
    await runtime.prepare(plan);
    const { inputs, gone } = store.passwords.unseal(this.run);
    if (gone.length > 0) return lackingPasswords(this.run, gone);
    const result = await interpret(
      plan,
      { run: this.#facts, inputs, scope: this.#scope, cleanup: this.#cleanup, cause: () => this.#halt },
      this.#host,
    );
    if (!this.#isLost && !this.#isCutShort) await tidyUp(this.#tracked, plan, result);
    return result;
  }

  /** Reads the journal, and ends the processes of the steps that the last owner left unfinished. */
  async #takeOver(): Promise<void> {
    this.#stored.load();
    const { tokens, unfinished } = legacyOf(this.#stored.entries());
    this.#budget.spent += tokens;
    if (unfinished.length === 0) return;
    await this.#stored.committed();
    if (!this.#isLost)
      await endInterrupted(this.#tracked, this.#journal, unfinished, () => !this.#scope.halt && !this.#isLeaving);
  }

  /** Acts on what others have written to the run's row. */
  notice({ halt, signals }: Pick<RunRow, 'halt' | 'signals'>): void {
    if (halt !== null && !this.#halt) {
      this.#halt = JSON.parse(halt);
      this.#scope.end('abort');
    }
    if (signals === this.#signals) return;
    this.#signals = signals;
    this.#host.poll();
  }

  /** Cuts `finally` short too. */
  abortCleanup(): void {
    this.#cleanup.end('abort');
  }

  async #leave(write: () => RunRow): Promise<void> {
    if (this.#isLeaving) return;
    this.#isLeaving = true;
    void this.#host.suspend();
    if (this.#resources.size > 0) await this.#resources.close();
    const run = this.#stored.fenced(() => {
      const left = write();
      if (left.status !== 'queued') this.#setting.onRest?.(left);
      return left;
    });
    if (!run) return;
    await this.#stored.committed();
    this.#stored.close();
    if (!this.#isLost) this.#resolve(run);
  }

  async #finish(result: RunResult): Promise<void> {
    if (this.#isCutShort) return;
    const { store, runtime } = this.#setting;
    return this.#leave(() => {
      closeEntries(this.#stored.entries(), (entry) => this.#journal.put(entry));
      return endRun(store, this.run, result, runtime.secrets);
    });
  }

  #park(idle: Idle): Promise<void> {
    return this.#leave(() =>
      parkRun(this.#setting.store, this.run, idle, { signals: this.#signals, isHalted: this.#halt !== undefined }),
    );
  }

  /** Hands the run back to the queue once its running steps have finished. Those that outlast `graceMs` are cut short. */
  async release(graceMs: number): Promise<void> {
    const idle = this.#host.suspend().then(() => true);
    if (await atMost(graceMs, idle)) await nextTurn();
    else {
      // The journal must keep those steps as started, so that the next owner applies the effect rules to them.
      this.#isCutShort = true;
      this.#stored.freeze();
      this.#scope.end('abort');
      this.#cleanup.end('abort');
      await idle;
    }
    await this.#leave(() => releaseRun(this.#setting.store, this.run));
  }

  /** The run belongs to another process now, or its journal cannot be written. Its steps are ended, and nothing is recorded. */
  lose(reason: unknown): void {
    if (this.#isLost) return;
    this.#isLost = true;
    this.#isLeaving = true;
    this.#stored.close();
    const idle = this.#host.suspend();
    this.#scope.end('abort');
    this.#cleanup.end('abort');
    void idle.then(() => this.#resources.close()).then(() => this.#reject(reason));
  }
}
