import type { SQLInputValue } from 'node:sqlite';
import { Refusal } from '../values/errors.ts';
import type { Database } from './database.ts';

const LIVE = ['queued', 'running', 'waiting'] as const;
export const STATUSES = [...LIVE, 'succeeded', 'failed', 'cancelled'] as const;
export type Status = (typeof STATUSES)[number];

export interface RunRow {
  seq: number;
  id: string;
  workflow: string;
  plan: string;
  project: string;
  /** Who supplies its secrets, model and agent. */
  supplier: string;
  trigger: string;
  url: string;
  status: Status;
  /** The concurrency key, as JSON. */
  key: string | null;
  key_limit: number;
  /** 1 once nothing stands in its way: it has its concurrency key, or needs none. */
  holds: number;
  owner: string | null;
  /** Rises with each new owner. Only the owner that knows the current number may write. */
  fence: number;
  lease_until: number | null;
  wake_at: number | null;
  /** Set while it waits for a person. */
  paused_at: number | null;
  paused_ms: number;
  /** How many owners have died in a row, and how many steps had finished at the last of those deaths. */
  crashes: number;
  progress: number;
  /** Rises with each answer, so that the owner knows to look. */
  signals: number;
  /** A `HaltRequest` as JSON. */
  halt: string | null;
  created_at: number;
  started_at: number | null;
  ended_at: number | null;
  error: string | null;
  message: string | null;
  inputs: string;
  outputs: string | null;
}

export interface RunFilter {
  workflow?: string;
  status?: Status;
  /** Only runs older than the one with this `seq`. */
  before?: number;
  limit: number;
}

const NEW_RUN = {
  wake_at: null,
  paused_at: null,
  paused_ms: 0,
  crashes: 0,
  progress: 0,
  signals: 0,
  halt: null,
  ended_at: null,
  error: null,
  message: null,
  outputs: null,
};

type NewRun = Omit<RunRow, 'seq' | keyof typeof NEW_RUN>;

const SAME_KEY = 'workflow = ? AND key = ? AND key IS NOT NULL AND ended_at IS NULL';

/** The table of runs. Methods that change it must be called inside a write. */
export class Runs {
  readonly #db: Database;
  readonly #onEnd: (run: RunRow) => void;

  /** `onEnd` is called in the write that ends a run. */
  constructor(db: Database, onEnd: (run: RunRow) => void) {
    this.#db = db;
    this.#onEnd = onEnd;
  }

  insert(run: NewRun): RunRow {
    const { rowid } = this.#db.run(
      `INSERT INTO runs (id, workflow, plan, project, supplier, trigger, url, status, key, key_limit, holds, owner, fence, lease_until, created_at, started_at, inputs)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
      run.id,
      run.workflow,
      run.plan,
      run.project,
      run.supplier,
      run.trigger,
      run.url,
      run.status,
      run.key,
      run.key_limit,
      run.holds,
      run.owner,
      run.fence,
      run.lease_until,
      run.created_at,
      run.started_at,
      run.inputs,
    );
    return Object.assign({ seq: rowid }, run, NEW_RUN);
  }

  update(run: RunRow, changes: Partial<RunRow>): RunRow {
    const sql = `UPDATE runs SET ${Object.keys(changes).join(' = ?, ')} = ? WHERE seq = ?`;
    this.#db.run(sql, ...Object.values(changes), run.seq);
    return Object.assign({}, run, changes);
  }

  select(where: string, ...values: SQLInputValue[]): RunRow[] {
    return this.#db.all<RunRow>(`SELECT * FROM runs WHERE ${where}`, ...values);
  }

  /** As `select`, through the index of the runs that have not ended. */
  selectLive(where: string, ...values: SQLInputValue[]): RunRow[] {
    return this.#db.all<RunRow>(`SELECT * FROM runs INDEXED BY runs_live WHERE ${where}`, ...values);
  }

  liveCounts(): Record<string, number> {
    return Object.fromEntries(LIVE.map((status) => [status, this.count('status = ? AND ended_at IS NULL', status)]));
  }

  count(where: string, ...values: SQLInputValue[]): number {
    return this.#db.get<{ n: number }>(`SELECT count(*) AS n FROM runs WHERE ${where}`, ...values)?.n ?? 0;
  }

  get(id: string): RunRow | undefined {
    return this.select('id = ?', id)[0];
  }

  require(id: string): RunRow {
    const run = this.get(id);
    if (!run) throw new Refusal('not_found', `There is no run "${id}". "tidegate runs" lists them.`);
    return run;
  }

  /** Newest first. */
  list({ workflow, status, before = Number.MAX_SAFE_INTEGER, limit }: RunFilter): RunRow[] {
    const isLive = LIVE.some((one) => one === status);
    const filters = Object.entries({ workflow, status }).flatMap(([column, value]) =>
      value ? [{ column, value }] : [],
    );
    const where = [
      ...filters.map(({ column }) => `${column} = ?`),
      ...(isLive ? ['ended_at IS NULL'] : []),
      isLive ? '+seq < ?' : 'seq < ?',
    ];
    return this.select(
      `${where.join(' AND ')} ORDER BY ${isLive ? '+' : ''}seq DESC LIMIT ?`,
      ...filters.map(({ value }) => value),
      before,
      limit,
    );
  }

  /** The live runs with the same concurrency key: its holders, or those that wait for it. */
  withKey({ workflow, key }: Pick<RunRow, 'workflow' | 'key'>, holds: 0 | 1, limit = -1): RunRow[] {
    return key === null
      ? []
      : this.select(`${SAME_KEY} AND holds = ? ORDER BY seq LIMIT ?`, workflow, key, holds, limit);
  }

  isKeyFree(run: Pick<RunRow, 'workflow' | 'key' | 'key_limit'>): boolean {
    return run.key === null || this.count(`${SAME_KEY} AND holds = 1`, run.workflow, run.key) < run.key_limit;
  }

  /** Ends a run and hands its key on in the same transaction, so that a slot can neither leak nor double. */
  end(run: RunRow, changes: Pick<RunRow, 'status' | 'error'> & Partial<RunRow>): RunRow {
    const ended = this.update(run, {
      ended_at: Date.now(),
      owner: null,
      lease_until: null,
      wake_at: null,
      paused_at: null,
      ...changes,
    });
    for (let [next] = this.withKey(run, 0, 1); next && this.isKeyFree(next); [next] = this.withKey(run, 0, 1))
      this.update(next, { holds: 1 });
    this.#onEnd(ended);
    return ended;
  }
}
