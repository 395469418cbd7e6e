// What the engine's process and the program that embeds it say to each other. Types only.
import type { AgentTask, ModelReply, ModelRequest } from '../contract/context.ts';
import type { Tool } from '../server/mcp/tool.ts';
import type { JsonObject } from '../values/json.ts';

export type ToolSpec = Pick<Tool, 'name' | 'description' | 'input' | 'effect'>;

/** A tool for the host's model. */
export type ModelToolSpec = ToolSpec & {
  /** The family of the step that it performs. */
  family?: string;
  /** It can put files into the workspace. */
  writes?: boolean;
};

export type BuiltInCommand = 'run' | 'research' | 'gh-login';

export interface Options {
  /** The user's own project. Every workspace gets its workflows, steps and config. */
  userDir: string;
  /** Runs are taken only by a process with the same name. */
  supplier: string;
  /** Absent in a short-lived host, where nothing listens and no trigger fires. */
  port?: number;
  /** The pages that may frame the console. */
  frameOrigins?: string[];
  browser: boolean;
  mcp: boolean;
  forges: Record<string, boolean>;
  /** What the person types for each command. */
  commands: Record<BuiltInCommand, string>;
  /** The host's own tools, offered over MCP. */
  tools: ToolSpec[];
}

/** A chat, and the folder that it works in. */
export type Chat = { session: string; dir: string };

export type ChatQuestion = {
  question: string;
  /** Markdown. */
  detail?: string;
  options?: { label: string; description?: string }[];
};

export type Reply = { ok: boolean; text: string };

/** What became of a command. */
export type Card = {
  /** It may still change. */
  live: boolean;
  reply?: Reply;
  run?: {
    id: string;
    workflow: string;
    status: string;
    finished: number;
    steps: { path: string; label: string; status: string }[];
    /** The last line of its log. */
    activity?: string;
    /** Why it waits, stopped or failed. */
    message?: string;
    outputs: [name: string, text: string][];
  };
};

export type CardAction = 'cancel' | 'resume' | 'answer' | 'hand-over';

export type ToolReply = { text: string; isError?: boolean; image?: { mediaType: string; base64: string } };

export type SlashCommand = { name: string; description: string };

export type EngineMethods = {
  ping: { given: null; result: unknown };
  /** `name` is a built-in command, or with `isTrigger` that of a `command` trigger. `id` names its card. */
  command: { given: Chat & { id: string; name: string; isTrigger: boolean; text: string }; result: Reply };
  card: { given: { id: string }; result: Card };
  act: { given: { id: string; action: CardAction }; result: Card };
  tool: { given: Chat & { name: string; args: JsonObject }; result: ToolReply };
  leave: { given: { session: string }; result: unknown };
  console: { given: { dir?: string }; result: { url: string; token: string } };
};

export type HostMethods = {
  secret: { given: string; result: string | undefined };
  model: { given: ModelRequest; result: ModelReply };
  agent: { given: AgentTask; result: string };
  /** Gives the chosen label or the typed text, and nothing if the question was dismissed or nobody is there. */
  ask: { given: ChatQuestion & { session: string }; result: string | undefined };
  /** Starts a turn of the chat's agent. */
  tell: { given: { session: string; summary: string; text: string }; result: unknown };
  commands: { given: SlashCommand[]; result: unknown };
  tool: { given: { name: string; args: JsonObject }; result: JsonObject };
};
