import type { Caller } from '../engine/embed/channel.ts';
import type { BuiltInCommand, EngineMethods, SlashCommand } from '../engine/embed/protocol.ts';
import { messageOf } from '../engine/values/errors.ts';
import { need, openChat, register, warn } from './adapter.ts';
import type { Context, Dispose, Invocation } from './dsh.ts';

const BUILT_IN: readonly { name: BuiltInCommand; description: string; hint: string }[] = [
  {
    name: 'run',
    description: 'Run a Tidegate workflow, or list them',
    hint: 'NAME key=value | status | cancel | copy | trust',
  },
  {
    name: 'research',
    description: 'Study how public repositories solve an idea, and write a plan',
    hint: '[low|medium|high] IDEA',
  },
  { name: 'gh-login', description: 'Show the login state of each forge, and how to log in', hint: 'press Enter' },
];

/** The slash commands. Each is passed on to the engine as it was typed. */
export class Commands {
  readonly #call: Caller<EngineMethods>;
  readonly #typed: Record<BuiltInCommand, string>;
  readonly #held = new Map<string, { dispose: Dispose; isOurs: boolean; isTrigger: boolean }>();
  #ctx: Context | undefined;
  #triggers: readonly SlashCommand[] = [];

  constructor(call: Caller<EngineMethods>, typed: Record<BuiltInCommand, string>) {
    this.#call = call;
    this.#typed = typed;
  }

  /** The commands whose rows are ours to draw. */
  get names(): string[] {
    return [...this.#held].flatMap(([name, { isOurs }]) => (isOurs ? [name] : []));
  }

  async #handle(name: string, isTrigger: boolean, { agent, rawInput: text, commandId: id }: Invocation) {
    await openChat(agent).catch(warn);
    const chat = { session: agent.id, dir: agent.session.header.cwd ?? process.cwd() };
    const reply = await this.#call('command', { ...chat, id, name, isTrigger, text }).catch((error) => ({
      ok: false,
      text: messageOf(error),
    }));
    return { kind: reply.ok ? 'success' : 'error', text: reply.text } as const;
  }

  #add(
    ctx: Context,
    typed: string,
    { name, description, hint }: SlashCommand & { hint: string },
    isTrigger: boolean,
  ): void {
    if (this.#held.has(typed)) return;
    let isOurs = false;
    const dispose = register(`/${typed}`, () => {
      const handler = (invocation: Invocation) => this.#handle(name, isTrigger, invocation);
      const remove = need(ctx, 'commands').register({ name: typed, description, input: { hint }, handler });
      isOurs = true;
      return remove;
    });
    this.#held.set(typed, { dispose, isOurs, isTrigger });
  }

  attach(ctx: Context): Dispose {
    this.#ctx = ctx;
    for (const command of BUILT_IN) this.#add(ctx, this.#typed[command.name], command, false);
    this.setTriggers(this.#triggers);
    return () => {
      this.#ctx = undefined;
      for (const { dispose } of this.#held.values()) dispose();
      this.#held.clear();
    };
  }

  /** Follows the workflows' `command` triggers. */
  setTriggers(triggers: readonly SlashCommand[]): void {
    this.#triggers = triggers;
    const ctx = this.#ctx;
    if (!ctx) return;
    for (const [name, { dispose, isTrigger }] of this.#held) {
      if (!isTrigger || triggers.some((one) => one.name === name)) continue;
      dispose();
      this.#held.delete(name);
    }
    for (const trigger of triggers) this.#add(ctx, trigger.name, { ...trigger, hint: 'key=value' }, true);
  }
}
