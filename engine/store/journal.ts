import type { Entry, Journal, LogLine, StateStore } from '../run/journal.ts';
import { Refusal } from '../values/errors.ts';
import type { Entries } from './entries.ts';
import type { RunRow } from './runs.ts';
import type { Store } from './store.ts';

/** A run's journal in the store. Every write first proves, by the fencing number, that this process still owns the run. */
export class StoredJournal implements Journal {
  readonly #store: Store;
  readonly #run: RunRow;
  readonly #entries: Entries;
  readonly #known = new Map<string, Entry>();
  readonly #onLost: (reason: unknown) => void;
  #seq = 0;
  #provenIn: number;
  #isFrozen = false;
  #isClosed = false;
  #isInWrite = false;

  /** Make it in the write that claimed the run. */
  constructor(store: Store, run: RunRow, onLost: (reason: unknown) => void) {
    this.#store = store;
    this.#run = run;
    this.#entries = store.entries(run);
    this.#onLost = onLost;
    this.#provenIn = store.db.serial;
  }

  /** Reads what earlier owners wrote. */
  load(): void {
    for (const entry of this.#entries.all({ outputs: true })) this.#known.set(entry.path, entry);
    this.#seq = this.#entries.lastSeq();
  }

  /** Runs `work` in a write, unless the run has been lost. */
  fenced<T>(work: () => T): T | undefined {
    if (this.#isClosed) return undefined;
    // The failure of a part must stop the whole, or state could change without the memo of what it was.
    if (this.#isInWrite) return work();
    const { db } = this.#store;
    this.#isInWrite = true;
    try {
      return db.write(() => {
        if (
          this.#provenIn !== db.serial &&
          !db.get('SELECT 1 FROM runs WHERE seq = ? AND fence = ?', this.#run.seq, this.#run.fence)
        )
          throw takenOver(this.#run);
        this.#provenIn = db.serial;
        return work();
      });
    } catch (error) {
      this.#onLost(error);
      return undefined;
    } finally {
      this.#isInWrite = false;
    }
  }

  get(path: string): Entry | undefined {
    return this.#known.get(path);
  }

  refresh(path: string): Entry | undefined {
    // Inside the write lock, so that an answer cannot arrive between this read and an expiry.
    const entry = this.fenced(() => this.#entries.get(path));
    if (entry) this.#known.set(path, entry);
    return entry;
  }

  entries(): Iterable<Entry> {
    return this.#known.values();
  }

  put(entry: Entry): void {
    const isDone = entry.kind === 'step' && entry.status === 'succeeded';
    this.#known.set(
      entry.path,
      isDone ? { path: entry.path, kind: 'step', status: 'succeeded', startedAt: entry.startedAt } : entry,
    );
    if (!this.#isFrozen) this.fenced(() => this.#entries.put(entry, ++this.#seq));
  }

  log(line: LogLine): void {
    this.fenced(() => this.#entries.log(line));
  }

  committed(): Promise<void> {
    return this.#store.db.committed().catch(this.#onLost);
  }

  get state(): StateStore {
    const of = (workflow: string) => this.#store.state(workflow);
    return {
      get: (workflow, key) => of(workflow).get(key),
      swap: (workflow, key, value, remember) =>
        this.fenced(() => {
          remember(of(workflow).get(key));
          of(workflow).set(key, value);
        }),
    };
  }

  /** No more entries are written. */
  freeze(): void {
    this.#isFrozen = true;
  }

  /** Nothing more is written. */
  close(): void {
    this.#isClosed = true;
  }
}

export function takenOver({ id }: Pick<RunRow, 'id'>): Refusal {
  return new Refusal('conflict', `Another process has taken over the run ${id}.`);
}
