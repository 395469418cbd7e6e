// How to talk to DSH, with everything that differs between its versions. 0.1.0-rc.8 was run; the rest is from 0.1.5's notes.
import { randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { messageOf } from '../engine/values/errors.ts';
import type { Agent, Block, Chunk, Context, Dispose, Message, Route, Services } from './dsh.ts';

export function warn(problem: unknown): void {
  process.stderr.write(`tidegate: ${messageOf(problem)}\n`);
}

export function need<Name extends keyof Services>(ctx: Context, name: Name): Services[Name] {
  const service = ctx.get(name);
  if (service) return service;
  throw new Error(`This DSH profile has no ${name} service.`);
}

/** A name that another plugin has taken throws, and a throw would end DSH. */
export function register(what: string, add: () => Dispose): Dispose {
  try {
    return add();
  } catch (error) {
    warn(`${what} is not available. ${messageOf(error)}`);
    return () => {};
  }
}

/** Of two plugins that want one name, the second throws, and few catch it. So we are the second. */
export function afterOtherPlugins(ctx: Context, start: () => Dispose): void {
  Promise.resolve(ctx.get('loader')?.await())
    // DSH reports a plugin that has failed to load.
    .catch(() => {})
    .then(() => void ctx.effect(start))
    .catch(warn);
}

export function messageFor(content: Block[], source: Record<string, string> = {}): Message {
  return { id: randomUUID(), role: 'user', content, source: { kind: 'plugin', plugin: 'tidegate', ...source } };
}

export const textOf = (content: readonly Block[] = []): string =>
  content.flatMap(({ type, text = '' }) => (type === 'text' ? [text] : [])).join('');

export async function takesImages(ctx: Context, { provider = '', model = '' }: Partial<Route>): Promise<boolean> {
  const info = await need(ctx, 'llm').resolveModelInfo(provider, model);
  return info.inputModalities?.includes('image') === true;
}

export async function imageBlock(
  ctx: Context,
  { mediaType, base64 }: { mediaType: string; base64: string },
): Promise<Block> {
  const image = { data: Buffer.from(base64, 'base64'), mediaType, name: `image.${mediaType.split('/')[1]}` };
  return { type: 'image', attachment: await need(ctx, 'attachments').saveImage(image) };
}

/** The status with which DSH's own login turns a request down. rc.8 has no login. */
export function loginRejection(ctx: Context, request: IncomingMessage): number | undefined {
  return ctx.get('connection')?.requestRejection?.(request);
}

/** An agent's words as they come. 0.1.5 moves them from the session's log to an event of their own. */
export function onWords(ctx: Context, agent: Agent, listener: (text: string) => void): Dispose {
  const take = (chunk: Chunk | undefined): void => {
    if (chunk?.type === 'text-delta' && chunk.text) listener(chunk.text);
  };
  const stops = [
    ctx.on('session/event', (session, { type, data }) => {
      if (session.id === agent.session.id && type === 'assistant/chunk') take(data.chunk);
    }),
    ctx.on('agent/assistant-stream', ({ agent: speaker, frame }) => {
      if (speaker === agent && frame.type === 'chunk') take(frame.chunk);
    }),
  ];
  return () => stops.map((stop) => stop());
}

/** DSH shows its start screen, and no command's row, until a turn has begun. This turn is refused before any model call. */
export async function openChat(agent: Agent): Promise<void> {
  const events = agent.session.snapshotEvents?.() ?? agent.session.events ?? [];
  if (agent.status !== 'idle' || events.some(({ type }) => type === 'turn/start')) return;
  const marker = messageFor([{ type: 'text', text: 'A Tidegate command was typed.' }]);
  const stop = agent.ctx.on(
    'agent/pre-step',
    async ({ messages }, next) => (messages.some(({ id }) => id === marker.id) ? { kind: 'reject' } : next()),
    { prepend: true },
  );
  try {
    agent.followup(marker);
    await agent.whenIdle();
  } finally {
    stop();
  }
}
