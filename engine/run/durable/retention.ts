import type { Infer } from '../../contract/schema.ts';
import type { retention } from '../../project/settings.ts';
import { Deliveries } from '../../store/deliveries.ts';
import type { RunRow } from '../../store/runs.ts';
import type { Store } from '../../store/store.ts';
import { ledgerOf } from '../../system/ledger.ts';
import { parseDuration } from '../../values/duration.ts';

/** Each batch is one short transaction, so that runs go on in between. */
const BATCH = 500;
const VACUUM_PAGES = 2000;

type Rules = Infer<typeof retention.schema>;

/** Repeats a write for as long as it finds work, and gives the total. */
async function inBatches(store: Store, signal: AbortSignal | undefined, batch: () => number): Promise<number> {
  for (let total = 0; ; ) {
    const count = signal?.aborted ? 0 : store.db.write(batch);
    await store.db.committed();
    if (count === 0) return total;
    total += count;
  }
}

function pruneRuns(store: Store, oldest: number, most: number, signal?: AbortSignal): Promise<number> {
  const { db } = store;
  const surplus =
    db.get<{ seq: number }>('SELECT seq FROM runs WHERE ended_at IS NOT NULL ORDER BY seq DESC LIMIT 1 OFFSET ?', most)
      ?.seq ?? 0;
  let after = 0;
  return inBatches(store, signal, () => {
    const sql =
      'SELECT seq, id, plan, status FROM runs WHERE seq > ? AND ended_at IS NOT NULL AND (ended_at < ? OR seq <= ?) ORDER BY seq LIMIT ?';
    const doomed = db.all<Pick<RunRow, 'seq' | 'id' | 'plan' | 'status'>>(sql, after, oldest, surplus, BATCH);
    for (const { seq, id, plan, status } of doomed) {
      if (status === 'failed') store.passwords.forget({ id, plan });
      for (const table of ['journal', 'logs']) db.run(`DELETE FROM ${table} WHERE run = ?`, seq);
      db.run('DELETE FROM runs WHERE seq = ?', seq);
      store.trash.add(store.runDir(id));
      store.trash.add(ledgerOf(store.dir, id));
      after = seq;
    }
    // Once its run is gone, a dedupe key stands for a success.
    const unsuccessful = doomed.filter(({ status }) => status !== 'succeeded').map(({ id }) => id);
    if (unsuccessful.length > 0)
      db.run('DELETE FROM dedupe WHERE run IN (SELECT value FROM json_each(?))', JSON.stringify(unsuccessful));
    return doomed.length;
  });
}

function pruneDeliveries(store: Store, oldest: number, most: number, signal?: AbortSignal): Promise<number> {
  const { db } = store;
  const deliveries = new Deliveries(store);
  const surplus = (db.get<{ seq: number | null }>('SELECT max(seq) AS seq FROM deliveries')?.seq ?? 0) - most;
  return inBatches(store, signal, () => {
    const first = db.all<{ seq: number; at: number; large: number }>(
      "SELECT seq, at, event LIKE '@%' AS large FROM deliveries ORDER BY seq LIMIT ?",
      BATCH,
    );
    const doomed = first.filter(({ seq, at }) => at < oldest || seq <= surplus);
    for (const { seq, large } of doomed) {
      db.run('DELETE FROM deliveries WHERE seq = ?', seq);
      if (large) store.trash.add(deliveries.blobFile(seq));
    }
    return doomed.length;
  });
}

/** Deletes what is past the retention rules, and gives its disk space back. Live runs and live dedupe keys stay. */
export async function prune(
  store: Store,
  rules: Rules,
  signal?: AbortSignal,
): Promise<{ runs: number; deliveries: number }> {
  const { db } = store;
  const oldest = Date.now() - (parseDuration(rules.max_age) ?? Infinity);
  const runs = await pruneRuns(store, oldest, rules.max_runs, signal);
  const deliveries = await pruneDeliveries(store, oldest, rules.max_deliveries, signal);
  db.write(() => db.run('DELETE FROM dedupe WHERE expires_at < ?', Date.now()));
  if (runs > 0) db.write(() => db.run('DELETE FROM plans WHERE hash NOT IN (SELECT plan FROM runs)'));
  await store.trash.empty();
  const free = (): number => db.get<{ freelist_count: number }>('PRAGMA freelist_count')?.freelist_count ?? 0;
  const freed = await inBatches(store, signal, () => {
    const before = free();
    db.exec(`PRAGMA incremental_vacuum(${VACUUM_PAGES})`);
    return before - free();
  });
  db.commit();
  // The file shrinks only at a checkpoint. A passive one waits for no reader.
  if (freed > 0) db.exec('PRAGMA wal_checkpoint(PASSIVE)');
  return { runs, deliveries };
}
