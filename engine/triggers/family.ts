import { setTimeout as sleep } from 'node:timers/promises';
import type { HookRequest, Occurrence, Subscriber, TriggerContext, TriggerDefinition } from '../contract/family.ts';
import { sectionOf, workflows } from '../project/settings.ts';
import type { Armed } from '../server/registry.ts';
import type { Service } from '../server/service.ts';
import { atMost } from '../system/timer.ts';
import { messageOf, Refusal } from '../values/errors.ts';
import { member } from '../values/json.ts';
import { loadTrigger } from './definition.ts';
import type { Recorded, Verdict } from './intake.ts';
import type { TriggerSource } from './source.ts';

const RESTART_MS = 30_000;

export type Health = { trigger: string; source: string; ok: boolean; message: string; at: string };

/** A kind of trigger that a step family brings: its hooks, and its polling. */
export class FamilySource implements TriggerSource {
  readonly health = new Map<string, Health>();
  readonly #service: Service;
  readonly #kind: string;
  readonly #family: string;
  #watch: { setting: string; controller: AbortController; ended: Promise<void> } | undefined;

  constructor(service: Service, kind: string, family: string) {
    this.#service = service;
    this.#kind = kind;
    this.#family = family;
  }

  #definition(): Promise<TriggerDefinition> {
    return loadTrigger(this.#family, this.#kind);
  }

  #subscriber({ workflow, trigger }: Armed): Subscriber {
    return {
      workflow,
      value: trigger.value,
      repos: member(sectionOf(this.#service.runtime.config, workflows), workflow)?.repos,
    };
  }

  #subscribers(): Subscriber[] {
    return this.#service.registry.armed(this.#kind).map((armed) => this.#subscriber(armed));
  }

  #report(source: string, { ok, message: given }: Pick<Health, 'ok' | 'message'>): void {
    const { log, runtime } = this.#service;
    const message = runtime.secrets.mask(given);
    const before = this.health.get(source);
    if (before?.ok !== ok || (!ok && before?.message !== message))
      log(ok ? 'info' : 'warn', 'trigger source', { trigger: this.#kind, source, ok, detail: message });
    this.health.set(source, { trigger: this.#kind, source, ok, message, at: new Date().toISOString() });
  }

  #context(signal: AbortSignal): TriggerContext {
    const { runtime, store } = this.#service;
    const cursors = store.items(`cursors:${this.#kind}`);
    const set: TriggerContext['cursors']['set'] = (name, value) => {
      cursors.set(name, value);
      return store.db.committed();
    };
    return {
      ...runtime.context,
      signal,
      subscribers: this.#subscribers(),
      deliver: async (occurrence) => void (await this.#deliver(occurrence)),
      cursors: { get: (name) => cursors.get(name), set },
      report: (source, health) => this.#report(source, health),
    };
  }

  #ignore(title: string, reason: string, event?: Occurrence['event']): Recorded {
    return this.#service.intake.record(
      { trigger: this.#kind, workflow: null, outcome: 'ignored', run: null, title, reason },
      event,
    );
  }

  async #deliver(occurrence: Occurrence): Promise<Recorded[]> {
    const { registry, intake, store } = this.#service;
    const { event, title, key } = occurrence;
    const definition = await this.#definition();
    const verdicts: Verdict[] = [];
    for (const armed of registry.armed(this.#kind).filter(({ trigger }) => definition.listens(trigger.value, event))) {
      const reason = definition.declines?.(this.#subscriber(armed), occurrence);
      verdicts.push(
        reason
          ? { armed, event, title, outcome: 'filtered', reason }
          : await intake.judge({ armed, event, title, key }),
      );
    }
    // Each is tried, so that a full queue is recorded for every workflow that it turns away.
    const recorded =
      verdicts.length > 0
        ? await Promise.all(verdicts.map(async (verdict) => intake.commitOrRecord(verdict)))
        : [this.#ignore(title, 'No workflow listens to this event.', event)];
    await store.db.committed();
    return recorded;
  }

  /** Why this trigger cannot fire as things are set up, if there is a reason. */
  async unarmed(armed: Armed): Promise<string | undefined> {
    const { context } = this.#service.runtime;
    return (await this.#definition())
      .unarmed?.(this.#subscriber(armed), context)
      .catch((error) => context.mask(messageOf(error)));
  }

  async isHooked(): Promise<boolean> {
    return (await (await this.#definition()).isHooked?.(this.#service.runtime.context)) ?? false;
  }

  /** Handles `POST /hooks/NAME`. */
  async receive(hook: string, read: () => Promise<HookRequest>): Promise<Recorded[]> {
    const { intake, runtime } = this.#service;
    const handle = (await this.#definition()).hooks?.[hook];
    const result = await read()
      .then((request) => handle?.(request, this.#context(runtime.context.signal)))
      .catch((error) => {
        if (error instanceof Refusal) intake.recordRefusal(this.#kind, null, `POST /hooks/${hook}`, error);
        throw error;
      });
    if (result && 'ignored' in result) return [this.#ignore(result.title, result.ignored)];
    const recorded: Recorded[] = [];
    for (const occurrence of result?.occurrences ?? []) recorded.push(...(await this.#deliver(occurrence)));
    return recorded;
  }

  async #keepWatching(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        return await (await this.#definition()).watch?.(this.#context(signal));
      } catch (error) {
        if (!signal.aborted) this.#report('polling', { ok: false, message: messageOf(error) });
        await sleep(RESTART_MS, undefined, { signal }).catch(() => {});
      }
    }
  }

  async sync(): Promise<void> {
    const subscribers = this.#subscribers();
    const setting = JSON.stringify([subscribers, this.#service.runtime.config.values]);
    if (setting === this.#watch?.setting) return;
    await this.close();
    this.health.clear();
    const controller = new AbortController();
    this.#watch = {
      setting,
      controller,
      ended: subscribers.length > 0 ? this.#keepWatching(controller.signal) : Promise.resolve(),
    };
  }

  async close(): Promise<void> {
    this.#watch?.controller.abort();
    await atMost(2000, this.#watch?.ended ?? Promise.resolve());
  }
}
