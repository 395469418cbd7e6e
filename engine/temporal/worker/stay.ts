import { isAbsolute, join, relative } from 'node:path';
import { closeEntries, endBackground, endMarked, isCutOff, legacyOf } from '../../run/durable/stay.ts';
import type { Outcome, StepCall } from '../../run/interpreter/host.ts';
import { Scope } from '../../run/interpreter/scope.ts';
import type { RunResult } from '../../run/interpreter/workflow.ts';
import { type Entry, watched } from '../../run/journal.ts';
import type { Resources } from '../../run/resources.ts';
import type { Runtime } from '../../run/runtime.ts';
import type { RunSetting } from '../../run/step/context.ts';
import { performStep } from '../../run/step/runner.ts';
import { makePrivateDir } from '../../system/files.ts';
import type { Exchange, Lap, Leave, Next, Report } from '../protocol.ts';
import type { Claimed } from '../serve/calls.ts';
import type { Link } from './link.ts';
import { Placement } from './placement.ts';
import { RemoteJournal } from './remote-journal.ts';

export interface Place {
  worker: string;
  runtime: Runtime;
  link: Link;
  resources: Resources;
}

/** One stay of a run on this worker: from its claim until it ends, comes to rest, or is lost. */
export class Stay {
  /** Rejects if the run was lost, once its steps have ended. */
  readonly done: Promise<Next>;
  /** The run is to come straight back, so what it has open should stay open. */
  isReleased = false;
  readonly #place: Place;
  readonly #claimed: Claimed;
  readonly #journal: RemoteJournal;
  readonly #setting: RunSetting;
  readonly #placement: Placement;
  readonly #lost = new AbortController();
  readonly #running = new Map<number, { scope: Scope; ended: Promise<unknown> }>();
  readonly #early = new Map<number, () => void>();
  #turn = 0;
  #resolve: (next: Next) => void = () => {};

  constructor(place: Place, lap: Lap, claimed: Claimed) {
    const { runtime, link, resources } = place;
    const { fence, entries, facts, plan } = claimed;
    this.#place = place;
    this.#claimed = claimed;
    this.#journal = new RemoteJournal(link, { run: lap.run, epoch: lap.epoch, fence }, entries, this.#lost);
    this.#placement = new Placement(place.worker, claimed, this.#journal, resources);
    const put = (entry: Entry): void => {
      this.#placement.note(entry);
      this.#journal.put(entry);
    };
    this.#setting = {
      runtime,
      run: facts,
      journal: { ...watched(this.#journal, {}), put },
      state: this.#journal.state,
      resources,
      budget: { spent: 0, tokens: plan.budget?.tokens },
    };
    this.done = new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#lost.signal.addEventListener('abort', () => {
        const running = [...this.#running.values()];
        for (const { scope } of running) scope.end('abort');
        for (const resume of this.#early.values()) resume();
        void Promise.allSettled(running.map(({ ended }) => ended)).then(() => reject(this.#lost.signal.reason));
      });
    });
    this.done.catch(() => {});
  }

  get fence(): number {
    return this.#claimed.fence;
  }

  /** Also ends the processes that a dead worker on this machine left. */
  async prepare(): Promise<void> {
    const { facts, plan, entries, secrets, stranded } = this.#claimed;
    const { runtime } = this.#place;
    const { tokens, markers } = legacyOf(facts.id, entries);
    this.#setting.budget.spent = tokens;
    if (markers.length > 0) await endMarked(markers);
    await Promise.all([runtime.prepare(plan), ...secrets.map((name) => runtime.secrets.get(name))]);
    if (plan.scratch && !stranded) makePrivateDir(facts.dir);
  }

  /** The plan names a user's step by its path on the machine of `serve`. */
  #localised(call: StepCall): StepCall {
    const within = 'file' in call.source ? relative(this.#claimed.project, call.source.file) : '..';
    if (within.startsWith('..') || isAbsolute(within)) return call;
    return { ...call, source: { file: join(this.#place.runtime.project.projectDir, within) } };
  }

  async #step(call: StepCall, scope: Scope): Promise<Outcome> {
    const { source, path, action, name } = call;
    // The step runner reports a definition that does not load.
    const step = 'inputs' in source ? undefined : await this.#place.runtime.definition(source, action).catch(() => {});
    const error = step && this.#placement.admit(step, call);
    if (!error) return performStep(this.#setting, call, scope);
    // It has no effect in the journal, so a resume knows that it has written nothing.
    const now = Date.now();
    this.#journal.put({ path, kind: 'step', status: 'failed', startedAt: now, endedAt: now, action, name, error });
    return { status: 'failed', error };
  }

  async #perform({ id, call }: Exchange['calls'][number]): Promise<Report['results'][number]> {
    const scope = new Scope();
    const ended = this.#step(this.#localised(call), scope);
    this.#running.set(id, { scope, ended });
    const outcome = await ended.finally(() => this.#running.delete(id));
    const entry = this.#journal.get(call.path);
    // The outcome has the output already.
    return { id, outcome, entry: entry && { ...entry, output: undefined } };
  }

  async #leave(leave: Leave): Promise<void> {
    const { resources, runtime } = this.#place;
    this.isReleased = leave.kind === 'release';
    if (!this.isReleased) await resources.close();
    if (leave.kind !== 'end') return this.#resolve(await this.#journal.leave(leave));
    if (isCutOff(this.#claimed.plan, leave.result)) await endBackground(this.#claimed.facts.id);
    closeEntries(this.#journal.entries(), (entry) => {
      // By the entry of a step that was cut short, the lost worker finds its processes when it is back.
      const isLeft =
        this.#claimed.stranded && entry.kind === 'step' && this.#journal.get(entry.path)?.status === 'running';
      if (!isLeft) this.#journal.put(entry);
    });
    // `serve` masks the result too, but it may not know the secrets that are known here.
    const { status, ...rest } = leave.result;
    const masked = Object.entries(rest).map(([name, value]) => [
      name,
      runtime.secrets.parseMasked(JSON.stringify(value)),
    ]);
    const result = { status, ...Object.fromEntries(masked) } as RunResult;
    this.#resolve(await this.#journal.leave({ kind: 'end', result }));
  }

  async exchange({ turn, writes, calls, aborts, poll, leave }: Exchange): Promise<Report> {
    const { signal } = this.#lost;
    if (turn > this.#turn && !signal.aborted) await new Promise<void>((resume) => this.#early.set(turn, resume));
    signal.throwIfAborted();
    for (const entry of writes) this.#journal.put(entry);
    const performing = calls.map((one) => this.#perform(one));
    for (const id of aborts) this.#running.get(id)?.scope.end('abort');
    this.#early.delete(turn);
    this.#early.get(++this.#turn)?.();
    const results = await Promise.all(performing);
    await this.#journal.committed();
    const news = poll && (await this.#place.link.call('news', { run: this.#claimed.facts.id, paths: poll }, signal));
    this.#journal.learn(news?.answers ?? []);
    if (leave) await this.#leave(leave);
    signal.throwIfAborted();
    return { results, news, hasResources: this.#place.resources.size > 0 };
  }

  /** Ends its steps and records nothing more, so that the next owner applies the effect rules to them. */
  lose(reason: unknown): void {
    this.#lost.abort(reason);
  }
}
