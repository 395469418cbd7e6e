import type { Answer, Ending, Host, Note, Outcome, StepCall, Wait } from './interpreter/host.ts';
import { ownerOf, recordOf } from './interpreter/paths.ts';
import type { Scope } from './interpreter/scope.ts';
import type { Entry, Journal } from './journal.ts';

/** Leaving a process closes what a run has open, such as its browser page, so then it stays for longer sleeps. */
export const HELD_WITH_RESOURCES_MS = 15 * 60_000;

/** What differs between a run in this process and one in a Temporal workflow. */
export interface Platform {
  journal: Pick<Journal, 'get' | 'put' | 'refresh'>;
  perform(call: StepCall, scope: Scope): Promise<Outcome>;
  now(): number;
  /** Calls `fire` once the clock reaches `time`. Gives the function that cancels it. */
  at(time: number, fire: () => void): () => void;
  /** Calls `then` once all that can go on without waiting has done so. */
  afterTurn(then: () => void): void;
  journaledArgs(json: string): string;
}

/** Why a run can leave its process: nothing of it is running. */
export interface Idle {
  forPerson: boolean;
  /** When it has something to do again without anyone's answer. */
  wakeAt?: number;
}

export interface HostOptions {
  /** Time that did not count against timeouts: waits for a person, and time without an owner. */
  pausedMs?: number;
  /** A sleep that ends sooner than this keeps the run in its process. */
  holdSleepsMs?(): number;
  onIdle?(idle: Idle): void;
  /** Ends a wait at once, as tests and dry runs do. */
  answer?(wait: Wait, path: string): Answer;
  /** A fixed time for `now()`. */
  now?: number;
}

const never = <T>(): Promise<T> => new Promise(() => {});

/** Keeps a run's waits, deadlines, endings and notes in its journal. It is deterministic if its platform is. */
export class JournalHost implements Host {
  readonly #platform: Platform;
  readonly #journal: Platform['journal'];
  readonly #options: HostOptions;
  readonly #waits = new Map<string, { entry: Entry; poll(): void }>();
  readonly #deadlines = new Map<string, number>();
  readonly #timers = new Set<() => void>();
  #busy = 0;
  #isChecking = false;
  #suspended: (() => void) | undefined;

  constructor(platform: Platform, options: HostOptions) {
    this.#platform = platform;
    this.#journal = platform.journal;
    this.#options = options;
  }

  async perform(call: StepCall, scope: Scope): Promise<Outcome> {
    if (this.#suspended) return never();
    this.#busy++;
    try {
      return await this.#platform.perform(call, scope);
    } finally {
      this.#busy--;
      this.#checkIdle();
    }
  }

  #at(time: number, fire: () => void): () => void {
    const cancel = this.#suspended ? () => {} : this.#platform.at(time, fire);
    this.#timers.add(cancel);
    return () => {
      cancel();
      this.#timers.delete(cancel);
    };
  }

  async wait(path: string, wait: Wait, scope: Scope): Promise<Answer | undefined> {
    const json = JSON.stringify(wait);
    const args = this.#platform.journaledArgs(json);
    const earlier = this.#journal.get(path)?.args === args ? this.#journal.get(path) : undefined;
    if (earlier?.status === 'succeeded' || earlier?.status === 'failed') return earlier.output as Answer;
    if (scope.halt) return undefined;
    const ms = wait.kind === 'sleep' ? wait.ms : wait.expiresMs;
    const now = this.#platform.now();
    // Until it is answered, a question's output is the question.
    const fresh: Entry = {
      path,
      kind: wait.kind,
      status: 'waiting',
      startedAt: now,
      args,
      output: JSON.parse(json),
      until: ms === undefined ? ms : now + ms,
    };
    const entry = earlier?.status === 'waiting' ? earlier : fresh;
    if (entry === fresh) this.#journal.put(entry);
    const answer = this.#options.answer
      ? this.#conclude(entry, this.#options.answer(wait, path))
      : await this.#pend(entry, scope);
    if (!answer) this.#halt(entry);
    return answer;
  }

