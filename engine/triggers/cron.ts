import type { Armed } from '../server/registry.ts';
import type { Service } from '../server/service.ts';
import type { Items } from '../store/items.ts';
import { messageOf, Refusal } from '../values/errors.ts';
import { type Schedule, scheduleOf } from './schedule.ts';
import { byIdentity, forgetOthers, type TriggerSource } from './source.ts';

/** A longer gap between two looks at the clock means that the machine slept. */
const SLEEP_GAP_MS = 30_000;
/** A position this far past the next time was stored while the clock was wrong. */
const WRONG_CLOCK_MS = 86_400_000;

interface Job {
  armed: Armed;
  schedule: Schedule;
  due: number;
}

const iso = (time: number | undefined): string => new Date(time ?? 0).toISOString();

/** Fires schedules from a stored position. A restart and a sleep are the same thing to it: times that passed unseen. */
export class CronSource implements TriggerSource {
  readonly #service: Service;
  readonly #positions: Items;
  #jobs = new Map<string, Job>();
  #lookedAt = 0;
  #awakeSince = 0;

  constructor(service: Service) {
    this.#service = service;
    this.#positions = service.store.items('cron');
  }

  sync(): void {
    const { registry, store } = this.#service;
    const all = byIdentity(registry, 'cron');
    const jobs = new Map<string, Job>();
    for (const [identity, armed] of all) {
      const schedule = scheduleOf(armed.trigger);
      const due = this.#jobs.get(identity)?.due ?? store.db.write(() => this.#positionOf(identity, schedule));
      jobs.set(identity, { armed, schedule, due });
    }
    forgetOthers(this.#positions, all, registry);
    this.#jobs = jobs;
  }

  #positionOf(identity: string, schedule: Schedule): number {
    const stored = this.#positions.get(identity);
    const next = schedule.next(Date.now());
    if (typeof stored === 'number' && stored <= next + WRONG_CLOCK_MS) return stored;
    this.#positions.set(identity, next);
    return next;
  }

  async tick(): Promise<void> {
    const now = Date.now();
    if (now - this.#lookedAt > SLEEP_GAP_MS) this.#awakeSince = now;
    const wentBack = now < this.#lookedAt - SLEEP_GAP_MS;
    this.#lookedAt = now;
    for (const [identity, job] of this.#jobs) {
      if (wentBack || job.due <= now)
        job.due = this.#service.store.db.write(() => this.#positionOf(identity, job.schedule));
      if (job.due > now) continue;
      await this.#fire(identity, job, now).catch((error) => {
        // The position has not moved, so the time is tried again.
        if (!(error instanceof Refusal && error.code === 'queue_full'))
          this.#service.log('error', 'a schedule cannot fire', {
            workflow: job.armed.workflow,
            problem: messageOf(error),
          });
      });
    }
  }

  /** Does `act` and moves the position in one transaction, unless another server has moved it first. */
  #advance(identity: string, job: Job, to: number, act: () => void): boolean {
    return this.#service.store.db.write(() => {
      if (this.#positions.get(identity) !== job.due) return false;
      act();
      this.#positions.set(identity, to);
      job.due = to;
      return true;
    });
  }

  async #fire(identity: string, job: Job, now: number): Promise<void> {
    const { intake } = this.#service;
    const { armed, schedule } = job;
    const { times, next, more } = schedule.due(job.due, now);
    const policy = armed.trigger.options.catch_up;
    const unseen = times.filter((time) => time < this.#awakeSince).length;
    const missed = times.slice(0, policy === 'all' ? 0 : Math.max(0, unseen - Number(policy === 'latest')));
    const fired = times.slice(missed.length);
    if (missed.length > 0 || more) {
      const count = `${more ? 'More than ' : ''}${missed.length} ${missed.length === 1 ? 'time' : 'times'}`;
      const reason = `${count} from ${iso(job.due)} on passed while nothing was serving, and catch_up is ${policy}.`;
      const record = () =>
        intake.record({
          trigger: 'cron',
          workflow: armed.workflow,
          outcome: 'missed',
          run: null,
          title: iso(job.due),
          reason,
        });
      if (!this.#advance(identity, job, fired[0] ?? next, record)) return;
    }
    for (const [at, time] of fired.entries()) {
      const verdict = await intake.judge({ armed, event: { scheduled_at: iso(time) }, title: iso(time) });
      if (!this.#advance(identity, job, fired[at + 1] ?? next, () => intake.commit(verdict))) return;
    }
  }

  close(): void {
    this.#jobs = new Map();
  }
}
