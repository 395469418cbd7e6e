import { ClientCredentialsProvider } from '@modelcontextprotocol/sdk/client/auth-extensions.js';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { RequestOptions } from '@modelcontextprotocol/sdk/shared/protocol.js';
import { ListToolsResultSchema, type Tool } from '@modelcontextprotocol/sdk/types.js';
import { atMost, type Infer, type ProjectContext, StepError } from '../../engine/contract/index.ts';
import { ChildTransport } from './child-transport.ts';
import type { serversSection } from './config.ts';
import { spawnWatched } from './watched.ts';

/** One entry of `mcp_servers`, with its secrets filled in. */
export type ServerSettings = Infer<typeof serversSection.schema>[string];

/** Sends one request. Its options carry the timeout, the step's cancel and a listener that logs progress. */
export type Send = <T>(request: (options: RequestOptions) => Promise<T>) => Promise<T>;

const MOST_PAGES = 1000;
const GOODBYE_MS = 1000;

/** A connection to one server. */
export class Link {
  readonly client = new Client({ name: 'tidegate', version: '1' });
  /** Settles when the server has been greeted. */
  readonly ready: Promise<void>;
  isClosed = false;
  readonly #context: ProjectContext;
  readonly #sending = new Set<Promise<unknown>>();
  readonly #opening: Promise<ChildTransport | StreamableHTTPClientTransport>;
  #child: ChildTransport | undefined;

  constructor(settings: ServerSettings, timeout: number, context: ProjectContext) {
    this.#context = context;
    this.client.onclose = () => {
      this.isClosed = true;
    };
    this.#opening = settings.command ? this.#start(settings.command, settings) : this.#dial(settings);
    this.ready = this.#opening.then((transport) => this.client.connect(transport, { timeout }));
    this.ready.catch(() => this.close());
  }

  async #start(command: string[], { cwd, env }: ServerSettings): Promise<ChildTransport> {
    this.#child = new ChildTransport(await spawnWatched(command, { cwd, env }, this.#context));
    return this.#child;
  }

  async #dial({ url = '', headers, oauth }: ServerSettings): Promise<StreamableHTTPClientTransport> {
    if (!/^https?:\/\//i.test(url) || !URL.canParse(url))
      throw new StepError('invalid_config', 'Its url must start with http:// or https://.', { permanent: true });
    const authProvider =
      oauth &&
      new ClientCredentialsProvider({
        clientId: oauth.client_id,
        clientSecret: oauth.client_secret,
        scope: oauth.scope,
        expectedIssuer: oauth.issuer ?? new URL(url).origin,
      });
    const transport = new StreamableHTTPClientTransport(new URL(url), { authProvider, requestInit: { headers } });
    const send = transport.send.bind(transport);
    transport.send = (message, options) => {
      const sending = send(message, options).finally(() => {
        this.#sending.delete(sending);
        const token = authProvider?.tokens()?.access_token;
        if (token) this.#context.addSecret('MCP_ACCESS_TOKEN', token);
      });
      this.#sending.add(sending);
      return sending;
    };
    return transport;
  }

  /** What a server that has died said last. */
  get lastWords(): string {
    return this.#context.mask(this.#child?.lastWords.trim() ?? '').slice(-2000);
  }

  /** It is asked each time, since few servers say when their list changes. With `until`, paging stops at that tool. */
  async tools(send: Send, until?: string): Promise<Tool[]> {
    const all: Tool[] = [];
    let cursor: string | undefined;
    for (let pages = 0; pages < MOST_PAGES; pages++) {
      // `listTools` would compile every tool's output schema, and fail on one that is of no use here.
      const page = await send((options) =>
        this.client.request({ method: 'tools/list', params: { cursor } }, ListToolsResultSchema, options),
      );
      all.push(...page.tools);
      cursor = page.nextCursor;
      if (!cursor || page.tools.some(({ name }) => name === until)) return all;
    }
    throw new StepError('too_large', `Its list of tools goes on past ${MOST_PAGES} pages.`, { permanent: true });
  }

  async close(): Promise<void> {
    this.isClosed = true;
    const transport = await this.#opening.catch(() => undefined);
    if (transport instanceof StreamableHTTPClientTransport) {
      // A cancel that is still on its way must arrive before the session ends.
      const goodbye = Promise.allSettled(this.#sending).then(() => transport.terminateSession());
      await atMost(GOODBYE_MS, goodbye).catch(() => {});
    }
    await transport?.close();
  }
}
