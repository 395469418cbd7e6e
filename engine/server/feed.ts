import type { Engine } from '../run/durable/engine.ts';
import type { RunRow } from '../store/runs.ts';

const isAtRest = (run: RunRow): boolean =>
  run.ended_at !== null || (run.status === 'waiting' && run.paused_at !== null);

type Listener = (run: RunRow) => void;
/** It gets no run when the server shuts down first. */
type Waiter = (run: RunRow | undefined) => void;

/** Changes of status, in this process and in others. */
export class RunFeed {
  readonly #engine: Engine;
  readonly #waiters = new Map<string, Set<Waiter>>();
  readonly #subscribers = new Set<Listener>();
  /** The status of each live run as the subscribers last heard it. */
  #told = new Map<string, string>();
  #newest = 0;
  #version = 0;

  constructor(engine: Engine) {
    this.#engine = engine;
    engine.listeners.add((run) => this.#tell(run));
  }

  #tell(run: RunRow): void {
    for (const waiter of this.#waiters.get(run.id) ?? []) waiter(run);
    if (this.#subscribers.size === 0 || this.#told.get(run.id) === run.status) return;
    this.#newest = Math.max(this.#newest, run.seq);
    if (run.ended_at === null) this.#told.set(run.id, run.status);
    else this.#told.delete(run.id);
    for (const subscriber of this.#subscribers) subscriber(run);
  }

  #live(): Map<string, string> {
    const rows = this.#engine.store.db.all<Pick<RunRow, 'id' | 'status'>>(
      'SELECT id, status FROM runs INDEXED BY runs_live WHERE ended_at IS NULL',
    );
    return new Map(rows.map(({ id, status }) => [id, status]));
  }

  /** Gives the function that ends the subscription. */
  subscribe(listener: Listener): () => void {
    if (this.#subscribers.size === 0) {
      this.#told = this.#live();
      this.#newest = this.#engine.store.runs.list({ limit: 1 })[0]?.seq ?? 0;
    }
    this.#subscribers.add(listener);
    return () => this.#subscribers.delete(listener);
  }

  /** Calls `done` once, when the run ends or waits for a person. Gives the function that gives up. */
  onRest(id: string, done: Waiter): () => void {
    const waiters = this.#waiters.get(id) ?? new Set();
    const leave = (): void => {
      if (waiters.delete(waiter) && waiters.size === 0) this.#waiters.delete(id);
    };
    const waiter = (run: RunRow | undefined): void => {
      if (run && !isAtRest(run)) return;
      leave();
      done(run);
    };
    this.#waiters.set(id, waiters.add(waiter));
    // A run that executes here will be announced. Any other may be at rest already.
    if (!this.#engine.executions.has(id)) waiter(this.#engine.store.runs.require(id));
    return leave;
  }

  releaseWaiters(): void {
    for (const waiters of [...this.#waiters.values()]) for (const waiter of waiters) waiter(undefined);
  }

  /** Finds the changes that nobody has announced: those of other processes, and runs that a newer one replaced. */
  tick(): void {
    const { runs, db } = this.#engine.store;
    const version = db.foreignVersion() + db.serial;
    if (version === this.#version || db.isWriting) return;
    this.#version = version;
    const { brief = [], moved = [] } = this.#subscribers.size > 0 ? this.#untold() : {};
    const elsewhere = [...this.#waiters.keys()].filter((id) => !this.#engine.executions.has(id));
    for (const run of [...brief, ...[...new Set([...moved, ...elsewhere])].flatMap((id) => runs.get(id) ?? [])])
      this.#tell(run);
  }

  /** The runs that began and ended unseen, and the ids of those whose status is not the one that was told. */
  #untold(): { brief: RunRow[]; moved: string[] } {
    const live = this.#live();
    return {
      brief: this.#engine.store.runs.select('seq > ? AND ended_at IS NOT NULL ORDER BY seq LIMIT 1000', this.#newest),
      moved: [...this.#told.keys(), ...live.keys()].filter((id) => live.get(id) !== this.#told.get(id)),
    };
  }
}
