import type { Embedded, Template } from '../expression/runtime/template.ts';
import type { Json, JsonObject } from '../values/json.ts';

/** Where a step's code is: a family of ours, or a file of the user's. */
export type StepSource = { family: string } | { file: string };

export type Action =
  /** `authored` lists the arguments that no outside data makes up as a whole, and `writeOnly` the keys not to journal. */
  | { kind: 'step'; source: StepSource; args: Template; authored: string[]; writeOnly?: string[] }
  | { kind: 'steps' | 'parallel'; steps: PlanStep[] }
  | { kind: 'call'; workflow: string; inputs: Template }
  | { kind: 'stop' | 'fail'; message: Template };

export type Each = {
  items: Template;
  as: string;
  limit: Template;
  /** The part of `if` that does not read the item. It is tested first, so that it can guard `items`. */
  before?: Embedded;
};

/** Modifiers apply from the outside in: each, if, continue_on_error, repeat, retry, timeout. */
export type PlanStep = {
  /** Its segment of the step path: the id, or else the action's name and a number, such as `shell#2`. */
  key: string;
  id?: string;
  name?: string;
  /** The action's key in the YAML. */
  uses: string;
  line: number;
  action: Action;
  each?: Each;
  if?: Embedded;
  tolerant?: Template;
  repeat?: { max: Template; until?: Embedded; exhausted: 'fail' | 'continue' };
  retry?: { max: Template; delay: Template; backoff: Template };
  timeout?: Template;
  idempotent?: Template;
  /** One of its own expressions calls `now()`. */
  clock?: boolean;
};

export type PlanWorkflow = {
  name: string;
  file: string;
  description?: string;
  /** The JSON Schema of the inputs as one mapping, with the config's defaults in it. */
  inputs: JsonObject;
  timeout?: Template;
  steps: PlanStep[];
  finally: PlanStep[];
  outputs: Template;
  outputsLine: number;
  /** The JSON Schema of the outputs, derived from their types. */
  outputSchema: JsonObject;
  clock?: boolean;
};

export type PlanTrigger = {
  kind: string;
  line: number;
  value: Json;
  options: JsonObject;
  if?: Embedded;
  inputs: Template;
  dedupe?: Template;
  dedupeMs: number;
};

export type Overlap = 'queue' | 'replace' | 'skip';

/** A checked workflow as plain JSON, with everything that its files and the config contributed. */
export type Plan = {
  main: PlanWorkflow;
  /** Every workflow that it calls, directly or not. */
  called: Record<string, PlanWorkflow>;
  triggers: PlanTrigger[];
  concurrency?: { key: Template; overlap: Overlap; limit: number };
  budget?: { tokens: number };
  /** What expressions read as `config`. */
  config: JsonObject;
  /** The names of the secrets that it uses. */
  secrets: string[];
  /** The most that its steps can do, such as `read` for a workflow that writes nothing. */
  effect: 'pure' | 'read' | 'ensure' | 'once';
  /** An expression matches a pattern, so the run loads the matchers. */
  matchers?: boolean;
  /** An expression reads or writes CSV. */
  csv?: boolean;
  /** An expression reads `run.dir`, so the folder must exist. */
  scratch?: boolean;
};

export type HashedPlan = { hash: string; plan: Plan };

/** The steps directly inside a step, and those of a called workflow. */
export function innerSteps({ action }: PlanStep, plan: Plan): readonly PlanStep[] {
  if (action.kind === 'call') return plan.called[action.workflow]?.steps ?? [];
  return action.kind === 'steps' || action.kind === 'parallel' ? action.steps : [];
}
