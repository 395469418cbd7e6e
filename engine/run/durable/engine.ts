import type { Services } from '../../contract/context.ts';
import type { Project } from '../../project/project.ts';
import { type Config, sectionOf, server } from '../../project/settings.ts';
import { settleIn } from '../../project/settle.ts';
import { takenOver } from '../../store/journal.ts';
import type { RunRow } from '../../store/runs.ts';
import { Store } from '../../store/store.ts';
import { Refusal } from '../../values/errors.ts';
import type { Watcher } from '../journal.ts';
import { Runtime } from '../runtime.ts';
import type { Admitter } from './admission.ts';
import { Execution } from './execution.ts';
import { queueNotice } from './notify.ts';
import { LEASE_MS, liveServer, newOwner, RENEW_MS } from './owner.ts';

/** How often an owner looks for a cancel or an answer from another process. */
const POLL_MS = 100;

export interface EngineOptions {
  services?: Services;
  /** A run with only longer sleeps left gives up its process. By default every sleep keeps it. */
  holdSleepsMs?: number;
}

/** A process's hold on a store: the runs that it owns, and their leases. */
export class Engine {
  readonly store: Store;
  readonly runtime: Runtime;
  readonly owner = newOwner();
  readonly executions = new Map<string, Execution>();
  /** Runs that this process keeps while they wait for their concurrency key. */
  readonly kept = new Set<number>();
  /** Told of a run whose status this process has changed, once that is on disk. */
  readonly listeners = new Set<(run: RunRow) => void>();
  /** Called in the write in which a run ends or starts to wait. */
  readonly onRest = (run: RunRow): void => queueNotice(this.store, this.runtime, run);
  readonly #place: string;
  readonly #holdSleepsMs: number;
  readonly #timer: NodeJS.Timeout;
  #renewedAt = Date.now();
  #foreignVersion = 0;

  constructor(project: Project, config: Config, { services, holdSleepsMs = Infinity }: EngineOptions = {}) {
    this.runtime = new Runtime(project, config, services);
    this.store = new Store(project.stateDir);
    this.#place = settleIn(this.store, project.projectDir);
    this.#holdSleepsMs = holdSleepsMs;
    this.store.db.onLoss = (error) => {
      for (const execution of this.executions.values()) execution.lose(error);
    };
    this.#timer = setInterval(() => this.#keepLeases(), POLL_MS);
  }

  get supplier(): string {
    return this.runtime.context.services.name;
  }

  /** Who admits a run here. The link to it points at the server that is up, or else at where one would be. */
  admitter(serverUrl?: string): Admitter {
    const { url, port } = sectionOf(this.runtime.config, server);
    const baseUrl = url?.replace(/\/+$/, '') ?? serverUrl ?? liveServer(this.store)?.url ?? `http://127.0.0.1:${port}`;
    return { project: this.#place, supplier: this.supplier, baseUrl };
  }

  /** A run's steps need the project folder and the secrets that it was started with. */
  mayTake(run: RunRow): boolean {
    return run.project === this.#place && run.supplier === this.supplier;
  }

  /** Executes a run that has just been claimed, until it ends or starts to wait. Call it in the claim's write. */
  async execute(run: RunRow, watcher?: Watcher): Promise<RunRow> {
    const { store, runtime, onRest } = this;
    const execution = new Execution({ store, runtime, holdSleepsMs: this.#holdSleepsMs, watcher, onRest }, run);
    this.executions.set(run.id, execution);
    const left = await execution.done.finally(
      () => this.executions.get(run.id) === execution && this.executions.delete(run.id),
    );
    this.announce(left);
    return left;
  }

  announce(run: RunRow): void {
    for (const listener of this.listeners) listener(run);
  }

  /** Changes a run from outside its execution, and waits until that is on disk. */
  async steer(id: string, change: (run: RunRow) => RunRow): Promise<RunRow> {
    const run = this.store.db.write(() => change(this.store.runs.require(id)));
    await this.store.db.committed();
    this.executions.get(id)?.notice(run);
    this.announce(run);
    return run;
  }

  /** Tells each execution what has been written to its run since. */
  lookAtRuns(): void {
    if (this.executions.size === 0) return;
    const sql = 'SELECT fence, halt, signals FROM runs WHERE seq = ?';
    for (const execution of [...this.executions.values()]) {
      const row = this.store.db.get<Pick<RunRow, 'fence' | 'halt' | 'signals'>>(sql, execution.run.seq);
      if (row?.fence === execution.run.fence) execution.notice(row);
      else execution.lose(takenOver(execution.run));
    }
  }

  #keepLeases(): void {
    const { db } = this.store;
    try {
      const version = this.executions.size > 0 ? db.foreignVersion() : this.#foreignVersion;
      if (version !== this.#foreignVersion) this.lookAtRuns();
      this.#foreignVersion = version;
      const now = Date.now();
      if (Math.abs(now - this.#renewedAt) < RENEW_MS) return;
      this.#renewedAt = now;
      for (const seq of [...this.kept, ...[...this.executions.values()].map(({ run }) => run.seq)]) {
        db.write(() =>
          db.run('UPDATE runs SET lease_until = ? WHERE seq = ? AND owner = ?', now + LEASE_MS, seq, this.owner),
        );
      }
    } catch (error) {
      // A write that failed has already ended every execution, with its cause.
      if (!(error instanceof Refusal)) throw error;
    }
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    await this.runtime.close();
    this.store.close();
  }
}
