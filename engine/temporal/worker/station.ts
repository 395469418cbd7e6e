import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Resources } from '../../run/resources.ts';
import type { Runtime } from '../../run/runtime.ts';
import type { Log } from '../../server/log.ts';
import { takenOver } from '../../store/journal.ts';
import { listIfPresent } from '../../system/files.ts';
import { atMost } from '../../system/timer.ts';
import { messageOf, Refusal } from '../../values/errors.ts';
import type { Exchange, Lap, Next, Opening, Report, Ticket } from '../protocol.ts';
import type { Claimed } from '../serve/calls.ts';
import type { Link } from './link.ts';
import { Places } from './places.ts';
import type { Seat } from './seat.ts';
import { Stay } from './stay.ts';
import { Vault } from './vault.ts';

/** How long a run's browser page and the like stay open between two laps. */
const BETWEEN_LAPS_MS = 5 * 60_000;

/** The workflow of a run, as the activity that hosts the run reaches it. */
export interface Guest {
  /** Fires when Temporal has given this worker up. */
  signal: AbortSignal;
  opened(opening: Opening): Promise<void>;
  drain(): Promise<void>;
}

export interface StationSetting {
  runtime: Runtime;
  link: Link;
  seat: Seat;
  log: Log;
  slots: number;
  drainMs: number;
}

/** A worker's own side: the runs that it has, and their files. */
export class Station {
  readonly id: string;
  readonly slots: number;
  readonly vault: Vault;
  readonly #setting: StationSetting;
  readonly #stays = new Map<string, { stay: Stay; guest: Guest }>();
  readonly #kept = new Map<string, { resources: Resources; timer: NodeJS.Timeout }>();
  readonly #places: Places;
  readonly #runsDir: string;
  readonly #quick: string[];
  #isDraining = false;

  constructor(setting: StationSetting) {
    this.#setting = setting;
    this.id = setting.seat.id;
    this.slots = setting.slots;
    this.#places = new Places(setting.slots);
    this.vault = new Vault(setting.link);
    this.#runsDir = join(setting.seat.dir, 'runs');
    const steps = Object.entries(setting.runtime.project.catalog.steps);
    this.#quick = steps.flatMap(([name, { effect }]) => (effect === 'pure' ? name : []));
  }

  /** Claims a run once there is a place for it, and keeps it until its workflow says that it leaves. */
  async host(ticket: Ticket & Lap, guest: Guest): Promise<Next> {
    // A run that is here already must not wait behind others while its page is open.
    const isHere = this.#kept.has(ticket.run) || this.#stays.has(ticket.run);
    await this.#places.take(guest.signal, isHere || this.#isDraining);
    return this.#claim(ticket, guest).finally(() => this.#places.release());
  }

  async #claim(ticket: Ticket & Lap, guest: Guest): Promise<Next> {
    const { link, log } = this.#setting;
    const { worker, lostAt, isOrphan } = ticket;
    if (this.#isDraining) return { next: 'retry', worker, lostAt, isOrphan };
    const claimed = await link.call('claim', { ...ticket, claimant: this.id }, guest.signal);
    if ('next' in claimed) return claimed;
    const fields = { run: ticket.run, workflow: claimed.facts.workflow };
    log('info', 'run taken', fields);
    // A replay finds a step's result only under the arguments that it had, and those may hold the folder.
    const facts = { ...claimed.facts, dir: claimed.stranded?.dir ?? join(this.#runsDir, ticket.run) };
    return this.#keep(ticket, { ...claimed, facts }, guest).catch((error) => {
      log('warn', 'run lost', { ...fields, problem: messageOf(error) });
      return { next: 'retry' };
    });
  }

  async #keep(lap: Lap, claimed: Claimed, guest: Guest): Promise<Next> {
    const { runtime, link } = this.#setting;
    const former = this.#stays.get(lap.run)?.stay;
    former?.lose(takenOver({ id: lap.run }));
    await former?.done.catch(() => {});
    const resources = this.#reclaim(lap.run) ?? new Resources();
    const stay = new Stay({ worker: this.id, runtime, link, resources }, lap, claimed);
    this.#stays.set(lap.run, { stay, guest });
    guest.signal.addEventListener('abort', () => stay.lose(guest.signal.reason));
    try {
      await stay.prepare();
      const entries = claimed.entries.filter(({ kind }) => kind !== 'memo');
      await guest.opened({
        ...claimed,
        entries,
        worker: this.id,
        quick: this.#quick,
        hasResources: resources.size > 0,
      });
      if (this.#isDraining) await guest.drain();
      guest.signal.throwIfAborted();
    } catch (error) {
      stay.lose(error);
    }
    try {
      return await stay.done;
    } finally {
      if (this.#stays.get(lap.run)?.stay === stay) this.#stays.delete(lap.run);
      if (stay.isReleased && resources.size > 0 && !this.#isDraining) {
        const timer = setTimeout(() => this.#reclaim(lap.run)?.close(), BETWEEN_LAPS_MS);
        this.#kept.set(lap.run, { resources, timer });
      } else await resources.close();
    }
  }

  #reclaim(run: string): Resources | undefined {
    const kept = this.#kept.get(run);
    clearTimeout(kept?.timer);
    this.#kept.delete(run);
    return kept?.resources;
  }

  async exchange(run: string, exchange: Exchange): Promise<Report> {
    const stay = this.#stays.get(run)?.stay;
    if (stay?.fence !== exchange.fence) throw takenOver({ id: run });
    // A failure goes into the history as it is, so it must not quote a value.
    return stay.exchange(exchange).catch((error) => {
      stay.lose(error);
      throw takenOver({ id: run });
    });
  }

  /** Deletes the folders of the runs that `serve` no longer keeps. */
  async prune(): Promise<void> {
    const runs = listIfPresent(this.#runsDir);
    const pruned = new Set(runs.length > 0 ? await this.#setting.link.call('pruned', { runs }) : []);
    for (const id of runs) if (pruned.has(id)) await rm(join(this.#runsDir, id), { recursive: true, force: true });
  }

  /** Hands each run back once its running steps have finished. Those that outlast the grace are cut short. */
  async drain(): Promise<void> {
    this.#isDraining = true;
    this.#places.open();
    const all = (): Promise<unknown> => Promise.allSettled([...this.#stays.values()].map(({ stay }) => stay.done));
    for (const { guest } of this.#stays.values()) guest.drain().catch(() => {});
    await atMost(this.#setting.drainMs, all());
    for (const { stay } of this.#stays.values()) stay.lose(new Refusal('unavailable', 'The worker is shutting down.'));
    await all();
    for (const run of [...this.#kept.keys()]) await this.#reclaim(run)?.close();
  }
}
