import { once } from 'node:events';
import { UnauthorizedError } from '@modelcontextprotocol/sdk/client/auth.js';
import { StreamableHTTPError } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { OAuthError } from '@modelcontextprotocol/sdk/server/auth/errors.js';
import type { RequestOptions } from '@modelcontextprotocol/sdk/shared/protocol.js';
import { ErrorCode, McpError } from '@modelcontextprotocol/sdk/types.js';
import {
  messageOf,
  parseDuration,
  type StepContext,
  StepError,
  suggest,
  timerMs,
} from '../../engine/contract/index.ts';
import { serversSection } from './config.ts';
import type { Link, Send, ServerSettings } from './link.ts';
import { pool } from './pool.ts';

function settingsOf(name: string, context: StepContext): Promise<ServerSettings> {
  const servers = context.config(serversSection);
  const settings = Object.hasOwn(servers, name) ? servers[name] : undefined;
  if (settings) return context.reveal(settings);
  const message = `There is no server "${name}" under mcp_servers in tidegate.yml.${suggest(name, Object.keys(servers))}`;
  throw new StepError('not_found', message, { permanent: true });
}

function explained(error: unknown, name: string, link: Link, { timeout }: ServerSettings): StepError {
  const server = `The MCP server "${name}"`;
  if (error instanceof StepError)
    return new StepError(error.code, `${server}: ${error.message}`, { permanent: error.failure.permanent });
  const code = error instanceof McpError || error instanceof StreamableHTTPError ? error.code : undefined;
  if (code === ErrorCode.RequestTimeout)
    return new StepError('timeout', `${server} did not answer within ${timeout}. Raise mcp_servers.${name}.timeout.`);
  if (code === ErrorCode.ConnectionClosed && link.isClosed)
    return new StepError('mcp_unreachable', `${server} ended before it answered.\n${link.lastWords}`.trim());
  if (code === 401 || code === 403 || error instanceof UnauthorizedError || error instanceof OAuthError) {
    const message = `${server} refused the credentials. Check its headers or oauth in tidegate.yml. ${messageOf(error)}`;
    return new StepError('unauthorized', message, { permanent: true });
  }
  if (error instanceof McpError) return new StepError('mcp_error', `${server} answered: ${error.message}`);
  const cause = error instanceof Error && error.cause ? ` (${messageOf(error.cause)})` : '';
  return new StepError('mcp_unreachable', `${server} cannot be used: ${messageOf(error)}${cause}`);
}

/** The SDK never takes its listener off a signal, and would cancel requests that ended long ago. */
async function whileRunning<T>({ signal }: StepContext, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  signal.throwIfAborted();
  const own = new AbortController();
  const abort = (): void => own.abort('The step was cancelled, or ran out of time.');
  signal.addEventListener('abort', abort);
  return work(own.signal).finally(() => signal.removeEventListener('abort', abort));
}

/**
 * Does work on a server's connection. `prepare` must change nothing: where it fails on a connection that was kept from
 * before, as after the server's restart, it is tried once more on a new one. `act` is never repeated.
 */
export async function withServer<Prepared, Result>(
  name: string,
  context: StepContext,
  prepare: (link: Link, send: Send) => Promise<Prepared>,
  act: (prepared: Prepared, link: Link, send: Send) => Promise<Result> | Result,
): Promise<Result> {
  const settings = await settingsOf(name, context);
  const timeout = timerMs(parseDuration(settings.timeout));
  const onprogress: RequestOptions['onprogress'] = ({ progress, total, message }) =>
    context.log(message ?? `progress ${progress}${total === undefined ? '' : ` of ${total}`}`);
  const send: Send = (request) => whileRunning(context, (signal) => request({ signal, timeout, onprogress }));
  for (let isFirst = true; ; isFirst = false) {
    const { link, release } = (await context.shared(pool)).borrow(name, settings, timeout);
    let mayRepeat = isFirst && link.client.getServerVersion() !== undefined;
    let isBroken = true;
    try {
      await whileRunning(context, (signal) => Promise.race([link.ready, once(signal, 'abort')]));
      context.signal.throwIfAborted();
      isBroken = false;
      const prepared = await prepare(link, send);
      mayRepeat = false;
      return await act(prepared, link, send);
    } catch (error) {
      if (context.signal.aborted) throw error;
      const failure = explained(error, name, link, settings);
      isBroken ||= failure.code === 'mcp_unreachable' || failure.code === 'unauthorized';
      if (!(isBroken && mayRepeat)) throw failure;
    } finally {
      release(isBroken);
    }
  }
}
