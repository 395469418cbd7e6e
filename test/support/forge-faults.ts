import { localServer, type Received } from './http.ts';

export interface Reply {
  status: number;
  headers?: Record<string, string>;
  /** Text and bytes go as they are, and anything else as JSON. */
  body?: unknown;
}

type Handler = (request: Received) => Promise<Reply> | Reply;
/** `proceed` lets the forge act on the request, and gives its answer. */
type Fault = (proceed: () => Promise<Reply>, request: Received) => Promise<Reply> | Reply;

/** Serves a forge on loopback, with switches that spoil the requests whose "METHOD /path?query" matches a pattern. */
export async function faultyServer(handle: Handler) {
  const armed: { pattern: RegExp; times: number; fault: Fault }[] = [];
  const server = await localServer(async (request, response) => {
    const proceed = async () => handle(request);
    const hit = armed.find(({ pattern, times }) => times > 0 && pattern.test(`${request.method} ${request.url}`));
    if (hit) hit.times--;
    const { status, headers, body } = await (hit ? hit.fault(proceed, request) : proceed());
    const isJson = body !== undefined && typeof body !== 'string' && !(body instanceof Uint8Array);
    response.writeHead(status, { ...(isJson && { 'content-type': 'application/json' }), ...headers });
    response.end(isJson ? JSON.stringify(body) : body);
  });
  const on = (pattern: RegExp, fault: Fault, times = 1) => void armed.push({ pattern, times, fault });
  const faults = {
    on,
    clear: () => void armed.splice(0),
    /** Answers with an error, such as 406 or 422, and changes nothing. */
    refuse: (pattern: RegExp, status: number, times = 1) =>
      on(pattern, () => ({ status, body: { message: 'Refused' } }), times),
    limit: (pattern: RegExp, seconds = 1) =>
      on(pattern, () => ({ status: 429, headers: { 'retry-after': String(seconds) } })),
    failAfterWriting: (pattern: RegExp, status = 502) =>
      on(pattern, (proceed) => proceed().then(() => ({ status, body: '<h1>Bad gateway</h1>' }))),
    /** Never answers. Resolves when the request has come, before or after the forge has acted on it. */
    hang: (pattern: RegExp, when: 'before' | 'after') =>
      new Promise<void>((reached) =>
        on(pattern, async (proceed) => {
          if (when === 'after') await proceed();
          reached();
          return new Promise<Reply>(() => {});
        }),
      ),
  };
  const count = (pattern: RegExp) =>
    server.requests.filter(({ method, url }) => pattern.test(`${method} ${url}`)).length;
  return { url: server.url, requests: server.requests, stop: server.close, faults, count };
}

/** The same switches in front of a real forge. */
export function faultyProxy(upstream: string) {
  return faultyServer(async ({ method, url, headers, bytes }) => {
    const passed = Object.entries(headers).filter(([name]) =>
      /^(authorization|accept|content-type|if-none-match)$/.test(name),
    );
    const body = bytes.length > 0 ? bytes : undefined;
    const answer = await fetch(upstream + url, {
      method,
      body,
      headers: passed as [string, string][],
      redirect: 'manual',
    });
    const kept = [...answer.headers].filter(([name]) => !/^(content-(length|encoding)|transfer-encoding)$/.test(name));
    return { status: answer.status, headers: Object.fromEntries(kept), body: Buffer.from(await answer.arrayBuffer()) };
  });
}
