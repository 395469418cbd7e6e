import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { loadValue, storeValue } from '../../store/blobs.ts';
import type { Store } from '../../store/store.ts';
import type { Json } from '../../values/json.ts';
import type { Lap } from '../protocol.ts';

const SPACE = 'temporal';

/** Epochs are padded, so that keys sort by run and then by time. */
const prefixOf = ({ run, epoch }: Lap): string => `"${run}/${String(epoch).padStart(16, '0')}/`;

/** What is stored here is kept until the run has ended. */
export const everyLap = (run: string): Lap => ({ run, epoch: Number.MAX_SAFE_INTEGER });

/** What one execution of a run's workflow needs until it has closed: above all the values that its history names. */
export class Payloads {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  #file({ run, epoch }: Lap): string {
    return join(this.#store.runDir(run), `payloads-${Number(epoch)}`);
  }

  get(lap: Lap, name: string): Json | undefined {
    const sql = 'SELECT value FROM items WHERE space = ? AND key = ?';
    const row = this.#store.db.get<{ value: string }>(sql, SPACE, `${prefixOf(lap)}${name}"`);
    return row && loadValue(this.#file(lap), row.value);
  }

  set(lap: Lap, name: string, value: Json): void {
    const { db } = this.#store;
    const key = `${prefixOf(lap)}${name}"`;
    db.write(() => db.run('REPLACE INTO items VALUES (?, ?, ?)', SPACE, key, storeValue(db, this.#file(lap), value)));
  }

  /** The first lap that has anything stored, among the runs from this id on. */
  first(from: string): Lap | undefined {
    const sql = 'SELECT key FROM items WHERE space = ? AND key >= ? ORDER BY key LIMIT 1';
    const [run, epoch] = this.#store.db.get<{ key: string }>(sql, SPACE, `"${from}`)?.key.slice(1).split('/') ?? [];
    return run === undefined ? undefined : { run, epoch: Number(epoch) };
  }

  /** Deletes what the laps of a run before this epoch have stored. */
  forget(run: string, epoch = Infinity): void {
    const { db } = this.#store;
    for (let lap = this.first(run); lap?.run === run && lap.epoch < epoch; lap = this.first(run)) {
      const prefix = prefixOf(lap);
      rmSync(this.#file(lap), { force: true });
      db.write(() => db.run('DELETE FROM items WHERE space = ? AND key > ? AND key < ?', SPACE, prefix, `${prefix}~`));
    }
  }
}
