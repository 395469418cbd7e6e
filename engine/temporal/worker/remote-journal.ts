import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Entry, Journal, LogLine, StateStore } from '../../run/journal.ts';
import { makePrivateDir, readIfPresent } from '../../system/files.ts';
import type { Json } from '../../values/json.ts';
import type { Leave, Next } from '../protocol.ts';
import type { Batch, Write } from '../serve/calls.ts';
import type { Link } from './link.ts';

/** A batch is closed once it is this long. */
const BATCH_LENGTH = 4 * 2 ** 20;

/** The writes of a batch that has not been sent, which are in `file` if it has one. */
type Unsent = { writes: Write[]; length: number; file?: string };

function takeWrites({ writes, file }: Unsent): Write[] {
  if (!file) return writes;
  const text = readFileSync(file, 'utf8');
  rmSync(file);
  return JSON.parse(text);
}

const isResult = ({ kind, status }: Entry): boolean => kind === 'step' && status === 'succeeded';

/** The workflow answers finished steps from its own copy, so their outputs need not be held a second time. */
export const withoutResult = (entry: Entry): Entry => (isResult(entry) ? { ...entry, output: undefined } : entry);

/** A run's journal in `serve`'s store. It is read from memory, and written in numbered batches, one after the other. */
export class RemoteJournal implements Journal {
  readonly #link: Link;
  readonly #backlogDir: string;
  readonly #owner: Pick<Batch, 'run' | 'fence'>;
  readonly #lost: AbortController;
  readonly #known = new Map<string, Entry>();
  #open: Unsent | undefined;
  #last: Promise<unknown> = Promise.resolve();
  #batches = 0;
  /** Set while a swap collects the entries that must be written with it. */
  #held: Entry[] | undefined;

  /** `lost` is aborted when a write is refused, and nothing is written once it has been. */
  constructor(
    { link, backlogDir }: { link: Link; backlogDir: string },
    owner: Pick<Batch, 'run' | 'fence'>,
    entries: readonly Entry[],
    lost: AbortController,
  ) {
    this.#link = link;
    this.#backlogDir = backlogDir;
    this.#owner = owner;
    this.#lost = lost;
    this.learn(entries);
  }

  #send(content: () => Pick<Batch, 'writes' | 'swap' | 'leave'>) {
    const batch = ++this.#batches;
    const sending = this.#last.then(() =>
      this.#link.call('write', { ...this.#owner, batch, ...content() }, this.#lost.signal),
    );
    this.#last = sending.catch((error) => this.#lost.abort(error));
    return sending;
  }

  /** A command can print faster than `serve` stores it, or while `serve` is away, and for longer than memory lasts. */
  #shelve(batch: Unsent): void {
    try {
      const { run, fence } = this.#owner;
      const file = join(makePrivateDir(this.#backlogDir), `${run}-${fence}-${this.#batches}`);
      writeFileSync(file, JSON.stringify(batch.writes), { mode: 0o600 });
      Object.assign(batch, { file, writes: [] });
    } catch (error) {
      this.#lost.abort(error);
    }
  }

  #write(write: Write): void {
    if (!this.#open || this.#open.length > BATCH_LENGTH) {
      if (this.#open) this.#shelve(this.#open);
      const batch = { writes: [], length: 0 };
      this.#open = batch;
      this.#send(() => {
        if (this.#open === batch) this.#open = undefined;
        return { writes: takeWrites(batch) };
      });
    }
    this.#open.writes.push(write);
    this.#open.length += JSON.stringify(write).length;
  }

  get(path: string): Entry | undefined {
    return this.#known.get(path);
  }

  refresh(path: string): Entry | undefined {
    return this.get(path);
  }

  entries(): Iterable<Entry> {
    return this.#known.values();
  }

  put(entry: Entry): void {
    if (this.#held) return void this.#held.push(entry);
    this.learn([entry]);
    this.#write({ entry, files: entry.artifacts?.map(({ path }) => readIfPresent(path)?.toString('base64') ?? null) });
  }

  /** Takes in entries that are in the store already, such as a person's answer. */
  learn(entries: readonly Entry[]): void {
    for (const entry of entries) this.#known.set(entry.path, withoutResult(entry));
  }

  /** Reads a finished step's output back, as for one that ended between two laps. */
  async recall(path: string): Promise<void> {
    const known = this.get(path);
    if (!known || !isResult(known)) return;
    await this.committed();
    const { answers } = await this.#link.call('news', { run: this.#owner.run, paths: [path] }, this.#lost.signal);
    for (const entry of answers) this.#known.set(path, entry);
  }

  log(line: LogLine): void {
    this.#write({ line });
  }

  async committed(): Promise<void> {
    await this.#last;
  }

  /** Like `committed`, but asks `serve` even if nothing is unwritten, to learn whether the run is still this owner's. */
  confirm(): Promise<void> {
    this.#send(() => ({ writes: [] }));
    return this.committed();
  }

  async #swap(workflow: string, key: string, value: Json, remember: (previous: Json | undefined) => void) {
    for (;;) {
      const previous = await this.#link.call('state', { workflow, key }, this.#lost.signal);
      const entries: Entry[] = [];
      this.#held = entries;
      remember(previous[0]);
      this.#held = undefined;
      const { isStale } = await this.#send(() => ({ writes: [], swap: { workflow, key, value, previous, entries } }));
      if (!isStale) return this.learn(entries);
    }
  }

  get state(): StateStore {
    return {
      get: async (workflow, key) => (await this.#link.call('state', { workflow, key }, this.#lost.signal))[0],
      swap: (workflow, key, value, remember) => this.#swap(workflow, key, value, remember),
    };
  }

  async leave(leave: Leave): Promise<Next> {
    return (await this.#send(() => ({ writes: [], leave }))).next ?? { next: 'again' };
  }
}
