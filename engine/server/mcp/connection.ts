import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import type { RequestHandlerExtra } from '@modelcontextprotocol/sdk/shared/protocol.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import {
  type CallToolRequest,
  CallToolRequestSchema,
  type CallToolResult,
  ErrorCode,
  ListResourcesRequestSchema,
  ListResourceTemplatesRequestSchema,
  ListToolsRequestSchema,
  McpError,
  ReadResourceRequestSchema,
  type RequestId,
  type ServerNotification,
  type ServerRequest,
} from '@modelcontextprotocol/sdk/types.js';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv';
import { isWrite } from '../../contract/step.ts';
import { mcp, sectionOf } from '../../project/settings.ts';
import { build } from '../../system/package.ts';
import { pause } from '../../system/timer.ts';
import type { JsonObject } from '../../values/json.ts';
import { suggest } from '../../values/suggest.ts';
import type { Service } from '../service.ts';
import { elicit } from './elicit.ts';
import type { McpEndpoint } from './endpoint.ts';
import { listResources, readResource, TEMPLATES } from './resources.ts';
import { CALLER_GONE, callTool, type Tool, type ToolCall } from './tool.ts';

type Extra = RequestHandlerExtra<ServerRequest, ServerNotification>;

/** The official client drops progress that it reads together with the result. */
const LAST_PROGRESS_MS = 20;

const INSTRUCTIONS =
  'Each workflow is a tool. A long run gives its id and goes on: follow it with tidegate_status, and do not start it again. Only the user can answer an approval. To write a workflow, read tidegate_describe and try the text with tidegate_check.';

/** An `ensure` write converges within one run. A second call is a second run, so no write counts as idempotent. */
function listed({ name, description, input, output, effect }: Tool) {
  const writes = isWrite(effect);
  return {
    name,
    description,
    inputSchema: { ...input, type: 'object' },
    outputSchema: output && { ...output, type: 'object' },
    annotations: {
      readOnlyHint: !writes,
      destructiveHint: writes,
      idempotentHint: !writes,
      openWorldHint: effect !== 'pure',
    },
  };
}

/** One client, over any transport. */
export class Connection {
  /** The calls that have not been answered yet. */
  readonly calls = new Set<AbortController>();
  readonly #service: Service;
  readonly #endpoint: McpEndpoint;
  readonly #onCancelled: ((request: RequestId) => void) | undefined;
  readonly #dialogs = new Map<string, Promise<boolean>>();
  readonly #server = new Server(
    { name: 'tidegate', version: build().version },
    {
      capabilities: { tools: { listChanged: true }, resources: {} },
      instructions: INSTRUCTIONS,
      // Only a dialog's answer needs ajv, which would be most of an idle session's memory.
      jsonSchemaValidator: { getValidator: (schema) => new AjvJsonSchemaValidator().getValidator(schema) },
    },
  );

  constructor(service: Service, endpoint: McpEndpoint, onCancelled?: (request: RequestId) => void) {
    this.#service = service;
    this.#endpoint = endpoint;
    this.#onCancelled = onCancelled;
    const server = this.#server;
    server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: endpoint.tools().map(listed) }));
    server.setRequestHandler(CallToolRequestSchema, ({ params }, extra) => this.#call(params, extra));
    server.setRequestHandler(ListResourcesRequestSchema, ({ params }) => listResources(service, params?.cursor));
    server.setRequestHandler(ListResourceTemplatesRequestSchema, () => ({ resourceTemplates: TEMPLATES }));
    server.setRequestHandler(ReadResourceRequestSchema, ({ params }) => readResource(service, params.uri));
  }

  async connect(transport: Transport): Promise<void> {
    const { registry, closing } = this.#service;
    let known = this.#endpoint.fingerprint();
    const onReload = (): void => {
      const now = this.#endpoint.fingerprint();
      if (now !== known) this.#server.sendToolListChanged().catch(() => {});
      known = now;
    };
    registry.listeners.add(onReload);
    closing.addEventListener('abort', this.leave);
    // The SDK calls this before it aborts the requests, so that going away is never taken for a cancel.
    const { onclose } = transport;
    transport.onclose = () => {
      this.leave();
      registry.listeners.delete(onReload);
      closing.removeEventListener('abort', this.leave);
      onclose?.();
    };
    await this.#server.connect(transport);
  }

  /** Ends the calls, and leaves their runs going. */
  readonly leave = (): void => {
    for (const call of this.calls) call.abort(CALLER_GONE);
  };

  #asker({ requestId }: Extra): ToolCall['ask'] {
    const isPossible = this.#server.getClientCapabilities()?.elicitation?.form !== undefined;
    if (!isPossible || !sectionOf(this.#service.runtime.config, mcp).elicit) return undefined;
    return (run, question) => {
      const key = `${run} ${question.step}`;
      const dialog =
        this.#dialogs.get(key) ??
        elicit(this.#service, this.#server, requestId, run, question).finally(() => this.#dialogs.delete(key));
      this.#dialogs.set(key, dialog);
      return dialog;
    };
  }

  #find(name: string): Tool {
    const tools = this.#endpoint.tools();
    const tool = tools.find((one) => one.name === name);
    if (tool) return tool;
    const names = tools.map((one) => one.name);
    throw new McpError(ErrorCode.InvalidParams, `There is no tool "${name}".${suggest(name, names)}`);
  }

  async #call({ name, arguments: args = {}, _meta }: CallToolRequest['params'], extra: Extra): Promise<CallToolResult> {
    const tool = this.#find(name);
    const controller = new AbortController();
    const cancel = (): void => {
      controller.abort();
      this.#onCancelled?.(extra.requestId);
    };
    if (extra.signal.aborted) cancel();
    else extra.signal.addEventListener('abort', cancel);
    const progressToken = _meta?.progressToken;
    let count = 0;
    const tell = (token: string | number) => (text: string) => {
      const params = { progressToken: token, progress: ++count, message: this.#service.runtime.secrets.mask(text) };
      extra.sendNotification({ method: 'notifications/progress', params }).catch(() => {});
    };
    const progress = progressToken === undefined ? undefined : tell(progressToken);
    const call = { signal: controller.signal, progress, ask: this.#asker(extra) };
    this.calls.add(controller);
    // The arguments have just been parsed from JSON.
    const { structured, text, isError } = await callTool(this.#service, tool, args as JsonObject, call);
    if (count > 0) await pause(LAST_PROGRESS_MS);
    this.calls.delete(controller);
    const texts = [structured && JSON.stringify(structured), text].filter((part) => part !== undefined);
    return { content: texts.map((part) => ({ type: 'text', text: part })), structuredContent: structured, isError };
  }
}
