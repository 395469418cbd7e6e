import { once } from 'node:events';
import { Agent, createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import { type AddressInfo, connect, type LookupFunction } from 'node:net';
import { type Duplex, pipeline } from 'node:stream';
import { codeOf, messageOf, type ProjectContext, StepError } from '../../../engine/contract/index.ts';
import { guardHost, portOf } from '../../../engine/contract/network.ts';

/** A host that is refused without a look-up or a report. */
export const NOWHERE = 'browser.invalid';
const REMEMBERED = 200;
const HOP_HEADERS = /^(connection|keep-alive|proxy-connection|proxy-authorization)$/i;

const addressOf = (url: URL): string => `${url.hostname}:${portOf(url)}`;
const hostOf = (url: URL): string => url.hostname.replace(/^\[|\]$/g, '');
const endToEnd = (raw: string[]): string[] => raw.filter((_, at) => !HOP_HEADERS.test(raw[at - (at % 2)] ?? ''));

/**
 * The forward proxy that all of a context's traffic goes through. It resolves a name once, and connects to the address
 * that it checked. It refuses by hanging up, so that no page takes a refusal for an answer.
 */
export class GuardProxy {
  onBlocked: (error: StepError) => void = () => {};
  readonly #context: ProjectContext | undefined;
  /**
   * Each connection from the browser keeps its own connection to the site. So one that the site has dropped fails only
   * a connection that the browser has used before, and the browser then sends the request again.
   */
  readonly #sockets = new Map<Duplex, Agent>();
  readonly #failures = new Map<string, StepError>();
  readonly #server = createServer({ requestTimeout: 0, keepAliveTimeout: 0, maxHeaderSize: 2 ** 21 });

  /** With no context, it refuses everything. */
  constructor(context?: ProjectContext) {
    this.#context = context;
    this.#server
      .on('request', (incoming, response) => this.#forward(incoming, response).catch(() => response.destroy()))
      .on('connect', (incoming, socket, head) => this.#tunnel(incoming, socket, head).catch(() => socket.destroy()))
      .on('connection', (socket) => {
        const agent = new Agent({ keepAlive: true });
        this.#sockets.set(socket, agent);
        socket.on('error', () => {});
        socket.on('close', () => {
          this.#sockets.delete(socket);
          agent.destroy();
        });
      });
  }

  /** Gives the proxy's URL. */
  async listen(): Promise<string> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  /** Why the last request to this URL's host failed here. The browser itself only sees a closed connection. */
  failureOf(url: string): StepError | undefined {
    const parsed = URL.parse(url);
    return parsed ? this.#failures.get(addressOf(parsed)) : undefined;
  }

  #fail(url: URL, cause: unknown): void {
    const error =
      cause instanceof StepError
        ? cause
        : new StepError('network', `Cannot reach ${addressOf(url)}: ${codeOf(cause) ?? messageOf(cause)}.`);
    this.#failures.set(addressOf(url), error);
    for (const oldest of this.#failures.keys()) {
      if (this.#failures.size <= REMEMBERED) break;
      this.#failures.delete(oldest);
    }
    if (error.code === 'blocked_host') this.onBlocked(error);
  }

  async #admit(url: URL): Promise<LookupFunction> {
    if (!this.#context || url.hostname === NOWHERE) throw new Error('Refused.');
    try {
      const lookup = await guardHost(url.hostname, portOf(url), this.#context);
      this.#failures.delete(addressOf(url));
      return lookup;
    } catch (error) {
      this.#fail(url, error);
      throw error;
    }
  }

  async #forward(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = new URL(incoming.url ?? '');
    const lookup = await this.#admit(url);
    if (response.destroyed) return;
    const outgoing = request({
      host: hostOf(url),
      port: portOf(url),
      path: url.pathname + url.search,
      method: incoming.method,
      headers: endToEnd(incoming.rawHeaders),
      lookup,
      agent: this.#sockets.get(incoming.socket) ?? false,
      maxHeaderSize: 2 ** 18,
    });
    outgoing.on('error', (error) => {
      if (!response.destroyed) this.#fail(url, error);
      response.destroy();
    });
    response.on('close', () => response.writableFinished || outgoing.destroy());
    incoming.pipe(outgoing);
    const [answer]: IncomingMessage[] = await once(outgoing, 'response');
    if (!answer) return;
    response.writeHead(answer.statusCode ?? 502, answer.statusMessage, endToEnd(answer.rawHeaders));
    pipeline(answer, response, () => {});
  }

  async #tunnel(incoming: IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
    const url = new URL(`http://${incoming.url}`);
    const lookup = await this.#admit(url);
    if (client.destroyed) return;
    const upstream = connect({ host: hostOf(url), port: portOf(url), lookup, noDelay: true });
    client.on('close', () => upstream.destroy());
    upstream.on('error', (error) => {
      this.#fail(url, error);
      client.destroy();
    });
    await once(upstream, 'connect');
    client.write('HTTP/1.1 200 Connection Established\r\n\r\n');
    upstream.write(head);
    client.pipe(upstream).pipe(client);
  }

  close(): void {
    this.#server.close();
    for (const socket of this.#sockets.keys()) socket.destroy();
  }
}
