import { endInterrupted, type Tracked, tidyUp } from '../../run/durable/leftovers.ts';
import { closeEntries, legacyOf } from '../../run/durable/stay.ts';
import type { Scope } from '../../run/interpreter/scope.ts';
import type { RunResult } from '../../run/interpreter/workflow.ts';
import type { Entry } from '../../run/journal.ts';
import { Resources } from '../../run/resources.ts';
import type { Runtime } from '../../run/runtime.ts';
import { makePrivateDir } from '../../system/files.ts';
import { ledgerOf } from '../../system/ledger.ts';
import { Refusal } from '../../values/errors.ts';
import type { Exchange, Leave, Next, Opening, Report } from '../protocol.ts';
import { type Claimed, TIE_PATH } from '../serve/calls.ts';
import type { Link } from './link.ts';
import { RemoteJournal } from './remote-journal.ts';
import { Steps } from './steps.ts';

/** How long a run's steps go on, and its page stays open, without a workflow. */
const BETWEEN_LAPS_MS = 5 * 60_000;
/** The answer to a lap that is over. */
const UNHEARD: Report = { results: [], hasResources: false };

export interface Place {
  worker: string;
  runtime: Runtime;
  link: Link;
  backlogDir: string;
}

/** `entries` is the journal's last page. The workflow has the `earlier` entries already, and only it has their results. */
export type Fetched = Claimed & { earlier: Entry[] };

export const isForWorkflow = ({ kind }: Entry): boolean => kind !== 'memo';

/** One execution of a run's workflow, as the activity that hosts the run reaches it. */
export interface Guest {
  epoch: number;
  /** Fires when Temporal has given this worker up. */
  signal: AbortSignal;
  page(entries: Entry[]): Promise<void>;
  opened(opening: Opening): Promise<void>;
  drain(): Promise<void>;
}

/** What a stay knows of the lap that it is in. Turns and the ids of calls start at 0 in each. */
interface Round {
  guest: Guest;
  turn: number;
  early: Map<number, () => void>;
  scopes: Map<number, Scope>;
  /** Makes the exchanges that wait for a step answer without it. */
  open: Set<() => void>;
  isLeaving?: boolean;
  end(next: Next): void;
  fail(reason: unknown): void;
}

/** One stay of a run on this worker: from its claim until it ends, comes to rest, or is lost. It may take many laps. */
export class Stay {
  /** Resolves once nothing of the run is running or open here. */
  readonly over: Promise<void>;
  /** That of its newest lap. */
  epoch = 0;
  readonly #place: Place;
  readonly #claimed: Claimed;
  readonly #journal: RemoteJournal;
  readonly #steps: Steps;
  readonly #resources = new Resources();
  readonly #lost = new AbortController();
  readonly #prepared: Promise<void>;
  readonly #tracked: Tracked;
  #round: Round | undefined;
  #between: { carried: string[]; timer: NodeJS.Timeout } | undefined;

