import { existsSync } from 'node:fs';
import { join, sep } from 'node:path';
import type { RunError } from '../run/interpreter/host.ts';
import { makePrivateDir } from '../system/files.ts';
import type { Json, JsonObject } from '../values/json.ts';
import { withoutPasswords } from '../values/passwords.ts';
import type { HashedPlan, Plan } from '../workflow/plan.ts';
import { loadValue, storeValue } from './blobs.ts';
import { Database } from './database.ts';
import { Entries } from './entries.ts';
import { Items } from './items.ts';
import { Passwords } from './passwords.ts';
import { type RunRow, Runs, type Status } from './runs.ts';
import { Trash } from './trash.ts';

const FILE = 'tidegate.db';
const KEPT_PLANS = 200;

/** What `--json` prints for a run. */
export type RunSummary = {
  run: string;
  workflow: string;
  status: Status;
  outputs: JsonObject;
  error: Pick<RunError, 'step' | 'code' | 'message'> | null;
};

export function errorOf(run: Pick<RunRow, 'error'>): RunError | undefined {
  return run.error === null ? undefined : JSON.parse(run.error);
}

export function publicError(error: RunError | undefined): RunSummary['error'] {
  return error ? { step: error.step, code: error.code, message: error.message } : null;
}

/** A project's durable state: one SQLite file, and a folder per run for large values and scratch files. */
export class Store {
  readonly dir: string;
  readonly db: Database;
  readonly runs: Runs;
  readonly trash: Trash;
  readonly passwords = new Passwords(this);
  readonly #plans = new Map<string, Plan>();

  /** The plan that this transaction has already made sure of. */
  #saved = { hash: '', serial: 0 };

  static exists(stateDir: string): boolean {
    return existsSync(join(stateDir, FILE));
  }

  constructor(stateDir: string) {
    this.dir = makePrivateDir(stateDir);
    this.db = new Database(join(stateDir, FILE));
    // A failed run is likely to be resumed, and keeps its passwords for that.
    this.runs = new Runs(this.db, (ended) => ended.status === 'failed' || this.passwords.forget(ended));
    this.trash = new Trash(this.db, this.dir);
  }

  runDir(id: string): string {
    // Not `join`: this is needed several times for every run, and there is nothing to normalise.
    return `${this.dir}${sep}runs${sep}${id}`;
  }

  /** What expressions read as `run.dir`. */
  scratchDir(id: string): string {
    return `${this.runDir(id)}${sep}scratch`;
  }

  #blobs(id: string): string {
    return `${this.runDir(id)}${sep}values`;
  }

  entries(run: Pick<RunRow, 'seq' | 'id'>): Entries {
    return new Entries(this.db, run.seq, this.#blobs(run.id));
  }

  items(space: string): Items {
    return new Items(this.db, space);
  }

  /** What a workflow keeps between runs. */
  state(workflow: string): Items {
    return this.items(`state:${workflow}`);
  }

  storeValue(id: string, value: Json): string {
    return storeValue(this.db, this.#blobs(id), value);
  }

  loadValue(id: string, stored: string | null): JsonObject {
    return stored === null ? {} : (loadValue(this.#blobs(id), stored) as JsonObject);
  }

  #keep(hash: string, plan: Plan): Plan {
    if (this.#plans.size >= KEPT_PLANS) this.#plans.clear();
    this.#plans.set(hash, plan);
    return plan;
  }

  /** Call it inside a write. */
  savePlan({ hash, plan }: HashedPlan): void {
    if (this.#saved.hash === hash && this.#saved.serial === this.db.serial) return;
    this.#saved = { hash, serial: this.db.serial };
    if (!this.db.get('SELECT 1 FROM plans WHERE hash = ?', hash))
      this.db.run('INSERT INTO plans VALUES (?, ?)', hash, JSON.stringify(plan));
    if (!this.#plans.has(hash)) this.#keep(hash, plan);
  }

  plan(hash: string): Plan {
    return (
      this.#plans.get(hash) ??
      this.#keep(
        hash,
        JSON.parse(this.db.get<{ plan: string }>('SELECT plan FROM plans WHERE hash = ?', hash)?.plan ?? ''),
      )
    );
  }

  /** The text for the column `inputs`. Call it inside a write, once the run's plan is saved. */
  storeInputs(run: Pick<RunRow, 'id' | 'plan'>, inputs: JsonObject): string {
    return this.storeValue(run.id, this.passwords.seal(run, inputs));
  }

  /** A run's inputs as anyone may see them. */
  shownInputs(run: RunRow): JsonObject {
    return withoutPasswords(this.loadValue(run.id, run.inputs), this.plan(run.plan).main.inputs);
  }

  summary(run: RunRow): RunSummary {
    return {
      run: run.id,
      workflow: run.workflow,
      status: run.status,
      outputs: this.loadValue(run.id, run.outputs),
      error: publicError(errorOf(run)),
    };
  }

  close(): void {
    this.db.close();
  }
}
