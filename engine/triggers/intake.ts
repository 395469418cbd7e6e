import type { Candidate } from '../run/durable/admission.ts';
import type { Engine } from '../run/durable/engine.ts';
import type { Log } from '../server/log.ts';
import type { Armed } from '../server/registry.ts';
import type { Scheduler } from '../server/scheduler.ts';
import { Deliveries, type Delivery } from '../store/deliveries.ts';
import { Refusal } from '../values/errors.ts';
import type { JsonObject } from '../values/json.ts';
import { candidateFrom, recordable } from './candidate.ts';

/** Anyone can send these, and they must not push the real ones out of the list. */
const STRANGERS_A_MINUTE = 60;

export type Recorded = Delivery & { id: number };

/** An event at one trigger. */
export interface Arrival {
  armed: Armed;
  event: JsonObject;
  title: string;
  /** The sender's own name for the event, which dedupes beside the trigger's key. */
  key?: string;
}

/** An arrival that has been through its trigger's filter and mapping. */
export type Verdict = Arrival & ({ candidate: Candidate } | { outcome: 'filtered' | 'refused'; reason: string });

const REASONS = {
  started: () => null,
  duplicate: (run: string) => `The run ${run} has the same dedupe key.`,
  skipped: (run: string) => `The run ${run} holds the concurrency key, and overlap is skip.`,
};

/** The one way from an event to a run, whatever the trigger. Every event leaves a delivery that says what became of it. */
export class Intake {
  readonly deliveries: Deliveries;
  /** Told of each delivery once it is on disk. */
  readonly listeners = new Set<(delivery: Recorded) => void>();
  readonly #engine: Engine;
  readonly #scheduler: Scheduler;
  #strangers = { minute: 0, count: 0 };

  constructor(engine: Engine, scheduler: Scheduler, log: Log) {
    this.#engine = engine;
    this.#scheduler = scheduler;
    this.deliveries = new Deliveries(engine.store);
    this.listeners.add((delivery) => log(delivery.outcome === 'refused' ? 'warn' : 'info', 'delivery', delivery));
  }

  async judge(given: Arrival): Promise<Verdict> {
    const { armed, event, key } = given;
    const arrival = { ...given, event: await recordable(this.#engine.runtime, armed.plan.plan, event) };
    try {
      const candidate = await candidateFrom(this.#engine.runtime, armed.plan, armed.trigger, event);
      if ('filtered' in candidate) return { ...arrival, outcome: 'filtered', reason: candidate.filtered };
      const own = key === undefined ? [] : [{ key: `${armed.trigger.kind}:${key}`, ms: armed.trigger.dedupeMs }];
      return { ...arrival, candidate: { ...candidate, dedupe: [...own, ...(candidate.dedupe ?? [])] } };
    } catch (error) {
      if (error instanceof Refusal && error.code !== 'unavailable')
        return { ...arrival, outcome: 'refused', reason: error.message };
      throw error;
    }
  }

  /** Stores the run, its dedupe keys and the delivery in one transaction. Throws a `Refusal` while the queue is full. */
  commit(verdict: Verdict): Recorded {
    const { armed, event, title } = verdict;
    const delivery = { trigger: armed.trigger.kind, workflow: armed.workflow, title };
    if (!('candidate' in verdict))
      return this.record({ ...delivery, outcome: verdict.outcome, run: null, reason: verdict.reason }, event);
    return this.#engine.store.db.write(() => {
      const { outcome, run } = this.#scheduler.admit(verdict.candidate);
      return this.record({ ...delivery, outcome, run, reason: REASONS[outcome](run) }, event);
    });
  }

  /** As `commit`, for a sender who is told of a full queue and may not try again. */
  commitOrRecord(verdict: Verdict): Recorded {
    const { armed, event, title } = verdict;
    try {
      return this.commit(verdict);
    } catch (error) {
      if (error instanceof Refusal && error.code === 'queue_full')
        this.commit({ armed, event, title, outcome: 'refused', reason: error.message });
      throw error;
    }
  }

  record(given: Delivery, event?: JsonObject): Recorded {
    const { store, runtime } = this.#engine;
    const { secrets } = runtime;
    const delivery = {
      ...given,
      title: secrets.mask(given.title).slice(0, 300),
      reason: given.reason && secrets.mask(given.reason),
    };
    const masked = event && (secrets.parseMasked(JSON.stringify(event)) as JsonObject);
    const recorded = { id: store.db.write(() => this.deliveries.record(delivery, masked)), ...delivery };
    const tell = (): void => {
      for (const listener of this.listeners) listener(recorded);
    };
    store.db.committed().then(tell, () => {});
    return recorded;
  }

  /** Records a request that was turned away before any event was read from it. */
  recordRefusal(trigger: string, workflow: string | null, title: string, { message }: Refusal): void {
    const minute = Math.floor(Date.now() / 60_000);
    this.#strangers = { minute, count: minute === this.#strangers.minute ? this.#strangers.count + 1 : 1 };
    if (this.#strangers.count <= STRANGERS_A_MINUTE)
      this.record({ trigger, workflow, outcome: 'refused', run: null, title, reason: message });
  }
}
