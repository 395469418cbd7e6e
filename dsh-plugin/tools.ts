import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Caller } from '../engine/embed/channel.ts';
import type { EngineMethods, ModelToolSpec, ToolReply } from '../engine/embed/protocol.ts';
import { isInsideStep } from '../engine/system/marker.ts';
import { DIST_DIR } from '../engine/system/package.ts';
import { isObject, type JsonObject } from '../engine/values/json.ts';
import { imageBlock, need, register, takesImages } from './adapter.ts';
import type { Agents } from './agents.ts';
import type { Agent, Block, Context, ToolDefinition } from './dsh.ts';
import type { Settings } from './settings.ts';

/** What the build prepares for the plugin. */
export interface Offer {
  tools: ModelToolSpec[];
  skills: { name: string; description: string; content: string; family?: string }[];
}

type Plugin = { ctx: Context; call: Caller<EngineMethods>; agents: Agents; settings: Settings };

/** An image would fail the whole turn of a model that takes none. */
async function blocksOf(ctx: Context, { text, image }: ToolReply, agent: Agent | undefined): Promise<Block[]> {
  if (!image) return [{ type: 'text', text }];
  const route = agent?.session.requestHeader()?.config ?? agent?.options;
  if (route && (await takesImages(ctx, route))) return [{ type: 'text', text }, await imageBlock(ctx, image)];
  return [{ type: 'text', text: `${text}\nThis model takes no images. Read the page with a snapshot.` }];
}

function definitionOf({ ctx, call, agents }: Plugin, spec: ModelToolSpec): ToolDefinition<{ blocks: Block[] }> {
  const { name, description, input } = spec;
  return {
    name,
    description,
    parameters: input,
    output: { schema: { type: 'object' }, render: (_args, { blocks }) => blocks },
    async execute(args, { agent, signal }) {
      if (agents.includes(agent)) throw new Error("An agent that works for a run cannot use Tidegate's tools.");
      if (!isObject(args)) throw new Error('Give the arguments as a JSON object.');
      // A workflow runs outside the session's sandbox.
      const writes = spec.writes || (name === 'tidegate_run' && 'workflow' in args);
      if (writes && ctx.get('sandboxPolicy')?.resolve({ session: agent?.session }).mode === 'read-only')
        throw new Error(`${name} can write files, and this session is read-only.`);
      const chat = { session: agent?.id ?? 'dsh', dir: agent?.session.header.cwd ?? process.cwd() };
      const reply = await call('tool', { ...chat, name, args: args as JsonObject }, { signal });
      if (reply.isError) throw new Error(reply.text);
      return { blocks: await blocksOf(ctx, reply, agent) };
    },
  };
}

/** Gives DSH's model the tools and the skills that are switched on. */
export function offer(plugin: Plugin): void {
  const { ctx, agents, settings } = plugin;
  // A DSH that a step started is some run's agent, and must not start further runs.
  if (isInsideStep()) return;
  const { tools, skills }: Offer = JSON.parse(readFileSync(join(DIST_DIR, 'dsh-offer.json'), 'utf8'));
  const isOn = ({ family }: { family?: string }): boolean =>
    family === 'browser' ? settings.browser : family !== 'forge' || Object.values(settings.forges).includes(true);
  ctx.inject(['tools'], (own) => {
    for (const spec of tools.filter(isOn))
      register(`The tool ${spec.name}`, () => {
        const dispose = need(own, 'tools').register(definitionOf(plugin, spec));
        agents.withheld.add(spec.name);
        return dispose;
      });
  });
  ctx.inject(['skills'], (own) => {
    for (const { name, description, content } of skills.filter(isOn))
      register(`The skill ${name}`, () =>
        need(own, 'skills').register({ name, description, content, source: 'runtime' }),
      );
  });
}
