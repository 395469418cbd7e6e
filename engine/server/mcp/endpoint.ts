import { mcp, sectionOf } from '../../project/settings.ts';
import type { Service } from '../service.ts';
import { builtInTools, type Tool, workflowTools } from './tools.ts';

export interface McpOptions {
  /** With false there is no `/mcp`, whatever the config says. */
  enabled?: boolean;
  /** Offered beside the workflows and the built-in tools. */
  tools?: readonly Tool[];
}

export type McpStatus = { enabled: boolean; path: string; tools: string[]; sessions: number };

export const MCP_PATH = '/mcp';

/** What a service offers over MCP. Nothing here loads the SDK. */
export class McpEndpoint {
  /** The ids of the clients that are connected over HTTP. */
  readonly sessions = new Set<string>();
  readonly #service: Service;
  readonly #isWanted: boolean;
  readonly #fixed: readonly Tool[];

  constructor(service: Service, { enabled = true, tools = [] }: McpOptions = {}) {
    this.#service = service;
    this.#isWanted = enabled;
    this.#fixed = [...builtInTools(service), ...tools];
  }

  get enabled(): boolean {
    return this.#isWanted && sectionOf(this.#service.runtime.config, mcp).enabled;
  }

  /** A workflow that is named like a fixed tool gives way. */
  tools(): Tool[] {
    const isFree = ({ name }: Tool): boolean => !this.#fixed.some((tool) => tool.name === name);
    return [...workflowTools(this.#service).filter(isFree), ...this.#fixed];
  }

  status(): McpStatus {
    const { enabled, sessions } = this;
    return {
      enabled,
      path: MCP_PATH,
      tools: enabled ? this.tools().map(({ name }) => name) : [],
      sessions: sessions.size,
    };
  }
}
