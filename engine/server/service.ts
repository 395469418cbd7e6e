import { setMaxListeners } from 'node:events';
import type { Closable, Services } from '../contract/context.ts';
import type { Project } from '../project/project.ts';
import { retention, sectionOf, server } from '../project/settings.ts';
import { Engine } from '../run/durable/engine.ts';
import { sendNotices } from '../run/durable/notify.ts';
import { LEASE_MS, type Presence, RENEW_MS } from '../run/durable/owner.ts';
import { prune } from '../run/durable/retention.ts';
import type { Runtime } from '../run/runtime.ts';
import { errorOf, type Store } from '../store/store.ts';
import { atMost } from '../system/timer.ts';
import { candidateFor } from '../triggers/candidate.ts';
import { FamilySource } from '../triggers/family.ts';
import { Intake } from '../triggers/intake.ts';
import type { TriggerSource } from '../triggers/source.ts';
import { parseDuration } from '../values/duration.ts';
import { messageOf, Refusal } from '../values/errors.ts';
import type { Json } from '../values/json.ts';
import { RunFeed } from './feed.ts';
import { startHotReload } from './hot-reload.ts';
import { createLog, type Log } from './log.ts';
import type { McpEndpoint } from './mcp/endpoint.ts';
import { Registry } from './registry.ts';
import { Scheduler } from './scheduler.ts';

const TICK_MS = 100;
const PRUNE_MS = 60_000;
/** A longer sleep gives up its place among the runs that execute. */
const HELD_SLEEP_MS = 1000;
const IDEMPOTENCY_MS = 7 * 86_400_000;

export interface ServiceOptions {
  services?: Services;
  /** Takes each line of the log. */
  write(line: string): void;
  forPeople?: boolean;
}

/** The long-lived engine: it keeps the workflows loaded, executes and recovers runs and, once armed, fires triggers. */
export class Service {
  readonly engine: Engine;
  readonly store: Store;
  readonly runtime: Runtime;
  readonly log: Log;
  readonly registry: Registry;
  readonly scheduler: Scheduler;
  readonly intake: Intake;
  readonly feed: RunFeed;
  /** By kind of trigger. */
  readonly families = new Map<string, FamilySource>();
  readonly startedAt = Date.now();
  /** Set by whoever offers this service over MCP. */
  mcp: McpEndpoint | undefined;
  readonly #closing = new AbortController();
  readonly #parts: Closable[] = [];

  private constructor(engine: Engine, { write, forPeople = false }: ServiceOptions) {
    this.engine = engine;
    // Every open event stream listens to it.
    setMaxListeners(0, this.closing);
    this.store = engine.store;
    this.runtime = engine.runtime;
    this.log = createLog(write, (text) => this.runtime.secrets.mask(text), forPeople);
    this.registry = new Registry(this.runtime, this.log);
    this.scheduler = new Scheduler(engine, this.log);
    this.intake = new Intake(engine, this.scheduler, this.log);
    this.feed = new RunFeed(engine);
    for (const [kind, { family }] of Object.entries(this.runtime.project.catalog.triggers)) {
      if (family) this.families.set(kind, new FamilySource(this, kind, family));
    }
    engine.listeners.add((run) => {
      if (run.status === 'queued' || run.status === 'running') return;
      const { step, code, message: problem } = errorOf(run) ?? {};
      this.log(run.status === 'failed' ? 'error' : 'info', `run ${run.status}`, {
        run: run.id,
        workflow: run.workflow,
        step,
        code,
        problem,
      });
    });
  }

  /** Loads the project. Throws `Invalid` if its config has mistakes. Nothing executes until `begin`. */
  static async open(project: Project, options: ServiceOptions): Promise<Service> {
    const engine = new Engine(project, await project.config(), {
      services: options.services,
      holdSleepsMs: HELD_SLEEP_MS,
    });
    const service = new Service(engine, options);
    await service.registry.reload();
    return service;
  }

  /** Fires when the service starts to shut down. */
  get closing(): AbortSignal {
    return this.#closing.signal;
  }

