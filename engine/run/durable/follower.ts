import type { Entries, StoredEntry, StoredLine } from '../../store/entries.ts';
import type { RunRow } from '../../store/runs.ts';
import type { Store } from '../../store/store.ts';

const LINES_AT_ONCE = 500;
/** An entry is stamped when it is written and seen when it is committed, which is at most this much later. */
export const COMMIT_LAG_MS = 2000;

/** Reads what has been added to a run's journal and log since the last look, whichever process wrote it. */
export class Follower {
  readonly #entries: Entries;
  #seen = new Map<string, string>();
  #since = 0;
  #line = 0;

  constructor(store: Store, run: RunRow) {
    this.#entries = store.entries(run);
  }

  /** Leaves out what is there now. */
  skipPast(): this {
    this.entries();
    this.#line = this.#entries.lastLine();
    return this;
  }

  entries(): StoredEntry[] {
    const now = Date.now();
    const recent = this.#entries.all({ since: this.#since });
    const stamp = ({ status, changedAt }: StoredEntry): string => `${status} ${changedAt}`;
    const changed = recent.filter((entry) => this.#seen.get(entry.path) !== stamp(entry));
    this.#seen = new Map(recent.map((entry) => [entry.path, stamp(entry)]));
    this.#since = Math.max(this.#since, now - COMMIT_LAG_MS);
    return changed;
  }

  /** One page; call it again until it gives none. */
  lines(): StoredLine[] {
    const lines = this.#entries.lines(this.#line, LINES_AT_ONCE);
    this.#line = lines.at(-1)?.seq ?? this.#line;
    return lines;
  }
}
