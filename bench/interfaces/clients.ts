import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { CLI, ENV, TOKEN } from '../rig.ts';

/** A GET, or with a body a POST. */
export async function request(port: number, path: string, body?: object, token = TOKEN): Promise<Response> {
  const response = await fetch(`http://127.0.0.1:${port}${path}`, {
    method: body ? 'POST' : 'GET',
    headers: { authorization: `Bearer ${token}` },
    body: JSON.stringify(body),
  });
  if (response.ok) return response;
  throw new Error(`${path} answered ${response.status}: ${await response.text()}`);
}

export const resultOf = async (response: Promise<Response>): Promise<{ run: string; status?: string }> =>
  (await (await response).json()) as { run: string; status?: string };

export const overStdio = (dir: string): Transport =>
  new StdioClientTransport({ command: process.execPath, args: [CLI, 'mcp'], cwd: dir, env: ENV, stderr: 'ignore' });

export const overHttp = (port: number): Transport =>
  new StreamableHTTPClientTransport(new URL(`http://127.0.0.1:${port}/mcp`), {
    requestInit: { headers: { authorization: `Bearer ${TOKEN}` } },
  });

export async function withClient<T>(transport: Transport, work: (client: Client) => Promise<T>): Promise<T> {
  const client = new Client({ name: 'bench', version: '1' });
  await client.connect(transport);
  return work(client).finally(() => client.close());
}