  refuseIfClosing(): void {
    if (this.closing.aborted)
      throw new Refusal('unavailable', 'The server is shutting down. Try again once it is back.');
  }

  /** Repeats a chore until the service closes. A failure is logged when it first appears, and the chore goes on. */
  every(ms: number, name: string, chore: () => unknown): void {
    let timer: NodeJS.Timeout | undefined;
    let problem: string | undefined;
    const once = async (): Promise<void> => {
      try {
        await chore();
        problem = undefined;
      } catch (error) {
        if (problem !== messageOf(error) && !this.closing.aborted)
          this.log('error', `${name} failed`, { problem: messageOf(error) });
        problem = messageOf(error);
      }
      if (!this.closing.aborted) timer = setTimeout(() => (current = once()), ms);
    };
    let current = once();
    this.#parts.push({ close: () => atMost(2000, current).then(() => clearTimeout(timer)) });
  }

  /** Starts to execute queued runs, to recover abandoned ones and to reload changed files. */
  async begin(): Promise<void> {
    const { store, runtime, log } = this;
    this.every(TICK_MS, 'scheduling', () => {
      this.scheduler.tick();
      this.feed.tick();
    });
    this.every(5 * TICK_MS, 'notifying', () => sendNotices(store, runtime, (message) => log('warn', message)));
    let prunedAt = -Infinity;
    this.every(1000, 'pruning', async () => {
      const rules = sectionOf(runtime.config, retention);
      if (performance.now() - prunedAt < Math.min(PRUNE_MS, parseDuration(rules.max_age) ?? 0)) return;
      prunedAt = performance.now();
      const pruned = await prune(store, rules, this.closing);
      if (pruned.runs + pruned.deliveries > 0) log('info', 'pruned', pruned);
    });
    this.#parts.push(await startHotReload(this));
  }

  /** Arms the triggers, and tells other processes that a server at `url` takes this project's runs. */
  async arm(url: string): Promise<void> {
    const { engine, store, registry } = this;
    const servers = store.items('servers');
    for (const [owner, presence] of servers.all()) if ((presence as Presence).until < Date.now()) servers.delete(owner);
    const announce = (): void =>
      servers.set(engine.owner, { supplier: engine.supplier, url, until: Date.now() + LEASE_MS } satisfies Presence);
    this.every(RENEW_MS, 'announcing the server', announce);
    this.#parts.push({ close: () => servers.delete(engine.owner) });
    const [{ CronSource }, { FilesSource }] = await Promise.all([
      import('../triggers/cron.ts'),
      import('../triggers/files.ts'),
    ]);
    const cron = new CronSource(this);
    const sources: TriggerSource[] = [cron, new FilesSource(this), ...this.families.values()];
    const sync = async (): Promise<void> => {
      this.scheduler.admitter = engine.admitter(url);
      for (const source of this.closing.aborted ? [] : sources) await source.sync();
    };
    registry.listeners.add(sync);
    this.#parts.push(...sources);
    await sync();
    this.every(TICK_MS, 'firing schedules', () => cron.tick());
    await store.db.committed();
  }

  /** Starts a run for a caller, and gives its id. It is on disk once `store.db.committed()` resolves. */
  async start(workflow: string, inputs: Json, trigger: string, idempotencyKey?: string): Promise<string> {
    const candidate = await candidateFor(this.runtime, this.registry.plan(workflow), inputs, trigger);
    this.refuseIfClosing();
    const dedupe = idempotencyKey ? [{ key: `${trigger}:${idempotencyKey}`, ms: IDEMPOTENCY_MS }] : undefined;
    return this.store.db.write(() => this.scheduler.admit(dedupe ? { ...candidate, dedupe } : candidate, true).run);
  }

  /** Stops the triggers, lets running steps finish, and leaves every run ready for the next start. */
  async drain(): Promise<void> {
    this.#closing.abort();
    const draining = this.scheduler.drain(parseDuration(sectionOf(this.runtime.config, server).drain) ?? 0);
    await Promise.allSettled(this.#parts.splice(0).map(async (part) => part.close()));
    await draining;
  }

  async close(): Promise<void> {
    await this.drain();
    await this.engine.close();
  }
}
