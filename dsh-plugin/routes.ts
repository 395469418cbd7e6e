// What the web half asks of the plugin.
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Caller } from '../engine/embed/channel.ts';
import type { CardAction, EngineMethods } from '../engine/embed/protocol.ts';
import { messageOf } from '../engine/values/errors.ts';
import { loginRejection, need } from './adapter.ts';
import type { Context } from './dsh.ts';

export const PREFIX = '/tidegate';
export const LOOPBACK = ['127.0.0.1', 'localhost'];
const ACTIONS: readonly CardAction[] = ['cancel', 'resume', 'answer', 'hand-over'];

export type Setup = { panel: boolean; commands: string[] };
type Plugin = { ctx: Context; call: Caller<EngineMethods>; setup(): Setup };

/** DSH does not guard a plugin's routes. A browser names the origin of every POST, so one without it is no page of DSH's. */
function rejectionOf(ctx: Context, request: IncomingMessage): number | undefined {
  const { host = '', origin } = request.headers;
  if (!LOOPBACK.includes(host.replace(/:\d+$/, '')) || origin !== `http://${host}`) return 403;
  return loginRejection(ctx, request) ?? (request.method === 'POST' ? undefined : 405);
}

async function folderOf(ctx: Context, session: string): Promise<string | undefined> {
  const live = ctx.get('agents')?.get(session)?.session.header;
  const header =
    live ?? (await need(ctx, 'sessionQuery').listSessions()).find((one) => one.header.id === session)?.header;
  return header?.cwd;
}

async function answer({ ctx, call, setup }: Plugin, { pathname, searchParams }: URL): Promise<unknown> {
  const [name, id] = [pathname.slice(PREFIX.length + 1), searchParams.get('id') ?? ''];
  if (name === 'setup') return setup();
  if (name === 'card') return call('card', { id });
  if (name === 'console' && setup().panel) return call('console', { dir: id ? await folderOf(ctx, id) : undefined });
  const action = ACTIONS.find((one) => one === name);
  return action && call('act', { id, action });
}

export async function handle(plugin: Plugin, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const send = (status: number, body: unknown): void => {
    response
      .writeHead(status, { 'content-type': 'application/json', 'cache-control': 'no-store' })
      .end(JSON.stringify(body));
  };
  try {
    const rejection = rejectionOf(plugin.ctx, request);
    if (rejection) return send(rejection, { error: "Only DSH's own page, opened on this machine, may ask this." });
    const body = await answer(plugin, new URL(request.url ?? '', 'http://localhost'));
    send(body === undefined ? 404 : 200, body ?? { error: 'There is nothing at this path.' });
  } catch (error) {
    send(409, { error: messageOf(error) });
  }
}
