import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js';
import type { Outcome, StepCall } from '../run/interpreter/host.ts';
import { Scope } from '../run/interpreter/scope.ts';
import { brokenBy, interpret } from '../run/interpreter/workflow.ts';
import type { Entry } from '../run/journal.ts';
import { HELD_WITH_RESOURCES_MS, JournalHost } from '../run/journal-host.ts';
import { abridgedArgs, recordedArgs, replayed } from '../run/replay.ts';
import type { Exchange, News, Opening, Report } from './protocol.ts';

/** A longer sleep gives up its place on the worker. */
const HELD_SLEEP_MS = 10_000;
/** Temporal refuses a workflow with 2,000 activities at once. */
const MOST_ACTIVITIES = 500;

/** What the conductor needs of its Temporal workflow. All of it is deterministic. */
export interface Stage {
  now(): number;
  at(time: number, fire: () => void): () => void;
  afterTurn(then: () => void): void;
  /** Never settles if the worker is lost. */
  send(exchange: Exchange): Promise<Report>;
  isHistoryLong(): boolean;
  /** The worker is shutting down. */
  isDraining(): boolean;
}

type Pending = { call: StepCall; scope: Scope; resolve(outcome: Outcome): void };

const hash = (text: string): string => bytesToHex(sha256(utf8ToBytes(text)));
const journaledArgs = (json: string): string => abridgedArgs(json, hash);

/**
 * Runs the interpreter inside a Temporal workflow, for one lap of the run on one worker. It answers what it can from
 * its copy of the journal, and at the end of each turn sends the rest, with what it has written, to the worker.
 */
export class Conductor {
  readonly #opening: Opening;
  readonly #stage: Stage;
  readonly #host: JournalHost;
  readonly #entries: Map<string, Entry>;
  readonly #carried: Set<string>;
  readonly #scope = new Scope();
  readonly #unsent = new Map<number, Pending>();
  readonly #sent = new Map<number, Pending>();
  readonly #questions = new Set<string>();
  #writes = new Map<string, Entry>();
  #aborts: number[] = [];
  #afterPoll: (() => void)[] = [];
  #news: News;
  #hasResources: boolean;
  #leave: Exchange['leave'];
  #hasLeft = false;
  #isFlushDue = false;
  #activities = 0;
  #calls = 0;
  #turns = 0;

