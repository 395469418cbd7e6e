// The parts of DSH that the plugin uses, as far as it uses them. Nothing is imported from DSH, not even at run time.
import type { IncomingMessage, ServerResponse } from 'node:http';

export type Dispose = () => unknown;
export type Route = { provider: string; model: string };
export type Block = { type: string; text?: string; name?: string; attachment?: unknown };
export type Message = { id: string; role: 'user' | 'assistant'; content: Block[]; source: Record<string, string> };
export type Reason = { kind: string; error?: { message: string }; failure?: { code?: string; message: string } };
export type Usage = { inputTokens: number; outputTokens: number; cacheReadTokens?: number; cacheWriteTokens?: number };
export type Chunk = { type: string; text?: string; usage?: Usage; reason?: Reason };

/** `source` is `project-env` for the `.env` of the folder in which DSH was started. */
export type Variable = { value: string; source: string };

interface SessionEvent {
  type: string;
  time: number;
  data: Partial<Message> & { chunk?: Chunk; message?: Message; reason?: Reason; usage?: Usage };
}

export type Header = { id: string; createdAt: number; cwd?: string; parentSession?: string };

interface Session {
  id: string;
  header: Header;
  events?: readonly SessionEvent[];
  snapshotEvents?(): readonly SessionEvent[];
  requestHeader(): { config?: Route } | undefined;
}

export interface Agent {
  id: string;
  ctx: Context;
  session: Session;
  status: string;
  options: Partial<Route>;
  followup(message: Message): void;
  whenIdle(): Promise<void>;
  cancel(cause: { kind: 'user' }): void;
}

export type Invocation = { agent: Agent; rawInput: string; commandId: string };

export interface ToolDefinition<Value> {
  name: string;
  description: string;
  parameters: object;
  output: { schema: object; render(args: unknown, value: Value): Block[] };
  execute(args: unknown, exec: { agent?: Agent; signal: AbortSignal }): Promise<Value>;
}

export interface Services {
  agentDefaultModel: { currentSelection(): Route };
  agentPresets: { defaultId: string; mount(context: Context): Promise<unknown> };
  agents: {
    get(id: string): Agent | undefined;
    list(): Agent[];
    create(options: {
      sessionId: string;
      meta: { cwd: string; agentPreset?: string };
      agentOptions: Route;
      setup(context: Context): Promise<void>;
    }): Promise<{ agent: Agent; dispose: Dispose }>;
  };
  approval: { setPolicy(agent: Agent, policy: 'never'): void };
  attachments: { saveImage(image: { data: Uint8Array; mediaType: string; name: string }): Promise<object> };
  commands: {
    register(command: {
      name: string;
      description: string;
      input: { hint: string };
      handler(invocation: Invocation): Promise<{ kind: 'success' | 'error'; text: string }>;
    }): Dispose;
  };
  connection: { requestRejection?(request: IncomingMessage): number | undefined };
  credentials: { resolve(name: string): Promise<Variable | undefined> };
  launchEnvironment: { getFrom(name: string, sources: string[]): Variable | undefined };
  loader: { await(): Promise<void> };
  llm: {
    stream(
      request: Route & { system?: string; messages: Message[]; maxTokens?: number; signal: AbortSignal },
    ): AsyncIterable<Chunk>;
    resolveModelInfo(provider: string, model: string): Promise<{ inputModalities?: string[] }>;
  };
  permissionPresets: { set(session: Session, name: string): void };
  sandboxPolicy: { resolve(request: { session?: Session }): { mode: string } };
  sessionQuery: {
    listSessions(): Promise<{ header: Header; live: boolean }[]>;
    readSession(id: string): Promise<{ session: Header; events: SessionEvent[] }>;
    readTitle(id: string): Promise<{ title: string } | undefined>;
    filterEvents(id: string, filters: { kind: 'text'; text: string }[]): Promise<{ text: string }[]>;
  };
  sessions: { flush(session: Session): Promise<unknown> };
  skills: { register(skill: { name: string; description: string; source: 'runtime'; content: string }): Dispose };
  tools: { register<Value>(tool: ToolDefinition<Value>): Dispose; restrict(filter: { deny: string[] }): Dispose };
  userQuestions: {
    ask(request: {
      agent: Agent;
      signal: AbortSignal;
      questions: object[];
    }): Promise<{ answers: { selected: string[]; custom?: string }[] }>;
  };
  webServer: {
    port: number;
    register(route: {
      kind: 'prefix';
      path: string;
      handler(request: IncomingMessage, response: ServerResponse): unknown;
    }): Dispose;
  };
}

interface Events {
  'session/event'(session: Session, event: SessionEvent): void;
  'agent/assistant-stream'(payload: { agent: Agent; frame: { type: string; chunk?: Chunk } }): void;
  'agent/created'(payload: { agent: Agent }): void;
  'agent/disposed'(payload: { agent: Agent }): void;
  'agent/pre-step'(payload: { messages: Message[] }, next: () => Promise<unknown>): Promise<unknown>;
  'tools/execute'(call: { agent?: Agent }, next: () => Promise<unknown>): Promise<unknown>;
  /** A plugin reads a service from its context. */
  'internal/get'(context: Context, name: string, error: Error, next: () => object): object;
}

export interface Context {
  get<Name extends keyof Services>(name: Name): Services[Name] | undefined;
  /** Calls `apply` once these services are there, which in some profiles is never. */
  inject(names: (keyof Services)[], apply: (context: Context) => void): unknown;
  effect(start: () => Dispose): unknown;
  on<Name extends keyof Events>(name: Name, listener: Events[Name], options?: { prepend: boolean }): Dispose;
}
