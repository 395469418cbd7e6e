// What a worker asks of `serve`.
import type { LiveStatus } from '../../contract/live.ts';
import type { Entry, LogLine } from '../../run/journal.ts';
import type { Json } from '../../values/json.ts';
import type { Lap, Leave, News, Next, Opening, Ticket } from '../protocol.ts';

export const WORKER_PATH = '/api/worker';
/** A worker and `serve` must be the same build, since plans and journal entries pass between them as they are. */
export const BUILD_HEADER = 'x-tidegate-build';

/** The journal entry that ties a run to the worker on which its steps have left something. */
export const TIE_PATH = '!memo:worker';
/** `dir` is the run's folder there. The tie holds for as long as the journal has a step with one of the `actions`. */
export type Tie = { worker: string; dir: string; actions: string[] };

export type Write =
  /** `files` has the content of each artifact, in base64. */
  { entry: Entry; files?: (string | null)[] } | { line: LogLine };

/** Sets a workflow's value if it is still `previous`, which is empty for none, and with it the step's memo of that. */
export type Swap = { workflow: string; key: string; value: Json; previous: Json[]; entries: Entry[] };

/** Batches are numbered, so that one whose reply was lost can be sent again. */
export type Batch = { run: string; fence: number; batch: number; writes: Write[]; swap?: Swap; leave?: Leave };

/** With `fence`, the claimant has the run already and goes on into a new lap. */
export type Claim = Ticket & Lap & { claimant: string; fence?: number };

/** A journal travels in pages, since the whole may be longer than a request, or even a string, can be. */
export type Page = { entries: Entry[]; isLast: boolean };

export type Claimed = Omit<Opening, 'worker' | 'quick' | 'carried' | 'hasResources'> &
  Page & {
    /** Where the project is and was, on the machine of `serve`. */
    projectDirs: string[];
    /** The names of all workflows' secrets, which a worker hides and masks though it may not have those files. */
    secrets: string[];
    /** The run is tied to a worker that is gone. It is halted, and has come only for its `finally`. */
    stranded?: Tie;
  };

/** What `serve` asks of a worker's live view, over a WebSocket. Each goes with an `id`, which its reply and frames have. */
export type ViewRequest =
  | { call: 'status' }
  | { call: 'watch'; page: string }
  | { call: 'stop'; watch: number }
  | { call: 'input'; page: string; input: unknown };
export type ViewReply = { id: number; status?: LiveStatus; error?: string; hasEnded?: boolean };

export interface Calls {
  hello(request: object): object;
  claim(request: Claim): Claimed | Next;
  /** More of the journal, whose first page comes with the claim. */
  page(request: { run: string; after: string }): Page;
  write(request: Batch): { isStale?: boolean; next?: Next };
  news(request: { run: string; paths: string[] }): News;
  state(request: { workflow: string; key: string }): Json[];
  deposit(request: Lap & { text: string }): object;
  withdraw(request: Lap & { sha256: string }): { text: string };
  share(request: { path: readonly string[]; text: string }): object;
  /** Those of these runs that retention has deleted. */
  pruned(request: { runs: string[] }): string[];
}
