import { randomUUID } from 'node:crypto';
import type { Call } from '../engine/embed/channel.ts';
import { StepError } from '../engine/values/errors.ts';
import { messageFor, need, onWords, textOf } from './adapter.ts';
import type { Agent, Context, Reason } from './dsh.ts';
import { inputOf } from './model.ts';

export type Task = { prompt: string; cwd: string; permission?: string };
export type Work = { session: string; text: string; outcome: string };
type Watch = Call & { onTokens?(tokens: number): void };

/** The agents that work for a run or an MCP client, with nobody watching. */
export class Agents {
  /** The names of our tools that DSH has taken, none of which these agents get. */
  readonly withheld = new Set<string>();
  readonly #ctx: Context;
  readonly #working = new Set<string>();

  constructor(ctx: Context) {
    this.#ctx = ctx;
  }

  /** Whether it is one of them, or a subagent of one. */
  includes(agent: Agent | undefined): boolean {
    if (!agent) return false;
    const parent = agent.session.header.parentSession;
    return this.#working.has(agent.id) || (parent !== undefined && this.includes(this.#ctx.get('agents')?.get(parent)));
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

  async #follow(agent: Agent, prompt: string, { signal, progress, onTokens }: Watch): Promise<Work> {
    let text = '';
    let reason: Reason | undefined;
    const cancel = (): void => agent.cancel({ kind: 'user' });
    const stops = [
      onWords(this.#ctx, agent, progress),
      this.#ctx.on('session/event', (session, { type, data }) => {
        if (session.id !== agent.session.id) return;
        if (type === 'turn/end') reason = data.reason;
        if (type !== 'assistant/message') return;
        if (data.usage) onTokens?.(inputOf(data.usage) + data.usage.outputTokens);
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

  async run({ prompt, cwd, permission = 'workspace-write' }: Task, call: Watch): Promise<Work> {
    const ctx = this.#ctx;
    const { agent, dispose } = await this.#create(`session-${randomUUID()}`, cwd);
    this.#working.add(agent.id);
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
      this.#working.delete(agent.id);
    }
  }
}
