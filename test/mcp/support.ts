import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { CLI, type TestProject } from '../support/project.ts';
import type { TestServer } from '../support/server.ts';

export const newClient = (capabilities = {}) => new Client({ name: 'test', version: '1' }, { capabilities });

export async function overHttp(server: TestServer, client = newClient(), token = server.token) {
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL('/mcp', server.url), { requestInit }));
  return client;
}

export async function overStdio(project: TestProject, client = newClient()) {
  const launch = { command: process.execPath, args: [CLI, 'mcp', '--project', project.dir], env: project.env };
  await client.connect(new StdioClientTransport({ ...launch, stderr: 'ignore' }));
  return client;
}

/** A tool's result, with its text parts joined. */
export async function call(client: Client, name: string, args = {}, options = {}) {
  const { content, structuredContent, isError } = await client.callTool({ name, arguments: args }, undefined, options);
  return { text: content.map(({ text }) => text).join('\n'), data: structuredContent, isError: isError === true };
}

/** A workflow that prints a line and then stays in its step until the file `go` exists. */
export const HELD = `
  inputs: { word: { default: hello } }
  triggers: [{ mcp: {} }]
  steps:
    - id: hold
      shell:
        script: 'echo "$WORD"; echo x >> started; n=0; while [ ! -e go ] && [ $((n += 1)) -lt 1200 ]; do sleep 0.1; done'
        env: { WORD: "\${{ inputs.word }}" }
  finally:
    - shell: echo x >> cleaned
  outputs: { word: "\${{ inputs.word }}" }
`;

export const INITIALIZE = {
  jsonrpc: '2.0',
  id: 1,
  method: 'initialize',
  params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'test', version: '1' } },
};
