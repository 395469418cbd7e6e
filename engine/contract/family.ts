import type { Json, JsonObject } from '../values/json.ts';
import type { ProjectContext, Section } from './context.ts';
import type { Live } from './live.ts';
import type { Panel } from './panel.ts';
import type { Schema } from './schema.ts';
import type { AnyStep } from './step.ts';

/** A kind of trigger, as the checker sees it. */
export interface TriggerInfo {
  name: string;
  description: string;
  /** The schema of what follows the trigger's key in a workflow. */
  value: Schema;
  /** Further keys that may stand beside it. */
  options?: Readonly<Record<string, Schema>>;
  /** The schema of `event`; absent for a kind that has none. */
  event?: Schema;
}

/** One workflow's trigger of a family's kind. */
export interface Subscriber {
  workflow: string;
  value: Json;
  /** `workflows.NAME.repos` in the config. */
  repos?: readonly string[];
}

/** Something that happened outside, offered to every subscriber. */
export interface Occurrence {
  event: JsonObject;
  /** Names what happened, not its delivery: a workflow runs once per key, however often and by whichever way it comes. */
  key: string;
  /** What the list of deliveries shows, such as `pr.opened acme/shop#12`. */
  title: string;
  via: 'webhook' | 'poll';
}

export interface HookRequest {
  /** Names are in lower case. */
  headers: Readonly<Record<string, string | undefined>>;
  /** The bytes as they arrived, for checking a signature. */
  body: Uint8Array;
}

export type HookResult = { occurrences: Occurrence[] } | { ignored: string; title: string };

export interface TriggerContext extends ProjectContext {
  readonly subscribers: readonly Subscriber[];
  /** Resolves once the runs are on disk; move a cursor only after that. */
  deliver(occurrence: Occurrence): Promise<void>;
  /** Positions that outlive the process. */
  readonly cursors: { get(name: string): Json | undefined; set(name: string, value: Json): Promise<void> };
  /** Says how this source is doing, in the server's log and status. */
  report(source: string, health: { ok: boolean; message: string }): void;
}

export interface TriggerDefinition extends TriggerInfo {
  /** Whether the subscriber listens to this type of event at all. */
  listens(value: Json, event: JsonObject): boolean;
  /** Why a subscriber that listens must not run on this occurrence, if there is a reason. */
  declines?(subscriber: Subscriber, occurrence: Occurrence): string | undefined;
  /** Why no occurrence can reach this subscriber as things are set up, if so. The status then shows it as not armed. */
  unarmed?(subscriber: Subscriber, context: ProjectContext): Promise<string | undefined>;
  /** Whether any of its `hooks` is set up to take requests. */
  isHooked?(context: ProjectContext): Promise<boolean>;
  /** Handlers of `POST /hooks/NAME`. They authenticate the request, and throw a `Refusal` to turn it down. */
  hooks?: Readonly<Record<string, (request: HookRequest, context: TriggerContext) => Promise<HookResult>>>;
  /** Polls until `context.signal` fires, which it does on shutdown and when the config or the subscribers change. */
  watch?(context: TriggerContext): Promise<void>;
}

export interface Finding {
  subject: string;
  status: 'ok' | 'note' | 'problem';
  /** What was found and, unless it is fine, what to do. */
  message: string;
}

export interface CommandInfo {
  name: string;
  usage: string;
  description: string;
  options?: Readonly<Record<string, { type: 'string' | 'boolean'; description: string }>>;
}

export interface FamilyCommand extends CommandInfo {
  /** Gives the exit code. */
  run(words: string[], options: Readonly<Record<string, unknown>>, context: ProjectContext): Promise<number>;
}

/** The default export of `steps/FAMILY/index.ts`. Import costly libraries inside the functions that need them. */
export interface Family {
  description: string;
  steps: readonly AnyStep[];
  /** In a section, a default or value with the role `path` becomes absolute, and `{state}` is the state folder. */
  config?: readonly Section[];
  /** Parts of the config that expressions may read, such as `{ screenshots: 'browser.screenshots' }`. */
  exposes?: Readonly<Record<string, string>>;
  /** Secrets that the family reads with no config, such as `GITHUB_TOKEN`. They are always masked. */
  secrets?: readonly string[];
  /** Input formats: each makes a value canonical when a run is admitted, or throws a `Refusal`. */
  formats?: Readonly<Record<string, (value: string, context: ProjectContext) => Promise<string>>>;
  triggers?: readonly TriggerDefinition[];
  commands?: readonly FamilyCommand[];
  panels?: readonly Panel[];
  /** Further JSON Schemas to publish as `schemas/NAME.schema.json`. */
  schemas?: Readonly<Record<string, Schema>>;
  /** Pages that the console can show. The catalog's `families.NAME.live` says which families have this. */
  live?: Live;
  doctor?(context: ProjectContext): Promise<Finding[]>;
}
