import type { Effect } from '../contract/step.ts';
import type { Failure } from '../values/errors.ts';
import type { Json, JsonObject } from '../values/json.ts';
import type { Note } from './interpreter/host.ts';

export type Artifact = { path: string; mediaType: string; sha256: string; bytes: number };

export type EntryStatus = Note['status'] | 'waiting' | 'previewed';

/** One line of a run's journal. There is at most one for each path. */
export type Entry = {
  path: string;
  /**
   * `step` was performed, and its result answers a replay. `note` is only shown. `sleep`, `person` and `deadline` are
   * waits. `ending`, `settled`, `clock` and `memo` keep what a replay could not derive.
   */
  kind: 'step' | 'note' | 'sleep' | 'person' | 'deadline' | 'ending' | 'settled' | 'clock' | 'memo';
  status: EntryStatus;
  startedAt: number;
  endedAt?: number;
  action?: string;
  name?: string;
  effect?: Effect;
  /** The arguments as JSON; for large ones, `sha256:HASH` followed by their start. */
  args?: string;
  output?: Json;
  error?: Failure;
  /** A skip's condition, a stop's message or a dry run's preview. */
  reason?: string;
  withheld?: string[];
  tokens?: number;
  artifacts?: Artifact[];
  /** What the step has to say in the run's receipt, by subject. */
  attested?: Record<string, JsonObject>;
  /** When a wait ends: by the wall clock, or for a deadline by the run's own. */
  until?: number;
  /** A person has asked for this interrupted step to run again. */
  rerun?: boolean;
};

export function memoEntry(path: string, output?: Json, args?: string): Entry {
  return { path, kind: 'memo', status: 'succeeded', startedAt: Date.now(), args, output };
}

export type LogLine = { path: string; at: number; stream: 'stdout' | 'stderr' | 'log'; text: string };

/** One run's entries, as its owner sees them. */
export interface Journal {
  /** A finished step's output is there only where a replay needs it. */
  get(path: string): Entry | undefined;
  entries(): Iterable<Entry>;
  put(entry: Entry): void;
  log(line: LogLine): void;
  /** Resolves when all that was put is on disk, or else once the run's scopes have been aborted. */
  committed(): Promise<void>;
  /** Reads one entry again, for the answer that another process may have given. */
  refresh(path: string): Entry | undefined;
}

/** Values that a workflow keeps between runs. */
export interface StateStore {
  get(workflow: string, key: string): Json | undefined | Promise<Json | undefined>;
  /** Calls `remember` with the previous value in the same transaction as the write. */
  swap(
    workflow: string,
    key: string,
    value: Json,
    remember: (previous: Json | undefined) => void,
  ): void | Promise<void>;
}

/** The journal of a run that nobody will resume: a test or a dry run. */
export class MemoryJournal implements Journal {
  readonly #entries = new Map<string, Entry>();
  readonly lines: LogLine[] = [];

  get(path: string): Entry | undefined {
    return this.#entries.get(path);
  }

  refresh(path: string): Entry | undefined {
    return this.get(path);
  }

  entries(): Iterable<Entry> {
    return this.#entries.values();
  }

  put(entry: Entry): void {
    this.#entries.set(entry.path, entry);
  }

  log(line: LogLine): void {
    this.lines.push(line);
  }

  async committed(): Promise<void> {}
}

export interface Watcher {
  entry?(entry: Entry): void;
  log?(line: LogLine): void;
}

/** The same journal, which also tells a watcher of everything that is written. */
export function watched(journal: Journal, watcher: Watcher): Journal {
  return {
    get: (path) => journal.get(path),
    refresh: (path) => journal.refresh(path),
    entries: () => journal.entries(),
    committed: () => journal.committed(),
    put(entry) {
      journal.put(entry);
      watcher.entry?.(entry);
    },
    log(line) {
      journal.log(line);
      watcher.log?.(line);
    },
  };
}
