import { randomUUID } from 'node:crypto';
import type { AgentTask, AgentWatch } from '../engine/contract/context.ts';
import { StepError } from '../engine/values/errors.ts';
import { messageFor, need, onWords, textOf } from './adapter.ts';
import { replaceEnvironments } from './command-environment.ts';
import type { Agent, Context, Reason } from './dsh.ts';
import { inputOf } from './model.ts';

export type Task = AgentTask & { permission?: string };
export type Work = { session: string; text: string; outcome: string };

/** The agents that work for a run or an MCP client, with nobody watching. */
export class Agents {
  /** The names of our tools that DSH has taken, none of which these agents get. */
  readonly withheld = new Set<string>();
  readonly #ctx: Context;
  /** A subagent is noted when it is made, since it can outlive its parent. */
  readonly #tasks = new WeakMap<Agent, Task>();

  constructor(ctx: Context) {
    this.#ctx = ctx;
    ctx.on('agent/created', ({ agent }) => {
      const { parentSession } = agent.session.header;
      const task = this.#taskOf(parentSession === undefined ? undefined : need(ctx, 'agents').get(parentSession));
      if (task) this.#tasks.set(agent, task);
    });
    replaceEnvironments(ctx, (agent) => this.#taskOf(agent)?.env);
  }

  #taskOf(agent: Agent | undefined): Task | undefined {
    return agent && this.#tasks.get(agent);
  }

  /** Whether it is one of them, or a subagent of one. */
  includes(agent: Agent | undefined): boolean {
    return this.#taskOf(agent) !== undefined;
  }

  #create(sessionId: string, cwd: string) {
    const ctx = this.#ctx;
    const presets = ctx.get('agentPresets');
    const { provider, model } = need(ctx, 'agentDefaultModel').currentSelection();
    return need(ctx, 'agents').create({
      sessionId,
      meta: { cwd, ...(presets && { agentPreset: presets.defaultId }) },
      agentOptions: { provider, model },
      setup: async (own) => {
        // Under the web profile, an agent has no tools until a preset is mounted.
        await presets?.mount(own);
        if (this.withheld.size > 0) need(own, 'tools').restrict({ deny: [...this.withheld] });
      },
    });
  }

  async #follow(agent: Agent, prompt: string, { signal, progress, spend }: AgentWatch): Promise<Work> {
    let text = '';
    let reason: Reason | undefined;
    const cancel = (): void => agent.cancel({ kind: 'user' });
    const stops = [
      onWords(this.#ctx, agent, progress),
      this.#ctx.on('session/event', (session, { type, data }) => {
        const isOwn = session.id === agent.session.id;
        const usage = type === 'assistant/message' ? data.usage : undefined;
        if (usage && (isOwn || this.#taskOf(need(this.#ctx, 'agents').get(session.id)) === this.#taskOf(agent)))
          spend(inputOf(usage) + usage.outputTokens);
        if (!isOwn) return;
        if (type === 'turn/end') reason = data.reason;
        if (type !== 'assistant/message') return;
        const said = textOf(data.message?.content);
        const tools = data.message?.content.flatMap((block) => (block.type === 'tool-call' ? `[${block.name}]\n` : []));
        progress(`${said && '\n'}${tools?.join('') ?? ''}`);
        text = said || text;
      }),
    ];
    signal.addEventListener('abort', cancel);
    try {
      if (!signal.aborted) agent.followup(messageFor([{ type: 'text', text: prompt }]));
      await agent.whenIdle();
    } finally {
      signal.removeEventListener('abort', cancel);
      for (const stop of stops) stop();
    }
    if (reason?.kind === 'error') throw new StepError('agent_failed', `DSH's agent failed: ${reason.error?.message}`);
    return { session: agent.session.id, text, outcome: reason?.kind ?? 'aborted' };
  }

  async run(task: Task, call: AgentWatch): Promise<Work> {
    const { prompt, cwd, permission = 'workspace-write' } = task;
    const ctx = this.#ctx;
    const { agent, dispose } = await this.#create(`session-${randomUUID()}`, cwd);
    this.#tasks.set(agent, task);
    try {
      ctx.get('permissionPresets')?.set(agent.session, permission);
      // A request for more rights would wait for ever.
      ctx.get('approval')?.setPolicy(agent, 'never');
      return await this.#follow(agent, prompt, call);
    } finally {
      await ctx
        .get('sessions')
        ?.flush(agent.session)
        .catch(() => {});
      await dispose();
      for (const left of need(ctx, 'agents').list()) if (this.#taskOf(left) === task) left.cancel({ kind: 'user' });
    }
  }
}
