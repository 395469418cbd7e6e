import { existsSync, rmSync } from 'node:fs';
import { chmod, readdir, rm } from 'node:fs/promises';
import { join, relative } from 'node:path';
import type { Database } from './database.ts';
import { Items } from './items.ts';

/** Some tools, such as Go's module cache, leave folders that even their owner may not delete from. */
async function remove(path: string): Promise<void> {
  await rm(path, { recursive: true, force: true }).catch(async () => {
    for (const entry of await readdir(path, { recursive: true, withFileTypes: true })) {
      if (entry.isDirectory()) await chmod(join(entry.parentPath, entry.name), 0o700);
    }
    await rm(path, { recursive: true, force: true });
  });
}

/** Files are deleted after the commit that drops their rows. Noting them in it means that a crash cannot strand one. */
export class Trash {
  readonly #db: Database;
  readonly #dir: string;
  readonly #paths: Items;

  constructor(db: Database, stateDir: string) {
    this.#db = db;
    this.#dir = stateDir;
    this.#paths = new Items(db, 'trash');
  }

  /** Call it inside a write. */
  add(path: string): void {
    if (existsSync(path)) this.#paths.set(relative(this.#dir, path), true);
  }

  /** As `add`, for a file that must not wait until the trash is emptied. */
  deleteOnCommit(file: string): void {
    this.add(file);
    this.#db
      .committed()
      .then(() => rmSync(file, { force: true }))
      .catch(() => {});
  }

  async empty(): Promise<void> {
    const noted = this.#paths.all();
    await this.#db.committed();
    for (const [path] of noted) {
      // One that cannot be deleted now, such as a folder that is open on Windows, stays noted for the next time.
      await remove(join(this.#dir, path)).then(
        () => this.#paths.delete(path),
        () => {},
      );
    }
  }
}
