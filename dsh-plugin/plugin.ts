import type { Handlers } from '../engine/embed/channel.ts';
import type { HostMethods, SlashCommand } from '../engine/embed/protocol.ts';
import { pause } from '../engine/system/timer.ts';
import { StepError } from '../engine/values/errors.ts';
import { afterOtherPlugins, messageFor, need, register } from './adapter.ts';
import { Agents } from './agents.ts';
import { Commands } from './commands.ts';
import type { Context } from './dsh.ts';
import { environmentOf, secretOf, userDir } from './environment.ts';
import { type McpTool, mcpTools } from './mcp-tools.ts';
import { askModel } from './model.ts';
import { handle, LOOPBACK, PREFIX } from './routes.ts';
import { settingsFrom } from './settings.ts';
import { Supervisor } from './supervisor.ts';
import { offer } from './tools.ts';

const SHUTDOWN_MS = 2000;

/** What the engine may ask of DSH. */
function supplies(
  ctx: Context,
  agents: Agents,
  tools: readonly McpTool[],
  onCommands: (all: SlashCommand[]) => void,
): Handlers<HostMethods> {
  return {
    secret: (name) => secretOf(ctx, name),
    model: (request, { signal }) => askModel(ctx, request, signal),
    async agent(task, call) {
      const { outcome, text } = await agents.run(task, call);
      if (outcome === 'completed') return text;
      // A DSH that shuts down stops its agents too. The run must then be put away for the next start, and not fail.
      await pause(SHUTDOWN_MS);
      throw new StepError('agent_failed', `DSH's agent did not finish: its turn ended as ${outcome}.`);
    },
    async ask({ session, ...question }, { signal }) {
      const agent = ctx.get('agents')?.get(session);
      const questions = [{ id: 'tidegate', header: 'Tidegate', ...question }];
      const reply =
        agent &&
        (await ctx
          .get('userQuestions')
          ?.ask({ agent, signal, questions })
          .catch(() => undefined));
      return reply?.answers[0]?.custom || reply?.answers[0]?.selected[0];
    },
    tell({ session, summary, text }) {
      const agent = need(ctx, 'agents').get(session);
      if (!agent) throw new Error('The session of this run is not open. Open it, and try again.');
      agent.followup(messageFor([{ type: 'text', text }], { form: 'notice', summary }));
    },
    commands: onCommands,
    tool: async ({ name, args }, call) => (await tools.find(({ spec }) => spec.name === name)?.call(args, call)) ?? {},
  };
}

export function start(ctx: Context, config: unknown): void {
  const settings = settingsFrom(config);
  const { port, panel, ...switches } = settings;
  const agents = new Agents(ctx);
  const tools = mcpTools(ctx, agents);
  // A headless DSH ends with its task, so it must not take up the runs of one that stays.
  const options = { ...switches, userDir: userDir(), supplier: 'DSH headless', tools: tools.map(({ spec }) => spec) };
  const supervisor = new Supervisor(
    options,
    environmentOf(ctx),
    supplies(ctx, agents, tools, (all) => commands.setTriggers(all)),
  );
  const { call } = supervisor;
  const commands: Commands = new Commands(call, settings.commands);
  ctx.effect(() => () => supervisor.close());
  ctx.on('agent/disposed', ({ agent }) => supervisor.tell('leave', { session: agent.id }));
  offer({ ctx, call, agents, settings });
  ctx.inject(['commands'], (own) => afterOtherPlugins(own, () => commands.attach(own)));
  ctx.inject(['webServer'], (own) => {
    const web = need(own, 'webServer');
    const plugin = { ctx, call, setup: () => ({ panel, commands: commands.names }) };
    const handler = handle.bind(undefined, plugin);
    own.effect(() => register(`The route ${PREFIX}`, () => web.register({ kind: 'prefix', path: PREFIX, handler })));
    const frameOrigins = panel ? LOOPBACK.map((host) => `http://${host}:${web.port}`) : [];
    supervisor.serve({ supplier: 'DSH', port, frameOrigins });
  });
}
