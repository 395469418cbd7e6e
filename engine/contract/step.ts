import { isObject, type Json, member } from '../values/json.ts';
import type { StepContext } from './context.ts';
import type { Infer, Schema } from './schema.ts';

/** What may happen again if the process dies inside the step. `docs/durability.md` has the rules. */
export const EFFECTS = ['pure', 'read', 'ensure', 'once'] as const;
export type Effect = (typeof EFFECTS)[number];

/** An effect that depends on one argument, such as the HTTP method. */
export interface EffectByArgument {
  by: string;
  /** By the argument's value or default; the empty key is for when it has neither. */
  cases: Readonly<Record<string, Effect>>;
  otherwise: Effect;
  /** With any of these arguments, the effect is `otherwise`. */
  writeWith?: readonly string[];
}

/** The part of a step's definition that is plain JSON: all that the checker, the editor and the docs need. */
export interface StepInfo<Input extends Schema = Schema, Output extends Schema = Schema> {
  name: string;
  description: string;
  input: Input;
  output: Output;
  effect: Effect | EffectByArgument;
  /** The argument that a value other than a mapping stands for, as in `shell: make`. */
  shorthand?: string;
  /** Arguments of which exactly one must be given. */
  oneOf?: readonly string[];
  /**
   * Output fields typed by an argument that is a schema or a mapping of schemas, such as `{ value: 'returns' }`.
   * Where the field is a list, a mapping types each item.
   */
  typedBy?: Readonly<Record<string, string>>;
  /** Arguments that name an entry of a config section, such as `{ server: 'mcp_servers' }`. `check` looks them up. */
  entryOf?: Readonly<Record<string, string>>;
  /** The output is the arguments, and has their type. */
  echoes?: boolean;
  /** It touches only what a workflow test keeps in memory, so it needs no stub there. */
  offline?: boolean;
  /** Apart from its path arguments it needs and leaves nothing on its machine, so any Temporal worker will do. */
  portable?: boolean;
}

export interface StepDefinition<Input extends Schema = Schema, Output extends Schema = Schema>
  extends StepInfo<Input, Output> {
  run(args: Infer<Input>, context: StepContext): Promise<Infer<Output>> | Infer<Output>;
  /** What `--dry-run` prints in place of a write. It must change nothing. */
  preview?(args: Infer<Input>, context: StepContext): Promise<string> | string;
}

/** A step whose argument and output types are forgotten; its schemas are checked when it runs. */
export interface AnyStep extends StepInfo {
  run(args: never, context: StepContext): unknown;
  preview?(args: never, context: StepContext): Promise<string> | string;
}

/** Adds types and nothing else: a plain object with the same keys is a step too. */
export function defineStep<const Input extends Schema, const Output extends Schema>(
  step: StepDefinition<Input, Output>,
): StepDefinition<Input, Output> {
  return step;
}

export function effectOf({ effect, input }: StepInfo, args: Json): Effect {
  if (typeof effect === 'string') return effect;
  if (!isObject(args) || effect.writeWith?.some((name) => args[name] !== undefined)) return effect.otherwise;
  return (
    member(effect.cases, String(args[effect.by] ?? input.properties?.[effect.by]?.default ?? '')) ?? effect.otherwise
  );
}

export function oneOfProblem({ name, oneOf }: StepInfo, args: Readonly<Record<string, unknown>>): string | undefined {
  const given = oneOf?.filter((key) => args[key] !== undefined);
  return given && given.length !== 1
    ? `${name} takes exactly one of ${oneOf?.map((key) => `"${key}"`).join(', ')}.`
    : undefined;
}

export function isWrite(effect: Effect | undefined): boolean {
  return effect === 'ensure' || effect === 'once';
}
