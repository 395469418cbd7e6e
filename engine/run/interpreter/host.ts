import type { Pieces } from '../../expression/runtime/template.ts';
import type { Failure } from '../../values/errors.ts';
import type { Json, JsonObject } from '../../values/json.ts';
import type { StepSource } from '../../workflow/plan.ts';
import type { Scope } from './scope.ts';

/** Why a run did not succeed. `step` is a step path, and is empty when no step was the cause. */
export type RunError = Failure & { step: string; file?: string; line?: number };

/** How a part of a run ended before its last step. */
export type Ending =
  | { status: 'stopped'; message: string }
  | { status: 'failed'; error: RunError }
  | { status: 'cancelled'; error: RunError };

export type Wait =
  { kind: 'sleep'; ms: number } | { kind: 'person'; message: string; fields?: JsonObject; expiresMs?: number };

export type Answer =
  | { decision: 'elapsed' }
  | { decision: 'approved'; by: string; fields: JsonObject }
  | { decision: 'rejected'; by: string; reason?: string }
  | { decision: 'expired' };

/** What a person sees of a step. */
export type Label = { path: string; action: string; name?: string };

export type StepCall = Label & {
  /** The workflow that the step is written in, which for a called one is not the run's. */
  workflow: string;
  /** `inputs` stands for the check of a called workflow's inputs against this schema. */
  source: StepSource | { inputs: JsonObject };
  args: Json;
  pieces: Pieces[];
  authored: readonly string[];
  writeOnly?: readonly string[];
  /** The run's inputs that are passwords: to fill in where `pieces` name one, and to mask. */
  passwords?: Readonly<Record<string, string>>;
  idempotent?: boolean;
  branches?: readonly { id: string; slot: string }[];
  /** The ends of the waits that the step has asked for so far. */
  answers: Answer[];
};

export type Outcome =
  /** `withheld` names output fields that are past the size limit. */
  | { status: 'succeeded'; output: Json; withheld?: string[] }
  | { status: 'failed'; error: Failure }
  | { status: 'waiting'; wait: Wait }
  /** Its scope had ended, or ended it. */
  | { status: 'halted' }
  /** A dry run left it out. */
  | { status: 'previewed' };

/** What happened to a step that the host did not perform. It is only ever shown. */
export type Note = Label & {
  status: 'running' | 'succeeded' | 'failed' | 'cancelled' | 'skipped' | 'not_reached';
  error?: Failure;
  reason?: string;
};

/**
 * All that the interpreter needs from outside. Every answer is keyed by a path, and a host that has answered for a path
 * gives the same answer again, even in a scope that has ended. Recovery is therefore only a second run.
 */
export interface Host {
  perform(call: StepCall, scope: Scope): Promise<Outcome>;
  /** Undefined when the scope ended first. */
  wait(path: string, wait: Wait, scope: Scope): Promise<Answer | undefined>;
  /** Calls `expire` after `ms` of the run's own time. Gives the function that marks the deadline as met. */
  deadline(path: string, ms: number, expire: () => void): () => void;
  now(path: string): number;
  /** Endings depend on timing, so they are recorded rather than derived again. */
  ending(path: string): Ending | undefined;
  recordEnding(path: string, ending: Ending): void;
  /** The failures at and under this path have been dealt with, so a person's resume leaves them alone. */
  settle(path: string): void;
  note(note: Note): void;
}
