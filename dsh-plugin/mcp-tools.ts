// DSH's sessions and agents, as tools for MCP clients. The engine validates the arguments and fills in the defaults.
import { statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { type Infer, integer, object, type Schema, text } from '../engine/contract/schema.ts';
import type { Call } from '../engine/embed/channel.ts';
import type { ToolSpec } from '../engine/embed/protocol.ts';
import type { JsonObject } from '../engine/values/json.ts';
import { need, textOf } from './adapter.ts';
import type { Agents } from './agents.ts';
import type { Context, Header } from './dsh.ts';
import { untrustedEnvironmentOf } from './environment.ts';

const EXCERPT = 120;
const MESSAGE_CHARACTERS = 20_000;

export type McpTool = { spec: ToolSpec; call(args: JsonObject, call: Call): Promise<JsonObject> };

function tool<const Input extends Schema>(
  spec: ToolSpec & { input: Input },
  call: (args: Infer<Input>, call: Call) => Promise<JsonObject>,
): McpTool {
  return { spec, call: (args, how) => call(args as Infer<Input>, how) };
}

const limit = integer('The most to give.', { minimum: 1, maximum: 200, default: 20 });

async function headingOf(ctx: Context, { id, cwd, createdAt }: Header): Promise<JsonObject> {
  const found = await need(ctx, 'sessionQuery')
    .readTitle(id)
    .catch(() => undefined);
  return { id, title: found?.title ?? '', cwd, created_at: new Date(createdAt).toISOString() };
}

async function newestFirst(ctx: Context): Promise<{ header: Header; live: boolean }[]> {
  return (await need(ctx, 'sessionQuery').listSessions()).toSorted((a, b) => b.header.createdAt - a.header.createdAt);
}

const offset = integer('How many of the newest to skip.', { minimum: 0, default: 0 });

const listSessions = (ctx: Context): McpTool =>
  tool(
    {
      name: 'dsh_list_sessions',
      description: "Lists DSH's sessions, newest first.",
      input: object({ limit, offset }),
      effect: 'read',
    },
    async (args) => {
      const all = await newestFirst(ctx);
      const page = all.slice(args.offset, args.offset + args.limit);
      const sessions = await Promise.all(
        page.map(async ({ header, live }) => ({ ...(await headingOf(ctx, header)), live })),
      );
      return { sessions, total: all.length };
    },
  );

const readSession = (ctx: Context): McpTool =>
  tool(
    {
      name: 'dsh_read_session',
      description: 'Gives the last messages of a session, oldest first.',
      input: object({ id: text("The session's id."), limit, offset }),
      effect: 'read',
    },
    async (args) => {
      const { session, events } = await need(ctx, 'sessionQuery').readSession(args.id);
      const all = events.flatMap(({ type, time, data }) => {
        const message = type === 'assistant/message' ? data.message : type === 'user/message' ? data : undefined;
        // DSH adds its own context to a session as if the user had sent it.
        const isSaid =
          ['user', 'model'].includes(message?.source?.kind ?? '') || message?.source?.plugin === 'tidegate';
        const said = isSaid ? textOf(message?.content) : '';
        const cut = said.length > MESSAGE_CHARACTERS ? `${said.slice(0, MESSAGE_CHARACTERS)}…` : said;
        return said ? [{ role: message?.role, at: new Date(time).toISOString(), text: cut }] : [];
      });
      const end = Math.max(all.length - args.offset, 0);
      return {
        ...(await headingOf(ctx, session)),
        messages: all.slice(Math.max(end - args.limit, 0), end),
        total: all.length,
      };
    },
  );

const searchSessions = (ctx: Context): McpTool =>
  tool(
    {
      name: 'dsh_search_sessions',
      description: 'Finds the sessions that hold a text, newest first.',
      input: object({ query: text('The text. Case is ignored.', { pattern: '\\S' }), limit }),
      effect: 'read',
    },
    async ({ query, limit: most }, { signal }) => {
      const [sessions, unreadable]: [JsonObject[], string[]] = [[], []];
      // DSH's search index is off by default, so the sessions are read one by one.
      for (const { header } of await newestFirst(ctx)) {
        if (sessions.length >= most || signal.aborted) break;
        const hits = await need(ctx, 'sessionQuery')
          .filterEvents(header.id, [{ kind: 'text', text: query }])
          .catch(() => void unreadable.push(header.id));
        const first = hits?.[0]?.text;
        if (first === undefined) continue;
        const at = Math.max(first.toLowerCase().indexOf(query.toLowerCase()), 0);
        const excerpt = first.slice(Math.max(at - EXCERPT, 0), at + query.length + EXCERPT);
        sessions.push({ ...(await headingOf(ctx, header)), matches: hits?.length, excerpt });
      }
      return { sessions, unreadable };
    },
  );

const runAgent = (ctx: Context, agents: Agents): McpTool =>
  tool(
    {
      name: 'dsh_run_agent',
      description: 'Has a new DSH agent do a task in a folder, and streams its words as progress.',
      input: object({
        prompt: text('The task.', { pattern: '\\S' }),
        cwd: text('The folder, as an absolute path.'),
        permission: {
          description: 'What it may change.',
          enum: ['read-only', 'workspace-write'],
          default: 'workspace-write',
        },
        timeout_seconds: integer('It is stopped after this long.', { minimum: 1, maximum: 86_400, default: 600 }),
      }),
      effect: 'once',
    },
    async ({ timeout_seconds, ...task }, { signal, progress }) => {
      if (!isAbsolute(task.cwd) || !statSync(task.cwd, { throwIfNoEntry: false })?.isDirectory())
        throw new Error(`"cwd" must be the absolute path of a folder, and ${task.cwd} is none.`);
      const deadline = AbortSignal.timeout(timeout_seconds * 1000);
      const work = await agents.run(
        { ...task, env: untrustedEnvironmentOf(ctx) },
        { signal: AbortSignal.any([signal, deadline]), progress, spend: () => {} },
      );
      if (work.outcome === 'completed') return work;
      const why = deadline.aborted ? `was stopped after ${timeout_seconds} s` : `ended as ${work.outcome}`;
      throw new Error(`The agent ${why}. Its session is ${work.session}.`);
    },
  );

const agentsStatus = (ctx: Context, agents: Agents): McpTool =>
  tool(
    {
      name: 'dsh_agents_status',
      description: "Lists DSH's live agents, idle or running.",
      input: object({}),
      effect: 'read',
    },
    async () => ({
      agents: need(ctx, 'agents')
        .list()
        .map((agent) => ({
          session: agent.id,
          status: agent.status,
          cwd: agent.session.header.cwd,
          unattended: agents.includes(agent),
        })),
    }),
  );

export function mcpTools(ctx: Context, agents: Agents): McpTool[] {
  return [listSessions(ctx), readSession(ctx), searchSessions(ctx), runAgent(ctx, agents), agentsStatus(ctx, agents)];
}
