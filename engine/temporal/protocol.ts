// What a run's workflow, its worker and `serve` say to each other.
import type { Outcome, StepCall } from '../run/interpreter/host.ts';
import type { Halt } from '../run/interpreter/scope.ts';
import type { HaltRequest, RunFacts, RunResult } from '../run/interpreter/workflow.ts';
import type { Entry } from '../run/journal.ts';
import type { Idle } from '../run/journal-host.ts';
import type { JsonObject } from '../values/json.ts';
import type { Plan } from '../workflow/plan.ts';

/** The supplier of the runs that are Temporal's, which keeps every other process from taking them. */
export const TEMPORAL = 'temporal';
export const WORKFLOW_TYPE = 'tidegateRun';
/** `wake` says that the run's row has news. The others come from the worker that has the run. */
export const SIGNALS = { wake: 'wake', page: 'page', opened: 'opened', drain: 'drain' } as const;

export const workflowIdOf = (run: string): string => `tidegate-${run}`;
/** Where runs wait for a worker, or for the one that has their files. */
export const queueOf = (taskQueue: string, worker = 'any'): string => `${taskQueue}@${worker}`;

/** The argument of the workflow. */
export interface Ticket {
  run: string;
  heartbeatMs: number;
  rejoinMs: number;
  /** The worker that the run is tied to, or that has it while its history is renewed. */
  worker?: string;
  /** That worker has not come back in time. */
  isOrphan?: boolean;
  /** The last sign of life of a worker that died with the run. */
  lostAt?: number;
}

/** One execution of a run's workflow, between two continue-as-new. The epoch is the time of its start. */
export type Lap = { run: string; epoch: number };

/** A value that is stored with `serve`, and of which Temporal's history holds only the hash. */
export type Sealed<T> = { sealed: Lap; value: T };
export const seal = <T>({ run, epoch }: Lap, value: T): Sealed<T> => ({ sealed: { run, epoch }, value });

/** What the run's row says. */
export type News = { halt?: HaltRequest; signals: number; answers: Entry[] };

/** All that the interpreter needs to start, or to replay. */
export interface Opening {
  worker: string;
  fence: number;
  plan: Plan;
  inputs: JsonObject;
  facts: RunFacts;
  /** The journal. In the `opened` signal it is only the last page, and each `page` signal before it has another. */
  entries: Entry[];
  pausedMs: number;
  news: News;
  /** Actions that never take long, so that many of them can share an activity. */
  quick: string[];
  /** The paths of the steps that were running when the last lap ended, and have gone on since. */
  carried: string[];
  hasResources: boolean;
}

export type Leave =
  | { kind: 'end'; result: RunResult }
  | { kind: 'park'; idle: Idle; seen: { signals: number; isHalted: boolean } }
  /** The worker is shutting down. */
  | { kind: 'release' };

/** The argument of the step activity. The worker takes them in the order of their turns, however they arrive. */
export interface Exchange {
  fence: number;
  turn: number;
  writes: Entry[];
  /** With `halt` a step is not started, but one that is running is waited for. */
  calls: { id: number; call: StepCall; halt?: Halt }[];
  aborts: number[];
  /** Asks for news, and for the answers to the questions at these paths. */
  poll?: string[];
  /** `renew` ends the lap because its history is long. The run stays on the worker, and its steps go on. */
  leave?: Leave | { kind: 'renew' };
}

export interface Report {
  results: { id: number; outcome: Outcome; entry?: Entry }[];
  news?: News;
  hasResources: boolean;
}

/** What the workflow does when a stay is over. `retry` follows a stay that could not begin. */
export type Next = { next: 'done' | 'rest' | 'again' | 'retry'; wakeAt?: number } & Pick<
  Ticket,
  'worker' | 'isOrphan' | 'lostAt'
>;

export interface Activities {
  /** Lasts for as long as a worker has the run in this lap. Its heartbeat is how a dead worker is noticed. */
  stay(ticket: Ticket & Lap): Promise<Next>;
  step(exchange: Sealed<Exchange>): Promise<Sealed<Report>>;
}
