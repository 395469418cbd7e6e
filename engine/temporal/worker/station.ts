import { rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Entry } from '../../run/journal.ts';
import type { Runtime } from '../../run/runtime.ts';
import type { Log } from '../../server/log.ts';
import { takenOver } from '../../store/journal.ts';
import { listIfPresent } from '../../system/files.ts';
import { dropLedger, ledgerOf } from '../../system/ledger.ts';
import { atMost } from '../../system/timer.ts';
import { messageOf, Refusal } from '../../values/errors.ts';
import type { Exchange, Lap, Next, Report, Ticket } from '../protocol.ts';
import type { Claim } from '../serve/calls.ts';
import type { Link } from './link.ts';
import { Places } from './places.ts';
import { withoutResult } from './remote-journal.ts';
import type { Seat } from './seat.ts';
import { type Fetched, type Guest, isForWorkflow, Stay } from './stay.ts';
import { Vault } from './vault.ts';

const PATIENCE_MS = 5000;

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
  readonly #stays = new Map<string, Stay>();
  readonly #places: Places;
  readonly #runsDir: string;
  readonly #backlogDir: string;
  #isDraining = false;

  constructor(setting: StationSetting) {
    this.#setting = setting;
    this.id = setting.seat.id;
    this.slots = setting.slots;
    this.#places = new Places(setting.slots);
    this.vault = new Vault(setting.link);
    this.#runsDir = join(setting.seat.dir, 'runs');
    this.#backlogDir = join(setting.seat.dir, 'backlog');
    rmSync(this.#backlogDir, { recursive: true, force: true });
  }

  /** Has the run for one lap of its workflow. */
  async host(ticket: Ticket & Lap, guest: Guest): Promise<Next> {
    const { run, worker, lostAt, isOrphan } = ticket;
    // Tied runs may fill this worker while another is free, so a run that any worker may take does not wait long.
    const patience = worker ? undefined : PATIENCE_MS;
    // A run that is here already must not wait behind others.
    if (!(await this.#places.take(guest.signal, this.#stays.has(run) || this.#isDraining, patience)))
      return { next: 'again', worker, lostAt, isOrphan };
    const taken = await this.#claim(ticket, guest).finally(() => this.#places.release());
    if ('next' in taken) return taken;
    const lap = taken.stay.lap(taken.claimed, guest);
    if (this.#isDraining) taken.stay.drain();
    return lap.catch((error) => {
      this.#setting.log('warn', 'run lost', { run, problem: messageOf(error) });
      return { next: 'retry' };
    });
  }

  /** Makes the claim. If it is granted, the journal goes on to the workflow a page at a time, all but the last. */
  async #fetch(claim: Claim, guest: Guest): Promise<Next | Fetched> {
    const { link } = this.#setting;
    const claimed = await link.call('claim', claim, guest.signal);
    if ('next' in claimed) return claimed;
    const earlier: Entry[] = [];
    let { entries, isLast } = claimed;
    while (!isLast) {
      for (const entry of entries) earlier.push(withoutResult(entry));
      const next = link.call('page', { run: claim.run, after: entries.at(-1)?.path ?? '' }, guest.signal);
      [{ entries, isLast }] = await Promise.all([next, guest.page(entries.filter(isForWorkflow))]);
    }
    return { ...claimed, entries, isLast, earlier };
  }

  async #claim(ticket: Ticket & Lap, guest: Guest): Promise<Next | { stay: Stay; claimed: Fetched }> {
    const { runtime, link, log } = this.#setting;
    const { run, epoch, worker, lostAt, isOrphan } = ticket;
    const retry: Next = { next: 'retry', worker, lostAt, isOrphan };
    const isOvertaken = (): boolean => (this.#stays.get(run)?.epoch ?? 0) > epoch;
    if (isOvertaken()) return retry;
    const former = this.#stays.get(run);
    await former?.outliveLap(takenOver({ id: run }));
    const going = former?.isBetweenLaps ? former : undefined;
    if (this.#isDraining && !going) return retry;
    const claimed = await this.#fetch({ ...ticket, claimant: this.id, fence: going?.fence }, guest);
    if (isOvertaken()) return retry;
    if ('fence' in claimed && claimed.fence === going?.fence) return { stay: going, claimed };
    await this.#stays.get(run)?.lose(takenOver({ id: run }));
    if ('next' in claimed) return claimed;
    log('info', 'run taken', { run, workflow: claimed.facts.workflow });
    // A replay finds a step's result only under the arguments that it had, and those may hold the folder.
    const facts = { ...claimed.facts, dir: claimed.stranded?.dir ?? join(this.#runsDir, run) };
    const stay = new Stay({ worker: this.id, runtime, link, backlogDir: this.#backlogDir }, { ...claimed, facts });
    this.#stays.set(run, stay);
    // The place of the claim passes to the stay, which keeps it between its laps.
    void this.#places.take(guest.signal, true);
    void stay.over.then(() => {
      if (this.#stays.get(run) === stay) this.#stays.delete(run);
      this.#places.release();
    });
    return { stay, claimed };
  }

  async exchange({ run, epoch }: Lap, exchange: Exchange): Promise<Report> {
    const stay = this.#stays.get(run);
    if (stay?.fence !== exchange.fence) throw takenOver({ id: run });
    // A failure goes into the history as it is, so it must not quote a value.
    return stay.exchange(epoch, exchange).catch((error) => {
      void stay.lose(error);
      throw takenOver({ id: run });
    });
  }

  /** Deletes the files of the runs that `serve` no longer keeps. */
  async prune(): Promise<void> {
    const runs = listIfPresent(this.#runsDir);
    const pruned = new Set(runs.length > 0 ? await this.#setting.link.call('pruned', { runs }) : []);
    for (const id of runs.filter((one) => pruned.has(one))) {
      dropLedger(ledgerOf(this.#setting.runtime.project.stateDir, id));
      await rm(join(this.#runsDir, id), { recursive: true, force: true });
    }
  }

  /** Hands each run back once its running steps have finished. Those that outlast the grace are cut short. */
  async drain(): Promise<void> {
    this.#isDraining = true;
    this.#places.open();
    for (const stay of this.#stays.values()) stay.drain();
    await atMost(this.#setting.drainMs, Promise.all([...this.#stays.values()].map(({ over }) => over)));
    const reason = new Refusal('unavailable', 'The worker is shutting down.');
    await Promise.all([...this.#stays.values()].map((stay) => stay.lose(reason)));
  }
}
