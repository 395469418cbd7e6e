import { sha256 } from '../../contract/hash.ts';
import { mcp, sectionOf } from '../../project/settings.ts';
import type { Service } from '../service.ts';
import { Credentials } from './credentials.ts';
import type { Sessions } from './sessions.ts';
import { builtInTools, type Tool, workflowTools } from './tools.ts';

export interface McpOptions {
  /** With false there is no `/mcp`, whatever the config says. */
  enabled?: boolean;
  /** Offered beside the workflows and the built-in tools. */
  tools?: readonly Tool[];
}

export type McpStatus = { enabled: boolean; path: string; tools: string[]; sessions: number };

export const MCP_PATH = '/mcp';

/** What a service offers over MCP. The SDK loads with the first client. */
export class McpEndpoint {
  readonly credentials: Credentials;
  readonly #service: Service;
  readonly #isWanted: boolean;
  readonly #fixed: readonly Tool[];
  #sessions: Sessions | undefined;
  #listing: { of: unknown; tools: Tool[]; fingerprint: string } | undefined;

  constructor(service: Service, { enabled = true, tools = [] }: McpOptions = {}) {
    this.#service = service;
    this.#isWanted = enabled;
    this.credentials = new Credentials(service);
    this.#fixed = [...builtInTools(service), ...tools];
  }

  get enabled(): boolean {
    return this.#isWanted && sectionOf(this.#service.runtime.config, mcp).enabled;
  }

  /** Made once per reload. A workflow that is named like a fixed tool gives way. */
  #current(): { tools: Tool[]; fingerprint: string } {
    const { workflows } = this.#service.registry;
    if (this.#listing?.of === workflows) return this.#listing;
    const isFree = ({ name }: Tool): boolean => !this.#fixed.some((tool) => tool.name === name);
    const tools = [...workflowTools(this.#service).filter(isFree), ...this.#fixed];
    this.#listing = { of: workflows, tools, fingerprint: sha256(JSON.stringify(tools)) };
    return this.#listing;
  }

  tools(): Tool[] {
    return this.#current().tools;
  }

  /** Changes when the list of tools does. */
  fingerprint(): string {
    return this.#current().fingerprint;
  }

  async sessions(): Promise<Sessions> {
    const { Sessions } = await import('./sessions.ts');
    this.#sessions ??= new Sessions(this.#service, this);
    return this.#sessions;
  }

  status(): McpStatus {
    const { enabled } = this;
    const tools = enabled ? this.tools().map(({ name }) => name) : [];
    return { enabled, path: MCP_PATH, tools, sessions: this.#sessions?.size ?? 0 };
  }
}
