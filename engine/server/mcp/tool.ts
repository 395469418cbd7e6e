import type { Schema } from '../../contract/schema.ts';
import type { Effect } from '../../contract/step.ts';
import type { OpenQuestion } from '../../run/durable/steering.ts';
import { explain, summarize } from '../../schema/explain.ts';
import { messageOf, Refusal } from '../../values/errors.ts';
import type { JsonObject } from '../../values/json.ts';
import type { Service } from '../service.ts';

/** The reason of a call's signal when its client has gone away, as opposed to having cancelled. */
export const CALLER_GONE = new Error('The client has gone away.');

export interface ToolCall {
  /** Fires when the caller cancels, or with `CALLER_GONE`. */
  signal: AbortSignal;
  /** Tells this caller alone how the work is going. It is absent when nobody listens. */
  progress?(message: string): void;
  /** Puts a question to the person behind the caller, never to the model. True once their answer is recorded. */
  ask?(run: string, question: OpenQuestion): Promise<boolean>;
}

export interface ToolResult {
  /** It fits the tool's `output`. */
  structured?: JsonObject;
  /** Plain words for the model, which come after `structured` if there are both. */
  text?: string;
  isError?: boolean;
}

/** Something that a model can call, over MCP or inside a program that embeds the engine. */
export interface Tool {
  /** At most 64 letters, digits, `_` and `-`, which every model's API takes. */
  name: string;
  description: string;
  /** JSON Schemas of mappings. */
  input: Schema;
  output?: Schema;
  /** The most that it can do. */
  effect: Effect;
  /** It checks its own arguments, so `callTool` passes them on as they came. */
  validates?: boolean;
  call(args: JsonObject, call: ToolCall): Promise<ToolResult>;
}

/** Validates the arguments and fills in their defaults. A failure becomes a result that the model can read. */
export async function callTool(
  { runtime }: Service,
  tool: Tool,
  given: JsonObject,
  call: ToolCall,
): Promise<ToolResult> {
  try {
    const args = structuredClone(given);
    const errors = tool.validates ? [] : (await runtime.project.validators.get(tool.input))(args);
    if (errors.length > 0)
      throw new Refusal('invalid', summarize(explain(tool.input, args, errors, `the arguments of ${tool.name}`)));
    return await tool.call(args, call);
  } catch (error) {
    return { isError: true, text: runtime.secrets.mask(messageOf(error)) };
  }
}
