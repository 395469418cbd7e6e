import { statSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { DatabaseSync, SQLInputValue, StatementSync } from 'node:sqlite';
import { codeOf, messageOf, Refusal } from '../values/errors.ts';
import { MIGRATIONS } from './migrations.ts';

const BUSY_MS = 10_000;
/** A short write-ahead log is soon written over from its start, and a file that does not grow syncs a third faster. */
const LOG_PAGES = 100;
const LEFT_LOG_BYTES = 512 * 1024;
/** SQLite's fixed words for its result codes. One binding leaves the number off the errors of a query. */
const SQLITE = {
  busy: /database is locked/,
  damaged: /disk image is malformed|malformed database schema|not a database/,
  unwritable: /disk is full|disk I\/O error|readonly database|unable to open database/,
};

function loadSqlite(): typeof import('node:sqlite') {
  const { emitWarning } = process;
  // Node 22 calls its SQLite experimental as it loads.
  process.emitWarning = () => {};
  try {
    return process.getBuiltinModule('node:sqlite') ?? createRequire(import.meta.url)('@photostructure/sqlite');
  } finally {
    process.emitWarning = emitWarning;
  }
}

const isSqlite = (kind: keyof typeof SQLITE, error: unknown): boolean =>
  codeOf(error) === 'ERR_SQLITE_ERROR' && SQLITE[kind].test(messageOf(error));

const isFileError = (error: unknown): boolean => error instanceof Error && 'syscall' in error;

/** Says what a storage error means and what to do. Any other error stays as it is. */
function explained(error: unknown, file: string): unknown {
  const unavailable = (message: string): Refusal =>
    new Refusal('unavailable', `${message} (${file}: ${messageOf(error)})`);
  if (isSqlite('busy', error))
    return unavailable(`Another process has kept the store locked for ${BUSY_MS / 1000}s. End it, and try again.`);
  if (isSqlite('damaged', error))
    return unavailable('The store is damaged. Restore it from a backup, or move it away to start an empty one.');
  if (isFileError(error) || isSqlite('unwritable', error)) {
    return unavailable(
      'The store cannot be written. Free some disk space or check its permissions; nothing that was committed is lost.',
    );
  }
  return error;
}

interface Transaction {
  done: Promise<void>;
  resolve(): void;
  reject(error: unknown): void;
  /** Work that must reach the disk before the commit does. */
  before: Map<string, () => void>;
}

/**
 * SQLite with group commit. The first write of a turn of the event loop opens a transaction, all later ones join it, and
 * the end of the turn commits it. So one sync of the disk serves every run that had something to say.
 */
export class Database {
  readonly file: string;
  /** Counts transactions, so that a caller can do something once in each. */
  serial = 0;
  /** Called when a transaction is lost, since its writers may have gone on without waiting for it. */
  onLoss: (error: unknown) => void = () => {};
  readonly #db: DatabaseSync;
  readonly #statements = new Map<string, StatementSync>();
  #open: Transaction | undefined;
  #executed = 0;

  constructor(file: string) {
    this.file = file;
    try {
      this.#db = new (loadSqlite().DatabaseSync)(file);
      this.#db.exec(`PRAGMA busy_timeout = ${BUSY_MS}; PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 8388608`);
      this.#db.exec(`PRAGMA wal_autocheckpoint = ${LOG_PAGES}`);
      if (this.#version() !== MIGRATIONS.length) this.#migrate();
    } catch (error) {
      throw explained(error, file);
    }
  }

  #version(): number {
    return Number(this.#db.prepare('PRAGMA user_version').get()?.user_version);
  }

  #migrate(): void {
    if (this.#version() > MIGRATIONS.length)
      throw new Refusal('unavailable', `The store ${this.file} was written by a newer Tidegate. Upgrade to open it.`);
    // Changing the journal mode does not wait for a lock, and two processes may be making the store at once.
    for (const deadline = Date.now() + BUSY_MS; ; ) {
      try {
        this.#db.exec('PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL');
        break;
      } catch (error) {
        if (!isSqlite('busy', error) || Date.now() > deadline) throw error;
      }
    }
    this.#db.exec('BEGIN IMMEDIATE');
    for (const migration of MIGRATIONS.slice(this.#version())) this.#db.exec(migration);
    this.#db.exec(`PRAGMA user_version = ${MIGRATIONS.length}; COMMIT`);
  }

  #statement(sql: string): StatementSync {
    const statement = this.#statements.get(sql) ?? this.#db.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  /** `T` names the columns that the query selects. */
  all<T>(sql: string, ...values: SQLInputValue[]): T[] {
    try {
      return this.#statement(sql).all(...values) as T[];
    } catch (error) {
      throw explained(error, this.file);
    }
  }

  get<T>(sql: string, ...values: SQLInputValue[]): T | undefined {
    return this.all<T>(sql, ...values)[0];
  }

  /** Only for use inside `write`. */
  run(sql: string, ...values: SQLInputValue[]): { changes: number; rowid: number } {
    this.#executed++;
    const { changes, lastInsertRowid } = this.#statement(sql).run(...values);
    return { changes: Number(changes), rowid: Number(lastInsertRowid) };
  }

  exec(sql: string): void {
    this.#db.exec(sql);
  }

  get isWriting(): boolean {
    return this.#open !== undefined;
  }

  /**
   * Runs `work` at once, holding the write lock. It is on disk when `committed` resolves. Before `work` has changed a
   * table, it may throw a `Refusal` or fail to write a file; any other error takes the whole transaction with it.
   */
  write<T>(work: () => T): T {
    let executed = -1;
    try {
      if (!this.#open) this.#begin();
      executed = this.#executed;
      return work();
    } catch (error) {
      if (error instanceof Refusal && error.code !== 'unavailable') throw error;
      // A large value that does not fit must not cost the finished steps that share its commit.
      if (isFileError(error) && executed === this.#executed) throw explained(error, this.file);
      throw this.#lose(error);
    }
  }

  #begin(): void {
    this.run('BEGIN IMMEDIATE');
    this.serial++;
    const settle = { resolve: (): void => {}, reject: (_error: unknown): void => {} };
    const done = new Promise<void>((resolve, reject) => Object.assign(settle, { resolve, reject }));
    done.catch(() => {});
    this.#open = { done, ...settle, before: new Map() };
    setImmediate(() => this.commit());
  }

  #lose(cause: unknown): unknown {
    const error = explained(cause, this.file);
    const lost = this.#open;
    this.#open = undefined;
    try {
      this.#db.exec('ROLLBACK');
    } catch {
      // SQLite has already rolled back, or never began.
    }
    lost?.reject(error);
    this.onLoss(error);
    return error;
  }

  beforeCommit(key: string, work: () => void): void {
    this.#open?.before.set(key, work);
  }

  commit(): void {
    const open = this.#open;
    if (!open) return;
    try {
      for (const work of open.before.values()) work();
      this.run('COMMIT');
      this.#open = undefined;
      open.resolve();
    } catch (error) {
      this.#lose(error);
    }
  }

  committed(): Promise<void> {
    return this.#open?.done ?? Promise.resolve();
  }

  /** Changes whenever another process has committed. */
  foreignVersion(): number {
    return this.get<{ data_version: number }>('PRAGMA data_version')?.data_version ?? 0;
  }

  close(): void {
    this.commit();
    this.#trimLog();
    this.#db.close();
  }

  /** One SQLite binding leaves the write-ahead log behind when it closes, and the next process reads all of it first. */
  #trimLog(): void {
    if ((statSync(`${this.file}-wal`, { throwIfNoEntry: false })?.size ?? 0) < LEFT_LOG_BYTES) return;
    try {
      this.#db.exec('PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE)');
    } catch {
      // The log is still whole, so this only costs the next process some time.
    }
  }
}
