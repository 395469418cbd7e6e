import { atTime, nextTurn } from '../system/timer.ts';
import type { Answer, Ending, Host, Note, Outcome, StepCall, Wait } from './interpreter/host.ts';
import { ownerOf, recordOf } from './interpreter/paths.ts';
import type { Scope } from './interpreter/scope.ts';
import type { Entry, Journal } from './journal.ts';
import type { RunSetting } from './step/context.ts';
import { journaledArgs, performStep, type StandIn } from './step/runner.ts';

/** Pure steps never wait, so a long row of them gives the event loop a turn this often: for commits, leases and Ctrl-C. */
const TURN_MS = 20;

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
  standIn?: StandIn;
  /** Ends a wait at once, as tests and dry runs do. */
  answer?(wait: Wait, path: string): Answer;
  /** A fixed time for `now()`. */
  now?: number;
}

const never = <T>(): Promise<T> => new Promise(() => {});

/** The host for a run in this process, over a journal in SQLite or in memory. */
export class LocalHost implements Host {
  readonly #setting: RunSetting;
  readonly #journal: Journal;
  readonly #options: HostOptions;
  readonly #waits = new Map<string, { entry: Entry; poll(): void }>();
  readonly #deadlines = new Map<string, number>();
  readonly #timers = new Set<() => void>();
  #busy = 0;
  #isChecking = false;
  #turnAt = performance.now();
  #suspended: (() => void) | undefined;

  constructor(setting: RunSetting, options: HostOptions) {
    this.#setting = setting;
    this.#journal = setting.journal;
    this.#options = options;
  }

  async perform(call: StepCall, scope: Scope): Promise<Outcome> {
    if (this.#suspended) return never();
    this.#busy++;
    try {
      if (performance.now() - this.#turnAt > TURN_MS) {
        await nextTurn();
        this.#turnAt = performance.now();
      }
      return await performStep(this.#setting, call, scope, this.#options.standIn);
    } finally {
      this.#busy--;
      this.#checkIdle();
    }
  }

  #at(time: number, fire: () => void): () => void {
    const cancel = this.#suspended ? () => {} : atTime(time, fire);
    this.#timers.add(cancel);
    return () => {
      cancel();
      this.#timers.delete(cancel);
    };
  }

  async wait(path: string, wait: Wait, scope: Scope): Promise<Answer | undefined> {
    const json = JSON.stringify(wait);
    const args = journaledArgs(json);
    const earlier = this.#journal.get(path)?.args === args ? this.#journal.get(path) : undefined;
    if (earlier?.status === 'succeeded' || earlier?.status === 'failed') return earlier.output as Answer;
    if (scope.halt) return undefined;
    const ms = wait.kind === 'sleep' ? wait.ms : wait.expiresMs;
    const now = Date.now();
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
    this.#journal.put(answered(entry, answer));
    return answer;
  }

  #halt(wait: Entry): void {
    const step = this.#journal.get(ownerOf(wait.path));
    for (const entry of step?.status === 'waiting' ? [wait, step] : [wait])
      this.#journal.put({ ...entry, status: 'cancelled', endedAt: Date.now() });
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
    setImmediate(() => {
      this.#isChecking = false;
      if (this.#busy > 0 || this.#waits.size === 0 || this.#suspended) return;
      const waits = [...this.#waits.values()].map(({ entry }) => entry);
      const soon = (entry: Entry): number =>
        Date.now() + (entry.kind === 'sleep' ? (this.#options.holdSleepsMs?.() ?? Infinity) : 0);
      if (waits.some((entry) => (entry.until ?? Infinity) <= soon(entry))) return;
      const forPerson = waits.some(({ kind }) => kind === 'person');
      const times = [...waits.map(({ until }) => until ?? Infinity), ...(forPerson ? [] : this.#deadlines.values())];
      const wakeAt = times.reduce((a, b) => Math.min(a, b));
      this.#options.onIdle?.({ forPerson, wakeAt: Number.isFinite(wakeAt) ? Math.ceil(wakeAt) : undefined });
    });
  }

  deadline(path: string, ms: number, expire: () => void): () => void {
    const paused = this.#options.pausedMs ?? 0;
    const now = Date.now();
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
      startedAt: this.#options.now ?? Date.now(),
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
      startedAt: Date.now(),
      output: ending,
    });
  }

  settle(path: string): void {
    const record = recordOf(path, 'settled');
    if (!this.#journal.get(record))
      this.#journal.put({ path: record, kind: 'settled', status: 'succeeded', startedAt: Date.now() });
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
    const now = Date.now();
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
export function answered(entry: Entry, answer: Answer): Entry {
  const status = answer.decision === 'approved' || answer.decision === 'elapsed' ? 'succeeded' : 'failed';
  return { ...entry, status, endedAt: Date.now(), output: answer };
}
