import { join } from 'node:path';
import { Refusal } from '../values/errors.ts';
import type { Json, JsonObject } from '../values/json.ts';
import { loadValue, storeValue } from './blobs.ts';
import type { Status } from './runs.ts';
import type { Store } from './store.ts';

export const OUTCOMES = ['started', 'duplicate', 'skipped', 'filtered', 'ignored', 'missed', 'refused'] as const;
export type DeliveryOutcome = (typeof OUTCOMES)[number];

/** Something that reached a trigger, and what became of it. */
export type Delivery = {
  trigger: string;
  workflow: string | null;
  outcome: DeliveryOutcome;
  /** The run that it started, or the one that made it a duplicate or had it skipped. */
  run: string | null;
  title: string;
  /** Why no run started. */
  reason: string | null;
};

export type RecordedDelivery = Delivery & { id: number; at: string; run_status: Status | null };

type Row = Pick<RecordedDelivery, 'id' | 'trigger' | 'workflow' | 'outcome' | 'run' | 'run_status'> & {
  at: number;
  detail: string;
};

export class Deliveries {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  blobFile(id: number): string {
    return join(this.#store.dir, 'events', String(id));
  }

  /** Call it inside a write. */
  record({ trigger, workflow, outcome, run, title, reason }: Delivery, event?: JsonObject): number {
    const { db } = this.#store;
    const sql = 'INSERT INTO deliveries (at, trigger, workflow, outcome, run, detail) VALUES (?, ?, ?, ?, ?, ?)';
    const id = db.run(sql, Date.now(), trigger, workflow, outcome, run, JSON.stringify({ title, reason })).rowid;
    if (event) db.run('UPDATE deliveries SET event = ? WHERE seq = ?', storeValue(db, this.blobFile(id), event), id);
    return id;
  }

  /** Newest first. */
  list({
    workflow,
    before = Number.MAX_SAFE_INTEGER,
    limit,
  }: {
    workflow?: string;
    before?: number;
    limit: number;
  }): RecordedDelivery[] {
    const sql = `SELECT d.seq AS id, d.at, d.trigger, d.workflow, d.outcome, d.run, d.detail, r.status AS run_status
      FROM deliveries d LEFT JOIN runs r ON r.id = d.run WHERE d.seq < ? AND (? IS NULL OR d.workflow = ?) ORDER BY d.seq DESC LIMIT ?`;
    const rows = this.#store.db.all<Row>(sql, before, workflow ?? null, workflow ?? null, limit);
    return rows.map(({ detail, ...row }) => ({ ...row, at: new Date(row.at).toISOString(), ...JSON.parse(detail) }));
  }

  eventOf(id: number): { trigger: string; event: Json } {
    const row = this.#store.db.get<{ trigger: string; event: string | null }>(
      'SELECT trigger, event FROM deliveries WHERE seq = ?',
      id,
    );
    if (!row) throw new Refusal('not_found', `There is no delivery ${id}. "tidegate deliveries" lists them.`);
    if (row.event === null)
      throw new Refusal('not_found', `Delivery ${id} has no event: it was turned away before one was read.`);
    return { trigger: row.trigger, event: loadValue(this.blobFile(id), row.event) };
  }
}
