import type { ChildProcess } from 'node:child_process';
import type { Json, JsonObject } from '../values/json.ts';
import type { Infer, Schema } from './schema.ts';

/** A top-level key of `tidegate.yml`. An absent key reads as its schema's default. */
export interface Section<S extends Schema = Schema> {
  key: string;
  schema: S;
}

export interface Closable {
  close(): Promise<void> | void;
}

/** Something costly to open, such as a browser or a connection. The object itself is the key it is kept under. */
export interface Resource<T, Context> {
  open(context: Context): Promise<T & Closable> | (T & Closable);
}

export interface SpawnOptions {
  /** Relative to the project folder. */
  cwd?: string;
  /** Added to the inherited environment, which has no secret in it. `undefined` removes a variable. */
  env?: Readonly<Record<string, string | undefined>>;
}

/** `env` is the whole environment of the agent's commands. */
export type AgentTask = { prompt: string; cwd: string; env: NonNullable<SpawnOptions['env']> };

/** How a step follows an agent's words and tokens as they come, and stops it. */
export interface AgentWatch {
  signal: AbortSignal;
  progress(text: string): void;
  spend(tokens: number): void;
}

export interface ExecOptions extends SpawnOptions {
  stdin?: string | Uint8Array;
  /** Keeps the output out of the run's log. */
  quiet?: boolean;
  /** Ends what the program has left running once it exits. */
  endLeftovers?: boolean;
  /** Ends the process tree early, besides the step's own signal. */
  signal?: AbortSignal;
}

export interface ExecResult {
  stdout: string;
  stderr: string;
  /** 128 plus the signal's number when a signal ended the process. */
  exitCode: number;
  /** Streams that passed the output limit. Their text here is only their end. */
  overflowed: ('stdout' | 'stderr')[];
}

/** A long-lived child with piped streams. `close` ends its whole process tree. */
export interface Spawned extends Closable {
  child: ChildProcess;
}

export interface ModelRequest {
  system: string;
  messages: { role: 'user' | 'assistant'; text: string; images?: { mediaType: string; base64: string }[] }[];
  model?: string;
  maxTokens?: number;
  json?: boolean;
}

export interface ModelReply {
  text: string;
  /** Only `stop` is a whole answer. */
  finish: string;
  usage: { input: number; output: number };
}

/** What the program that embeds the engine, such as DSH, supplies in place of the config. */
export interface Services {
  /** Runs are taken only by a process whose services have the same name. */
  name: string;
  secret?(name: string): Promise<string | undefined>;
  /** Where triggers fire on another machine: writes a file in its state folder. The path starts with a family's name. */
  share?(path: readonly string[], text: string): Promise<unknown>;
  model?(request: ModelRequest, signal: AbortSignal): Promise<ModelReply>;
  agent?(task: AgentTask, watch: AgentWatch): Promise<string>;
}

/** What a family may use outside any run: in a trigger, an input format, a command or `doctor`. */
export interface ProjectContext {
  readonly projectDir: string;
  /** This project's private folder. It may not exist yet. */
  readonly stateDir: string;
  /** The user's Tidegate folder, shared by all projects. It may not exist yet. */
  readonly homeDir: string;
  readonly services: Services;
  readonly signal: AbortSignal;
  /** A section of the config, with its `${{ secrets.NAME }}` references still in place. */
  config<S extends Schema>(section: Section<S>): Infer<S>;
  /** Fills in the secrets in a part of the config. Never pass it outside data. */
  reveal<T extends Json | undefined>(configured: T): Promise<T>;
  /** The secret's value, which is masked from then on. */
  secret(name: string): Promise<string | undefined>;
  /** A variable that is no secret, from the environment or `.env`. It is not masked. */
  setting(name: string): Promise<string | undefined>;
  /** Masks a credential that was obtained some other way. */
  addSecret(name: string, value: string): void;
  mask(text: string): string;
  /** Whether definitions may be taken from this path in the project, which in DSH may be a stranger's clone. */
  mayLoad(path: string): boolean;
  /** The environment that a child process may see. */
  childEnv(): Record<string, string>;
  exec(command: readonly string[], options?: ExecOptions): Promise<ExecResult>;
  spawn(command: readonly string[], options?: SpawnOptions): Promise<Spawned>;
  /** Opened on first use, and closed when the engine closes. */
  shared<T>(resource: Resource<T, ProjectContext>): Promise<T>;
}

/** A question for a person. The run holds no process while it waits. */
export type Question = {
  message: string;
  /** Name to JSON Schema; a field is required unless it has a default. */
  fields?: JsonObject;
  expiresMs?: number;
};

export type Approval = { by: string; fields: JsonObject };

/** A value that is on disk when `set` resolves. */
export interface Memo {
  get(): Json | undefined;
  set(value: Json): Promise<void>;
}

/** An item of `each` or a step of `parallel` that runs beside others. */
export type Branch = {
  /** The same on every resume. */
  id: string;
  /** Branches in one slot never overlap, so they can take turns at something costly. It may differ after a resume. */
  slot: string;
};

export interface StepContext extends ProjectContext {
  /** Fires on timeout, on cancel and when the run is lost to another owner. */
  readonly signal: AbortSignal;
  readonly run: { id: string; workflow: string; url: string; trigger: string };
  readonly path: string;
  /** The branches that this step is in, outermost first. Absent where no step runs beside it. */
  readonly branches?: readonly Branch[];
  /** The same for every attempt and resume of this step with these arguments: the marker for an `ensure` write. */
  readonly key: string;
  /** The run's scratch folder, made on first use. */
  runDir(): string;
  log(text: string): void;
  /** Kept across attempts and resumes until this step succeeds, for as long as its arguments stay the same. */
  readonly memo: Memo;
  /** Kept for the whole run under a name of the family's choice. */
  runMemo(name: string): Memo;
  /** Values kept per workflow between runs. `swap` is atomic, and gives the same answer when it is repeated. */
  readonly state: {
    get(key: string): Promise<Json | undefined>;
    swap(key: string, value: Json): Promise<Json | undefined>;
  };
  /** Opened on first use in this run, and closed when the run ends, starts to wait or leaves this process. */
  scoped<T>(resource: Resource<T, StepContext>): Promise<T>;
  /** True when the workflow's author, not outside data, chose this argument (for a URL, its host and port). */
  authored(argument: string): boolean;
  /** Counts tokens against the run's budget, and throws once it is spent. Call it with 0 before asking. */
  spend(tokens: number): void;
  /** Links a file to this step, with its hash. */
  artifact(path: string, mediaType: string): Promise<void>;
  /** Puts facts that this step observed into the run's receipt. Receipts get shared: give no content, only its hash. */
  attest(subject: string, facts: JsonObject): void;
  /** Makes reading this output field an error, because its value is past the limit. */
  withhold(field: string): void;
  /**
   * These two leave the step by throwing, and the step runs again from its start once the wait is over, when the same
   * call returns. So code before them must be safe to repeat, and no `catch` may swallow what they throw.
   */
  sleep(ms: number): void;
  ask(question: Question): Approval;
}