  #conclude(entry: Entry, answer: Answer): Answer {
    this.#journal.put(answered(entry, answer, this.#platform.now()));
    return answer;
  }

  #halt(wait: Entry): void {
    const step = this.#journal.get(ownerOf(wait.path));
    for (const entry of step?.status === 'waiting' ? [wait, step] : [wait])
      this.#journal.put({ ...entry, status: 'cancelled', endedAt: this.#platform.now() });
  }

  #pend(entry: Entry, scope: Scope): Promise<Answer | undefined> {
    return new Promise((resolve) => {
      const finish = (answer: Answer | undefined): void => {
        cancel?.();
        detach();
        this.#waits.delete(entry.path);
        resolve(answer);
        this.#checkIdle();
      };
      const poll = (): boolean => {
        const current = entry.kind === 'person' ? this.#journal.refresh(entry.path) : undefined;
        if (current && current.status !== 'waiting') finish(current.output as Answer);
        return !this.#waits.has(entry.path);
      };
      const expire = (): void => {
        if (!poll()) finish(this.#conclude(entry, { decision: entry.kind === 'sleep' ? 'elapsed' : 'expired' }));
      };
      const cancel = entry.until === undefined ? undefined : this.#at(entry.until, expire);
      const detach = scope.onEnd(() => finish(undefined));
      this.#waits.set(entry.path, { entry, poll });
      this.#checkIdle();
    });
  }

  /** Looks for answers that another process, or another part of this one, has given. */
  poll(): void {
    for (const wait of [...this.#waits.values()]) wait.poll();
  }

  #checkIdle(): void {
    if (this.#busy === 0) this.#suspended?.();
    if (this.#busy > 0 || this.#waits.size === 0 || this.#isChecking) return;
    this.#isChecking = true;
    // The interpreter goes from one step to the next without a turn, so after one it is really waiting.
    this.#platform.afterTurn(() => {
      this.#isChecking = false;
      if (this.#busy > 0 || this.#waits.size === 0 || this.#suspended) return;
      const waits = [...this.#waits.values()].map(({ entry }) => entry);
      const soon = (entry: Entry): number =>
        this.#platform.now() + (entry.kind === 'sleep' ? (this.#options.holdSleepsMs?.() ?? Infinity) : 0);
      if (waits.some((entry) => (entry.until ?? Infinity) <= soon(entry))) return;
      const forPerson = waits.some(({ kind }) => kind === 'person');
      const times = [...waits.map(({ until }) => until ?? Infinity), ...(forPerson ? [] : this.#deadlines.values())];
      const wakeAt = times.reduce((a, b) => Math.min(a, b));
      this.#options.onIdle?.({ forPerson, wakeAt: Number.isFinite(wakeAt) ? Math.ceil(wakeAt) : undefined });
    });
  }

  deadline(path: string, ms: number, expire: () => void): () => void {
    const paused = this.#options.pausedMs ?? 0;
    const now = this.#platform.now();
    const entry = this.#journal.get(path) ?? {
      path,
      kind: 'deadline',
      status: 'waiting',
      startedAt: now,
      until: now - paused + ms,
    };
    if (entry.status !== 'waiting') return () => {};
    this.#journal.put(entry);
    const time = (entry.until ?? 0) + paused;
    this.#deadlines.set(path, time);
    const cancel = this.#at(time, expire);
    if (time <= now) expire();
    return () => {
      cancel();
      this.#deadlines.delete(path);
      this.#journal.put({ ...entry, status: 'succeeded' });
    };
  }

  now(path: string): number {
    const entry = this.#journal.get(path) ?? {
      path,
      kind: 'clock',
      status: 'succeeded',
      startedAt: this.#options.now ?? this.#platform.now(),
    };
    if (!this.#journal.get(path)) this.#journal.put(entry);
    return entry.startedAt;
  }

  ending(path: string): Ending | undefined {
    return this.#journal.get(path)?.output as Ending | undefined;
  }

  recordEnding(path: string, ending: Ending): void {
    this.#journal.put({
      path,
      kind: 'ending',
      status: ending.status === 'stopped' ? 'succeeded' : ending.status,
      startedAt: this.#platform.now(),
      output: ending,
    });
  }

  settle(path: string): void {
    const record = recordOf(path, 'settled');
    if (!this.#journal.get(record))
      this.#journal.put({ path: record, kind: 'settled', status: 'succeeded', startedAt: this.#platform.now() });
  }

  note(note: Note): void {
    const earlier = this.#journal.get(note.path);
    const isFinished = earlier?.status === 'succeeded' || earlier?.status === 'failed';
    // A replay passes every note again. And a note must never take the place of a result that a replay needs.
    if (
      earlier?.kind === 'step'
        ? isFinished && note.status !== 'skipped'
        : earlier?.status === note.status && !note.error
    )
      return;
    if (isFinished && note.status === 'running') return;
    const now = this.#platform.now();
    const error = note.error && { code: note.error.code, message: note.error.message };
    const { startedAt = now, effect, args, tokens, artifacts } = earlier ?? {};
    const endedAt = note.status === 'running' ? undefined : (isFinished && earlier?.endedAt) || now;
    this.#journal.put({ ...note, kind: 'note', error, startedAt, endedAt, effect, args, tokens, artifacts });
  }

  /** Starts no more steps and fires no more timers. Resolves when the steps that are running have finished. */
  suspend(): Promise<void> {
    for (const cancel of this.#timers) cancel();
    this.#waits.clear();
    const earlier = this.#suspended;
    return new Promise((resolve) => {
      this.#suspended = () => {
        earlier?.();
        resolve();
      };
      if (this.#busy === 0) resolve();
    });
  }
}

/** A wait's entry once it has its answer. A no counts as a failure, so that a resume asks again. */
export function answered(entry: Entry, answer: Answer, now: number): Entry {
  const status = answer.decision === 'approved' || answer.decision === 'elapsed' ? 'succeeded' : 'failed';
  return { ...entry, status, endedAt: now, output: answer };
}
