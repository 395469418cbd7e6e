import { LEASE_MS, type Presence, RENEW_MS } from '../../run/durable/owner.ts';
import type { Service } from '../../server/service.ts';
import type { RunRow } from '../../store/runs.ts';
import { openGateway, type Settings, ticketOf, type Workflows } from '../gateway.ts';
import { TEMPORAL } from '../protocol.ts';
import { Payloads } from './payloads.ts';

const LOOK_MS = 50;
const ROUND_MS = 1000;
/** How many calls go to Temporal together. */
const AT_ONCE = 50;

type Live = Pick<RunRow, 'id' | 'status' | 'fence'> & { news: number };

const LIVE = `SELECT id, status, fence, signals + (halt IS NOT NULL) AS news FROM runs INDEXED BY runs_live
  WHERE status IN ('queued', 'running') AND holds = 1 AND ended_at IS NULL AND supplier = ?`;

/**
 * Hands runs to Temporal. The table of runs is the outbox: a run is on disk before Temporal hears of it, and telling
 * Temporal twice does no harm. So nothing here has to survive a crash, after which every live run is told again.
 */
export class Dispatcher {
  readonly #service: Service;
  readonly #workflows: Workflows;
  readonly #settings: Settings;
  #told = new Map<string, Live>();
  #version = -1;
  #checkedUpTo = 0;
  #tidiedUpTo = '';

  private constructor(service: Service, workflows: Workflows, settings: Settings) {
    this.#service = service;
    this.#workflows = workflows;
    this.#settings = settings;
  }

  /** From here on, the runs that the service admits are Temporal's. */
  static async open(service: Service): Promise<Dispatcher> {
    const { connect, settings } = await openGateway(service.runtime);
    const dispatcher = new Dispatcher(service, await connect(), settings);
    service.scheduler.handsOverTo = TEMPORAL;
    return dispatcher;
  }

  begin(url: string): void {
    const service = this.#service;
    const servers = service.store.items('servers');
    const presence = (): Presence => ({ supplier: TEMPORAL, url, until: Date.now() + LEASE_MS });
    service.every(RENEW_MS, 'announcing the server', () => servers.set(`${service.engine.owner}/workers`, presence()));
    service.every(LOOK_MS, 'handing runs to Temporal', () => this.#tell());
    service.every(ROUND_MS, 'checking on Temporal', () => this.#revive().then(() => this.#tidy()));
    service.closing.addEventListener('abort', () => void this.#workflows.close());
  }

  #wake(id: string): Promise<void> {
    return this.#workflows.wake(ticketOf(id, this.#settings));
  }

  /** Wakes the workflow of each run that is new, or has been answered, cancelled or resumed. */
  async #tell(): Promise<void> {
    const { db } = this.#service.store;
    const version = db.foreignVersion() + db.serial;
    if (version === this.#version && !db.isWriting) return;
    const isSettled = !db.isWriting;
    const live = db.all<Live>(LIVE, TEMPORAL);
    await db.committed();
    const due = live.filter(({ id, status, fence, news }) => {
      const told = this.#told.get(id);
      return told?.news !== news || (status === 'queued' && told.fence !== fence);
    });
    for (let at = 0; at < due.length && !this.#service.closing.aborted; at += AT_ONCE)
      await Promise.all(
        due.slice(at, at + AT_ONCE).map((run) => this.#wake(run.id).then(() => this.#told.set(run.id, run))),
      );
    const ids = new Set(live.map(({ id }) => id));
    for (const id of this.#told.keys()) if (!ids.has(id)) this.#told.delete(id);
    if (isSettled) this.#version = version;
  }

  /** Goes round the live runs. One whose workflow was terminated, has failed or is unknown gets a new one. */
  async #revive(): Promise<void> {
    const { runs } = this.#service.store;
    const where = 'ended_at IS NULL AND holds = 1 AND supplier = ? AND +seq > ? ORDER BY +seq LIMIT ?';
    const some = runs.selectLive(where, TEMPORAL, this.#checkedUpTo, AT_ONCE);
    this.#checkedUpTo = some[AT_ONCE - 1]?.seq ?? 0;
    await Promise.all(
      some.map(async ({ id }) => {
        if (!(await this.#workflows.isRunning(id)) && runs.get(id)?.ended_at === null) await this.#wake(id);
      }),
    );
  }

  /** Deletes the values of histories that have closed, which nothing replays any more. */
  async #tidy(): Promise<void> {
    const { store, closing } = this.#service;
    const payloads = new Payloads(store);
    for (let looked = 0; looked < 10 * AT_ONCE && !closing.aborted; looked++) {
      const id = payloads.first(this.#tidiedUpTo)?.run;
      this.#tidiedUpTo = id === undefined ? '' : `${id}~`;
      if (id === undefined) return;
      const run = store.runs.get(id);
      if (run?.ended_at === null) continue;
      if (!run) await this.#workflows.terminate(id);
      else if (await this.#workflows.isRunning(id)) continue;
      // A resume raises the fence.
      if (store.runs.get(id)?.fence === run?.fence) payloads.forget(id);
    }
  }
}
