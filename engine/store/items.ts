import type { Json } from '../values/json.ts';
import type { Database } from './database.ts';

/** Small named values that outlive runs: a workflow's state, a trigger's position, the servers that are up. */
export class Items {
  readonly #db: Database;
  readonly #space: string;

  constructor(db: Database, space: string) {
    this.#db = db;
    this.#space = space;
  }

  // Keys are stored as JSON too, since one SQLite binding cuts text at a NUL.
  get(key: string): Json | undefined {
    const row = this.#db.get<{ value: string }>(
      'SELECT value FROM items WHERE space = ? AND key = ?',
      this.#space,
      JSON.stringify(key),
    );
    return row && JSON.parse(row.value);
  }

  all(): [key: string, value: Json][] {
    const rows = this.#db.all<{ key: string; value: string }>(
      'SELECT key, value FROM items WHERE space = ? ORDER BY rowid',
      this.#space,
    );
    return rows.map(({ key, value }) => [JSON.parse(key), JSON.parse(value)]);
  }

  set(key: string, value: Json): void {
    const sql = 'INSERT INTO items VALUES (?, ?, ?) ON CONFLICT (space, key) DO UPDATE SET value = excluded.value';
    this.#db.write(() => this.#db.run(sql, this.#space, JSON.stringify(key), JSON.stringify(value)));
  }

  clear(): void {
    this.#db.write(() => this.#db.run('DELETE FROM items WHERE space = ?', this.#space));
  }

  delete(key: string): void {
    this.#db.write(() =>
      this.#db.run('DELETE FROM items WHERE space = ? AND key = ?', this.#space, JSON.stringify(key)),
    );
  }
}
