import type { Entry, LogLine } from '../run/journal.ts';
import type { Json } from '../values/json.ts';
import { loadValue, storeValue } from './blobs.ts';
import type { Database } from './database.ts';

interface EntryRow {
  seq: number;
  changed_at: number;
  entry: string;
  args: string | null;
  output: string | null;
}

export type StoredEntry = Entry & { changedAt: number };
export type StoredLine = LogLine & { seq: number };

/** One run's journal and log in the store. Methods that change them must be called inside a write. */
export class Entries {
  readonly #db: Database;
  readonly #run: number;
  readonly #blobs: string;

  constructor(db: Database, run: number, blobs: string) {
    this.#db = db;
    this.#run = run;
    this.#blobs = blobs;
  }

  #parse(row: EntryRow, withOutput: boolean): StoredEntry {
    const entry: StoredEntry = JSON.parse(row.entry);
    entry.changedAt = row.changed_at;
    if (row.args !== null) entry.args = row.args;
    if (row.output !== null && withOutput) entry.output = loadValue(this.#blobs, row.output);
    return entry;
  }

  get(path: string): StoredEntry | undefined {
    const row = this.#db.get<EntryRow>('SELECT * FROM journal WHERE run = ? AND path = ?', this.#run, path);
    return row && this.#parse(row, true);
  }

  /** In the order in which they were first written. Outputs can be large, so they are read only on request. */
  all({ outputs = false, since = 0 } = {}): StoredEntry[] {
    const columns = `changed_at, entry, args, ${outputs ? 'output' : 'NULL AS output'}`;
    const rows = this.#db.all<EntryRow>(
      `SELECT ${columns} FROM journal WHERE run = ? AND changed_at >= ? ORDER BY seq`,
      this.#run,
      since,
    );
    return rows.map((row) => this.#parse(row, outputs));
  }

  /** Each output with its path, a page at a time, since all of them together may not fit in memory. */
  *outputs(): Generator<[string, Json]> {
    const sql =
      'SELECT path, output FROM journal WHERE run = ? AND path > ? AND output NOT NULL ORDER BY path LIMIT 1000';
    for (let after: string | undefined = ''; after !== undefined; ) {
      const rows: { path: string; output: string }[] = this.#db.all(sql, this.#run, after);
      for (const { path, output } of rows) yield [path, loadValue(this.#blobs, output)];
      after = rows.at(-1)?.path;
    }
  }

  /** The entries whose path sorts after this one. Each output is read only when its turn comes. */
  *after(path: string): Generator<StoredEntry> {
    const sql = 'SELECT * FROM journal WHERE run = ? AND path > ? ORDER BY path LIMIT 1000';
    for (let last: string | undefined = path; last !== undefined; ) {
      const rows: (EntryRow & { path: string })[] = this.#db.all(sql, this.#run, last);
      for (const row of rows) yield this.#parse(row, true);
      last = rows.at(-1)?.path;
    }
  }

  /** The questions that no person has answered yet. */
  questions(): StoredEntry[] {
    const sql = `SELECT * FROM journal WHERE run = ? AND path LIKE '%!wait%' AND entry ->> 'kind' = 'person' AND entry ->> 'status' = 'waiting' ORDER BY seq`;
    return this.#db.all<EntryRow>(sql, this.#run).map((row) => this.#parse(row, true));
  }

  /** One page of the steps and groups, without their outputs. */
  steps(after: number, limit: number): (StoredEntry & { seq: number })[] {
    const sql = `SELECT seq, changed_at, entry, args, NULL AS output FROM journal WHERE run = ? AND seq > ? AND instr(path, '!') = 0 ORDER BY seq LIMIT ?`;
    return this.#db
      .all<EntryRow>(sql, this.#run, after, limit)
      .map((row) => ({ ...this.#parse(row, false), seq: row.seq }));
  }

  /** One page of the steps and groups that changed from `since` on, without values. By path, which needs no sorting. */
  changedSteps(since: number, after: string, limit: number): (Entry & { seq: number })[] {
    const sql = `SELECT seq, entry FROM journal WHERE run = ? AND path > ? AND changed_at >= ? AND instr(path, '!') = 0 ORDER BY path LIMIT ?`;
    return this.#db
      .all<Pick<EntryRow, 'seq' | 'entry'>>(sql, this.#run, after, since, limit)
      .map(({ seq, entry }) => Object.assign(JSON.parse(entry), { seq }));
  }

  countSteps(): number {
    const sql = `SELECT count(*) AS n FROM journal WHERE run = ? AND instr(path, '!') = 0`;
    return this.#db.get<{ n: number }>(sql, this.#run)?.n ?? 0;
  }

  lastLine(): number {
    return this.#db.get<{ seq: number | null }>('SELECT max(seq) AS seq FROM logs WHERE run = ?', this.#run)?.seq ?? 0;
  }

  finishedSteps(): number {
    const sql = `SELECT count(*) AS n FROM journal WHERE run = ? AND entry ->> 'kind' = 'step' AND entry ->> 'status' != 'running'`;
    return this.#db.get<{ n: number }>(sql, this.#run)?.n ?? 0;
  }

  lastSeq(): number {
    return (
      this.#db.get<{ seq: number | null }>('SELECT max(seq) AS seq FROM journal WHERE run = ?', this.#run)?.seq ?? 0
    );
  }

  /** `seq` counts only for a path that is new. */
  put({ args, output, changedAt: _changedAt, ...rest }: Entry & { changedAt?: number }, seq = 0): void {
    const sql = `INSERT INTO journal VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (run, path)
       DO UPDATE SET changed_at = excluded.changed_at, entry = excluded.entry, args = excluded.args, output = excluded.output`;
    const stored = output === undefined ? null : storeValue(this.#db, this.#blobs, output);
    this.#db.run(sql, this.#run, rest.path, seq, Date.now(), JSON.stringify(rest), args ?? null, stored);
  }

  delete(path: string): void {
    this.#db.run('DELETE FROM journal WHERE run = ? AND path = ?', this.#run, path);
  }

  log({ path, at, stream, text }: LogLine): void {
    const sql = 'INSERT INTO logs (run, path, at, stream, text) VALUES (?, ?, ?, ?, ?)';
    this.#db.run(sql, this.#run, path, at, stream, storeValue(this.#db, this.#blobs, text));
  }

  /** One page of the log. With `step`, only the lines of that step and of those inside it. */
  lines(after: number, limit: number, step = ''): StoredLine[] {
    const sql = `SELECT seq, path, at, stream, text FROM logs WHERE run = ? AND seq > ? AND (? = '' OR instr('/' || replace(path, '@', '/') || '/', ?) OR path = ?) ORDER BY seq LIMIT ?`;
    const rows = this.#db.all<StoredLine>(sql, this.#run, after, step, `/${step}/`, step, limit);
    return rows.map((row) => ({ ...row, text: String(loadValue(this.#blobs, row.text)) }));
  }
}
