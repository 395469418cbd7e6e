import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { codeOf, messageOf, Refusal, type RefusalCode } from '../../values/errors.ts';
import { mapValues } from '../../values/json.ts';
import { Invalid } from '../../workflow/diagnostic.ts';
import { BodyReader } from './body.ts';
import type { Reply, Route, Site } from './route.ts';
import { Request, responseTo } from './upgrade.ts';

const STATUS_OF: Readonly<Record<RefusalCode, number>> = {
  invalid: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  too_large: 413,
  unsupported: 415,
  queue_full: 429,
  unavailable: 503,
};

const ADVICE: Partial<Record<RefusalCode, Reply['headers']>> = {
  unauthorized: { 'www-authenticate': 'Bearer' },
  queue_full: { 'retry-after': '5' },
  unavailable: { 'retry-after': '5' },
};

type Compiled = { route: Route; pattern: RegExp };

function compile(route: Route): Compiled {
  return {
    route,
    pattern: new RegExp(`^${route.path.replaceAll('.', '\\.').replace(/\{(\w+)\}/g, '(?<$1>[^/]+)')}/?$`),
  };
}

function paramsOf(groups: Record<string, string> = {}): Record<string, string> {
  try {
    return mapValues(groups, (value) => decodeURIComponent(value));
  } catch {
    throw new Refusal('invalid', 'The path is not validly percent-encoded.');
  }
}

function errorReply({ service }: Site, error: unknown): Reply {
  if (!(error instanceof Refusal)) {
    service.log('error', 'a request failed', { problem: error instanceof Error ? error.stack : messageOf(error) });
    return {
      status: 500,
      body: { error: { code: 'internal', message: "The request failed. The server's log has the cause." } },
    };
  }
  const diagnostics = error instanceof Invalid ? error.diagnostics : undefined;
  const message = service.runtime.secrets.mask(error.message);
  return {
    status: STATUS_OF[error.code],
    headers: ADVICE[error.code],
    body: { error: { code: error.code, message, diagnostics } },
  };
}

function send(response: ServerResponse, { status = 200, headers, body, type }: Reply): void {
  if (response.headersSent) return void response.end();
  const content = type === undefined ? JSON.stringify(body) : (body as string | Uint8Array);
  response.writeHead(status, {
    'content-type': type ?? 'application/json',
    'content-length': Buffer.byteLength(content),
    'cache-control': 'no-store',
    'x-content-type-options': 'nosniff',
    ...headers,
  });
  response.end(content);
}

async function dispatch(
  site: Site,
  routes: readonly Compiled[],
  bodies: BodyReader,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<Reply | undefined> {
  const [, path = '', search] = /^([^?]*)(.*)$/s.exec(request.url ?? '') ?? [];
  const method = request.method === 'HEAD' ? 'GET' : request.method;
  const found = routes.find(({ route, pattern }) => route.method === method && pattern.test(path));
  if (!found) {
    const allow = routes
      .filter(({ pattern }) => pattern.test(path))
      .map(({ route }) => route.method)
      .join(', ');
    if (allow === '') throw new Refusal('not_found', 'There is nothing at this path.');
    return {
      status: 405,
      headers: { allow },
      body: { error: { code: 'unsupported', message: `This path takes ${allow}.` } },
    };
  }
  const { route, pattern } = found;
  if (route.auth !== 'none') site.guard.checkOrigin(request);
  if (route.auth === 'token') site.guard.checkToken(request);
  const params = paramsOf(pattern.exec(path)?.groups);
  const reply = await route.handle({
    request,
    response,
    params,
    query: new URLSearchParams(search),
    bytes: () => bodies.read(request),
    ...site,
  });
  // Nothing is acknowledged, or even shown, before it is on disk.
  if (reply) await site.service.store.db.committed();
  return reply;
}

export interface Listener {
  server: Server;
  url: string;
}

export async function listen(site: Site, routes: readonly Route[], host: string, port: number): Promise<Listener> {
  const compiled = routes.map(compile);
  const bodies = new BodyReader();
  const answer = (request: IncomingMessage, response: ServerResponse): void => {
    dispatch(site, compiled, bodies, request, response)
      .catch((error) => errorReply(site, error))
      .then((reply) => reply && send(response, reply))
      .catch(() => response.destroy());
  };
  const server = createServer({ keepAliveTimeout: 65_000, IncomingMessage: Request }, answer);
  server.on('upgrade', (request) => answer(request, responseTo(request)));
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    const cause =
      codeOf(error) === 'EADDRINUSE'
        ? 'Another program is using that port; choose another with --port'
        : messageOf(error);
    throw new Refusal('conflict', `Cannot listen on ${host}:${port}. ${cause}.`);
  }
  return { server, url: `http://${host.includes(':') ? `[${host}]` : host}:${(server.address() as AddressInfo).port}` };
}