  constructor(place: Place, { earlier, ...claimed }: Fetched) {
    const { fence, facts, plan } = claimed;
    const entries = earlier.concat(claimed.entries);
    const { tokens, unfinished } = legacyOf(entries);
    this.#place = place;
    this.#claimed = claimed;
    this.#tracked = { id: facts.id, ledger: ledgerOf(place.runtime.project.stateDir, facts.id) };
    this.#journal = new RemoteJournal(place, { run: facts.id, fence }, entries, this.#lost);
    this.#steps = new Steps(place.worker, claimed, {
      runtime: place.runtime,
      run: facts,
      journal: this.#journal,
      state: this.#journal.state,
      resources: this.#resources,
      budget: { spent: tokens, tokens: plan.budget?.tokens },
      ledger: this.#tracked.ledger,
    });
    this.over = new Promise((resolve) =>
      this.#lost.signal.addEventListener('abort', () => {
        clearTimeout(this.#between?.timer);
        for (const resume of this.#round?.early.values() ?? []) resume();
        resolve(this.#steps.abort().then(() => this.#resources.close()));
      }),
    );
    void this.over.then(() => this.#round?.fail(this.#lost.signal.reason));
    this.#prepared = this.#prepare(unfinished);
  }

  get fence(): number {
    return this.#claimed.fence;
  }

  get isBetweenLaps(): boolean {
    return this.#between !== undefined && !this.#lost.signal.aborted;
  }

  /** A dead worker on this machine may have left processes of the `unfinished` steps. */
  async #prepare(unfinished: readonly string[]): Promise<void> {
    const { facts, plan, secrets, stranded } = this.#claimed;
    const { runtime } = this.#place;
    if (unfinished.length > 0)
      await endInterrupted(this.#tracked, this.#journal, unfinished, () => !this.#lost.signal.aborted);
    await Promise.all([runtime.prepare(plan), ...secrets.map((name) => runtime.secrets.get(name))]);
    if (plan.scratch && !stranded) makePrivateDir(facts.dir);
  }

  /** Serves one execution of the workflow. Rejects if the run was lost, once its steps have ended. */
  lap({ earlier, ...claimed }: Fetched, guest: Guest): Promise<Next> {
    const { worker, runtime } = this.#place;
    const { carried = [], timer } = this.#between ?? {};
    clearTimeout(timer);
    this.#between = undefined;
    this.epoch = guest.epoch;
    this.#journal.learn(earlier.concat(claimed.entries).filter(({ kind }) => kind === 'person'));
    const opening: Opening = {
      ...claimed,
      facts: this.#claimed.facts,
      inputs: this.#steps.tokens.inputs,
      entries: claimed.entries.filter(isForWorkflow),
      worker,
      quick: Object.values(runtime.project.catalog.steps).flatMap(({ name, effect }) =>
        effect === 'pure' ? name : [],
      ),
      carried,
      hasResources: this.#resources.size > 0,
    };
    if (this.#lost.signal.aborted) return Promise.reject(this.#lost.signal.reason);
    const giveUp = (): void => void this.outliveLap(guest.signal.reason);
    guest.signal.addEventListener('abort', giveUp);
    return new Promise<Next>((end, fail) => {
      this.#round = { guest, turn: 0, early: new Map(), scopes: new Map(), open: new Set(), end, fail };
      this.#prepared
        .then(() => guest.opened(opening))
        .then(() => guest.signal.throwIfAborted())
        .catch((error) => this.lose(error));
    }).finally(() => guest.signal.removeEventListener('abort', giveUp));
  }

  /** Ends the lap, and keeps its running steps for the next. */
  #carry(round: Round, carried: string[]): void {
    this.#round = undefined;
    const late = new Refusal('unavailable', 'Its workflow did not go on.');
    this.#between = { carried, timer: setTimeout(() => this.lose(late), BETWEEN_LAPS_MS) };
    for (const answer of [...round.open, ...round.early.values()]) answer();
    round.end({ next: 'again', worker: this.#place.worker });
  }

  /**
   * Temporal has dropped the lap, as it does after an outage of its own. No other worker takes a tied run at once, so
   * its steps go on. Resolves when `serve` has all that was written, or the run is lost.
   */
  async outliveLap(reason: unknown): Promise<void> {
    const round = this.#round;
    if (!round) return this.#journal.committed();
    const isTied = !this.#claimed.stranded && this.#journal.get(TIE_PATH) !== undefined;
    if (!isTied || round.isLeaving || this.#lost.signal.aborted) return this.lose(reason);
    this.#carry(round, this.#steps.paths);
    return this.#journal.confirm();
  }

  /** Has the workflow hand the run back once its running steps have finished. */
  drain(): void {
    this.#round?.guest.drain().catch(() => {});
  }

  async #perform(round: Round, { id, call, halt }: Exchange['calls'][number]): Promise<Report['results'][number]> {
    const running = this.#steps.join(call, halt);
    round.scopes.set(id, running.scope);
    const outcome = await running.outcome.finally(() => round.scopes.delete(id));
    const entry = this.#journal.get(call.path);
    // The outcome has the output already.
    return { id, outcome, entry: entry && { ...entry, output: undefined } };
  }

  async #conclude(result: RunResult): Promise<Leave> {
    const { plan, stranded } = this.#claimed;
    await tidyUp(this.#tracked, plan, result);
    // By the entry of a step that was cut short, a lost worker finds its processes when it is back.
    const closing = [...this.#journal.entries()].filter(
      ({ kind, status }) => !(stranded && kind === 'step' && status === 'running'),
    );
    closeEntries(closing, (entry) => this.#journal.put(entry));
    // `serve` masks the result too, but it may not know the secrets that are known here.
    const { status, ...rest } = result;
    const { secrets } = this.#place.runtime;
    const masked = Object.entries(rest).map(([name, value]) => [name, secrets.parseMasked(JSON.stringify(value))]);
    return { kind: 'end', result: { status, ...Object.fromEntries(masked) } };
  }

  async #leave(round: Round, leave: NonNullable<Exchange['leave']>, carried: string[]): Promise<void> {
    if (leave.kind === 'renew') return this.#carry(round, carried);
    // A workflow that leaves at once has not asked for the steps that were carried into its lap.
    await this.#steps.settled();
    await this.#resources.close();
    round.end(await this.#journal.leave(leave.kind === 'end' ? await this.#conclude(leave.result) : leave));
    this.#lost.abort();
  }

  async exchange(epoch: number, { turn, writes, calls, aborts, poll, leave }: Exchange): Promise<Report> {
    const { signal } = this.#lost;
    const round = this.#round;
    if (round?.guest.epoch !== epoch) return UNHEARD;
    if (turn > round.turn && !signal.aborted) await new Promise<void>((resume) => round.early.set(turn, resume));
    signal.throwIfAborted();
    if (round !== this.#round) return UNHEARD;
    if (leave) round.isLeaving = true;
    for (const entry of writes) this.#journal.put(entry);
    const performing = Promise.all(calls.map((one) => this.#perform(round, one)));
    for (const id of aborts) round.scopes.get(id)?.end('abort');
    // A step that ends after this may be missing from the journal that the next lap gets.
    const carried = leave ? this.#steps.paths : [];
    round.early.delete(turn);
    round.early.get(++round.turn)?.();
    const results = await new Promise<Report['results']>((resolve, reject) => {
      const answer = (): void => resolve([]);
      round.open.add(answer);
      performing.then(resolve, reject).finally(() => round.open.delete(answer));
    });
    await this.#journal.committed();
    const news = poll && (await this.#place.link.call('news', { run: this.#claimed.facts.id, paths: poll }, signal));
    this.#journal.learn(news?.answers ?? []);
    signal.throwIfAborted();
    if (leave) await this.#leave(round, leave, carried);
    return { results, news, hasResources: this.#resources.size > 0 };
  }

  /** Ends its steps and records nothing more, so that the next owner applies the effect rules to them. */
  lose(reason: unknown): Promise<void> {
    this.#lost.abort(reason);
    return this.over;
  }
}
