import { randomUUID } from 'node:crypto';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { ErrorCode, isInitializeRequest } from '@modelcontextprotocol/sdk/types.js';
import { parseJson, textOf } from '../../triggers/parse-body.ts';
import { messageOf, Refusal } from '../../values/errors.ts';
import type { Exchange, Reply } from '../http/route.ts';
import type { Service } from '../service.ts';
import { Connection } from './connection.ts';
import type { McpEndpoint } from './endpoint.ts';

/** Most clients never end their session, so the one that has been idle longest makes room. */
const MOST_SESSIONS = 200;

interface Session {
  transport: StreamableHTTPServerTransport;
  holder: string;
  /** Its open requests and streams. */
  busy: number;
}

const rpcError = (status: number, code: number, message: string): Reply => ({
  status,
  body: { jsonrpc: '2.0', id: null, error: { code, message } },
});

/** The clients on `/mcp`. Without sessions, a cancel or an answer could not find the call that it belongs to. */
export class Sessions {
  /** The one used last comes last. */
  readonly #all = new Map<string, Session>();
  readonly #service: Service;
  readonly #endpoint: McpEndpoint;

  constructor(service: Service, endpoint: McpEndpoint) {
    this.#service = service;
    this.#endpoint = endpoint;
    service.closing.addEventListener('abort', () => {
      for (const { transport } of this.#all.values()) transport.closeStandaloneSSEStream();
    });
  }

  get size(): number {
    return this.#all.size;
  }

  async #open(holder: string): Promise<Session> {
    if (this.#all.size >= MOST_SESSIONS) {
      const idle = [...this.#all.values()].find(({ busy }) => busy === 0);
      if (!idle) throw new Refusal('queue_full', `${MOST_SESSIONS} MCP clients are connected, which is the limit.`);
      await idle.transport.close();
    }
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => void this.#all.set(id, session),
    });
    const session: Session = { transport, holder, busy: 0 };
    transport.onclose = () => this.#all.delete(transport.sessionId ?? '');
    // A cancelled request gets no answer, which would leave its stream open.
    await new Connection(this.#service, this.#endpoint, (id) => transport.closeSSEStream(id)).connect(transport);
    return session;
  }

  #resume(id: string, holder: string): Session | undefined {
    const session = this.#all.get(id);
    if (session?.holder !== holder) return undefined;
    this.#all.delete(id);
    this.#all.set(id, session);
    return session;
  }

  async handle({ request, response, bytes }: Exchange, holder: string): Promise<Reply | undefined> {
    const raw = request.method === 'POST' ? await bytes() : undefined;
    let body: unknown;
    try {
      body = raw && parseJson(textOf(raw));
    } catch (error) {
      return rpcError(400, ErrorCode.ParseError, messageOf(error));
    }
    const id = request.headers['mcp-session-id']?.toString();
    const isNew = isInitializeRequest(body);
    if (!isNew && id === undefined)
      return rpcError(400, ErrorCode.InvalidRequest, 'Send "initialize" first, and then its Mcp-Session-Id header.');
    const session = isNew ? await this.#open(holder) : this.#resume(id ?? '', holder);
    if (!session) return rpcError(404, ErrorCode.InvalidRequest, 'This session has ended. Send "initialize" again.');
    session.busy++;
    try {
      await session.transport.handleRequest(request, response, body);
    } finally {
      session.busy--;
      if (session.transport.sessionId === undefined) await session.transport.close();
    }
    return undefined;
  }
}
