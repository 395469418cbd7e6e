import { request } from 'node:http';
import { ClientCredentialsProvider } from '@modelcontextprotocol/sdk/client/auth-extensions.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { TestProject, until } from '../support/project.ts';
import { serve } from '../support/server.ts';
import { INITIALIZE, newClient } from './support.ts';

const SECRET = 'a+secret%20with:odd characters';
const CONFIG = `mcp: { tokens: ["\${{ secrets.UNSET }}", "\${{ secrets.EXTRA }}"], clients: { robot: "\${{ secrets.ROBOT }}" } }`;
const project = new TestProject(
  { 'tidegate.yml': CONFIG },
  {
    EXTRA: 'token-from-config',
    ROBOT: SECRET,
    TIDEGATE_MCP_TOKEN: 'token-from-environment',
    TIDEGATE_MCP_CLIENT_ID: 'other',
    TIDEGATE_MCP_CLIENT_SECRET: 'secret-of-the-other',
  },
);
let server = await serve(project);
test.after(() => server.stop());

const HEADERS = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
const post = (token: string, body: unknown = INITIALIZE, headers = {}) =>
  server.request('/mcp', {
    method: 'POST',
    headers: { ...HEADERS, authorization: `Bearer ${token}`, ...headers },
    body: typeof body === 'string' ? body : JSON.stringify(body),
  });
const grant = (form = {}) =>
  server.request('/mcp/oauth/token', {
    method: 'POST',
    body: new URLSearchParams({ grant_type: 'client_credentials', client_id: 'robot', client_secret: SECRET, ...form }),
  });
const reconfigure = async (text: string) => {
  project.write({ 'tidegate.yml': text });
  await server.api('POST', '/api/reload');
};

async function signIn(clientId: string, clientSecret: string) {
  const client = newClient();
  const authProvider = new ClientCredentialsProvider({ clientId, clientSecret, expectedIssuer: server.url });
  await client.connect(new StreamableHTTPClientTransport(new URL('/mcp', server.url), { authProvider }));
  return client.listTools().finally(() => client.close());
}

test("the SDK's OAuth client gets in, and a wrong secret does not", async () => {
  assert.ok((await signIn('robot', SECRET)).tools.length > 0);
  assert.ok((await signIn('other', 'secret-of-the-other')).tools.length > 0);
  assert.instance(await signIn('robot', 'secret-of-the-other').catch((error) => error), Error);
  assert.is((await grant({ client_secret: 'wrong' })).body.error, 'invalid_client');
  assert.is((await grant({ client_id: 'nobody', client_secret: '' })).status, 401);
  assert.is((await grant({ grant_type: 'password' })).body.error, 'unsupported_grant_type');
  assert.is((await grant({ resource: `${server.url}/api` })).body.error, 'invalid_target');
});

test('every kind of credential opens /mcp, and only the token opens the API', async () => {
  assert.is((await post(server.token)).status, 200);
  const issued = (await grant()).body.access_token;
  for (const token of ['token-from-config', 'token-from-environment', issued]) {
    assert.is((await post(token)).status, 200);
    const headers = { authorization: `Bearer ${token}` };
    assert.is((await server.request('/api/runs', { headers })).status, 401);
    assert.is((await server.request('/api/runs/x/approve', { method: 'POST', headers })).status, 401);
  }
  for (const token of ['', 'wrong', SECRET, '${{ secrets.UNSET }}', issued.replace(/\.\d/, '.9')])
    assert.is((await post(token)).status, 401, token);
  assert.is((await server.request(`/mcp?access_token=${issued}`)).status, 401);
});

test("the key of a console's session opens the API, and not /mcp", async () => {
  const { key } = (await server.api('POST', '/api/session')).body;
  assert.is((await server.request('/api/runs', { headers: { authorization: `Bearer ${key}` } })).status, 200);
  assert.is((await post(key)).status, 401);
});

test('a session belongs to the credential that opened it', async () => {
  const headers = { 'mcp-session-id': (await post('token-from-config')).headers.get('mcp-session-id') };
  const ping = { jsonrpc: '2.0', id: 2, method: 'ping' };
  assert.is((await post('token-from-environment', ping, headers)).status, 404);
  assert.is((await post('token-from-config', ping, headers)).status, 200);
  assert.is((await post('token-from-config', ping)).status, 400);
  assert.is((await post('token-from-config', '{"jsonrpc', headers)).body.error.code, -32700);
});

test('Host and Origin are checked', async () => {
  assert.is((await post(server.token, INITIALIZE, { origin: 'http://other.test' })).status, 403);
  for (const path of ['/mcp', '/.well-known/oauth-authorization-server']) {
    const headers = { host: 'other.test', authorization: `Bearer ${server.token}` };
    const response = await new Promise((resolve) => request(server.url + path, { headers }, resolve).end());
    assert.is(response.resume().statusCode, 403);
  }
});

test('an access token outlives a restart, but not its client or its lifetime', async () => {
  const issued = (await grant()).body.access_token;
  await server.stop();
  server = await serve(project);
  assert.is((await post(issued)).status, 200);
  await reconfigure('mcp: { clients: { robot: another-secret }, token_lifetime: 200ms }');
  assert.is((await post(issued)).status, 401);
  const brief = (await grant({ client_secret: 'another-secret' })).body.access_token;
  assert.type(brief, 'string');
  await until(async () => (await post(brief)).status === 401);
});

test('it can be switched off', async () => {
  await reconfigure('mcp: { enabled: false }');
  assert.is((await post(server.token)).status, 404);
  assert.is((await server.get('/api/status')).mcp.enabled, false);
});

test.run();