  constructor(opening: Opening, stage: Stage) {
    this.#opening = opening;
    this.#stage = stage;
    this.#entries = new Map(opening.entries.map((entry) => [entry.path, entry]));
    this.#carried = new Set(opening.carried);
    this.#news = opening.news;
    this.#hasResources = opening.hasResources;
    const get = (path: string) => this.#entries.get(path);
    this.#host = new JournalHost(
      {
        journal: { get, refresh: get, put: (entry) => this.#put(entry) },
        perform: (call, scope) => this.#perform(call, scope),
        now: stage.now,
        at: (time, fire) => this.#at(time, fire),
        afterTurn: stage.afterTurn,
        journaledArgs,
      },
      {
        pausedMs: opening.pausedMs,
        holdSleepsMs: () => (this.#hasResources ? HELD_WITH_RESOURCES_MS : HELD_SLEEP_MS),
        onIdle: (idle) =>
          this.#depart({ kind: 'park', idle, seen: { signals: this.#news.signals, isHalted: !!this.#news.halt } }),
      },
    );
    for (const entry of opening.entries) this.#track(entry);
  }

  async run(): Promise<void> {
    const { plan, facts, inputs, news } = this.#opening;
    this.#hear(news, [...this.#questions]);
    const cause = () => this.#news.halt;
    const start = { run: facts, inputs, scope: this.#scope, cleanup: new Scope(), cause };
    const result = await interpret(plan, start, this.#host).catch(brokenBy);
    this.#depart({ kind: 'end', result });
  }

  /** Looks for a cancel and for answers. False when it is too late for that in this lap. */
  poll(then = (): void => {}): boolean {
    if (this.#leave) return false;
    this.#afterPoll.push(then);
    this.flushSoon();
    return true;
  }

  #hear(news: News, asked: readonly string[] = []): void {
    // The count takes in the answers to questions that were put after this poll left, which it does not bring.
    const isWhole = asked.filter((path) => this.#questions.has(path)).length === this.#questions.size;
    // Two polls may come back in either order.
    this.#news = {
      answers: [],
      signals: Math.max(isWhole ? news.signals : 0, this.#news.signals),
      halt: this.#news.halt ?? news.halt,
    };
    for (const entry of news.answers) if (this.#questions.delete(entry.path)) this.#entries.set(entry.path, entry);
    if (news.halt) this.#scope.end('abort');
    this.#host.poll();
  }

  /** An answer that was given in time may still be on its way, so no question expires without a last look. */
  #at(time: number, fire: () => void): () => void {
    let isWanted = true;
    const due = (): void => void (isWanted && !this.#leave && fire());
    const cancel = this.#stage.at(time, () => (this.#questions.size > 0 ? this.poll(due) : due()));
    return () => {
      isWanted = false;
      cancel();
    };
  }

  #track({ path, kind, status }: Entry): void {
    if (kind === 'person' && status === 'waiting') this.#questions.add(path);
    else this.#questions.delete(path);
  }

  #put(entry: Entry): void {
    this.#entries.set(entry.path, entry);
    this.#writes.set(entry.path, entry);
    this.#track(entry);
    this.flushSoon();
  }

  #perform(call: StepCall, scope: Scope): Promise<Outcome> {
    const earlier = this.#entries.get(call.path);
    const known = earlier && replayed(earlier, call.action, recordedArgs(call, hash));
    const isCarried = this.#carried.delete(call.path);
    if (known || (scope.halt && !isCarried)) return Promise.resolve(known ?? { status: 'halted' });
    const id = this.#calls++;
    return new Promise((done) => {
      const resolve = (outcome: Outcome): void => {
        detach();
        done(outcome);
      };
      const detach = scope.onEnd((halt) => {
        if (!isCarried && this.#unsent.delete(id)) resolve({ status: 'halted' });
        else if (halt === 'abort') this.#aborts.push(id);
        this.flushSoon();
      });
      this.#unsent.set(id, { call, scope, resolve });
      this.flushSoon();
    });
  }

  #depart(leave: Exchange['leave']): void {
    this.#leave ??= leave;
    void this.#host.suspend();
    this.flushSoon();
  }

  flushSoon(): void {
    if (this.#isFlushDue) return;
    this.#isFlushDue = true;
    this.#stage.afterTurn(() => {
      this.#isFlushDue = false;
      if (!this.#hasLeft) this.#flush();
    });
  }

  /** A replay enters an ended scope as aborted, which would cut short the steps that are to finish in it. */
  #mayRenewNow(): boolean {
    return this.#unsent.size > 0 && ![...this.#sent.values()].some(({ scope }) => scope.halt);
  }

  #flush(): void {
    const isLeaving = this.#leave !== undefined || this.#stage.isDraining();
    const isHeld = isLeaving || this.#stage.isHistoryLong();
    if (isHeld && (this.#activities === 0 || (!isLeaving && this.#mayRenewNow()))) {
      this.#depart({ kind: isLeaving ? 'release' : 'renew' });
      this.#hasLeft = true;
      return void this.#send([], { leave: this.#leave });
    }
    const quick: Exchange['calls'] = [];
    const slow: Exchange['calls'] = [];
    for (const [id, pending] of isHeld ? [] : this.#unsent) {
      if (this.#activities + slow.length >= MOST_ACTIVITIES) break;
      this.#unsent.delete(id);
      this.#sent.set(id, pending);
      const { call, scope } = pending;
      (this.#opening.quick.includes(call.action) ? quick : slow).push({ id, call, halt: scope.halt });
    }
    const listeners = this.#afterPoll.splice(0);
    const hasNotes = this.#writes.size > 0 || this.#aborts.length > 0;
    if (quick.length > 0 || listeners.length > 0 || (hasNotes && slow.length === 0)) {
      void this.#send(quick, listeners.length > 0 ? { poll: [...this.#questions] } : {}).then(() => {
        for (const listener of listeners) listener();
      });
    }
    for (const one of slow) void this.#send([one]);
  }

  async #send(calls: Exchange['calls'], more: Pick<Exchange, 'poll' | 'leave'> = {}): Promise<void> {
    const { fence } = this.#opening;
    const writes = [...this.#writes.values()];
    this.#writes = new Map();
    this.#activities++;
    const aborts = this.#aborts.splice(0);
    const { results, news, hasResources } = await this.#stage.send({
      ...{ fence, turn: this.#turns++, writes, calls, aborts },
      ...more,
    });
    if (this.#hasLeft) return;
    this.#activities--;
    this.#hasResources ||= hasResources;
    for (const { id, outcome, entry } of results) {
      if (entry) this.#entries.set(entry.path, entry);
      this.#sent.get(id)?.resolve(outcome);
      this.#sent.delete(id);
    }
    if (news && !this.#leave) this.#hear(news, more.poll);
    this.flushSoon();
  }
}
