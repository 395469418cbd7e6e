import { once } from 'node:events';
import { readFileSync, utimesSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { delimiter, join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { CLI, Started, scratch, TestProject } from '../support/project.ts';
import { serve } from '../support/server.ts';
import { condaBin, needs } from '../support/tools.ts';
import { officialPackage } from './peers.ts';

const bin = await needs('Node 24', () => condaBin('nodejs=24'));
const inspector = await needs('the MCP Inspector', () => officialPackage('inspector', '2.19'));
const conformance = await needs('the MCP conformance suite', () => officialPackage('conformance', '0.1.16'));

const project = new TestProject({ 'tidegate.yml': 'browser: { screenshots: { dir: shots } }' });
const server = await serve(project);
test.after(() => server.stop());

async function official(dir: string, ...args: string[]) {
  const [entry] = Object.values(JSON.parse(readFileSync(join(dir, 'package.json'), 'utf8')).bin);
  const env = { ...project.env, PATH: bin + delimiter + project.env.PATH };
  const ran = await new Started(join(bin, 'node'), [join(dir, entry), ...args], { cwd: scratch(), env }).done;
  assert.is(ran.code, 0, ran.stdout + ran.stderr);
  return ran;
}

const stdio = { command: process.execPath, args: [CLI, 'mcp', '--project', project.dir], env: project.env };
project.write({ 'client.json': JSON.stringify({ mcpServers: { tidegate: stdio } }) });
const TARGETS = {
  stdio: ['--config', project.path('client.json'), '--server', 'tidegate'],
  HTTP: [`${server.url}/mcp`, '--transport', 'http', '--header', `Authorization: Bearer ${server.token}`],
};

for (const [transport, target] of Object.entries(TARGETS)) {
  test(`the Inspector lists and calls screenshot-cleanup over ${transport}`, async () => {
    const inspect = async (...args) => (await official(inspector, '--cli', ...target, '--method', ...args)).json;
    const tool = (await inspect('tools/list')).tools.find(({ name }) => name === 'screenshot-cleanup');
    assert.equal(Object.keys(tool.inputSchema.properties), ['max_age_days', 'max_count']);
    project.write({ 'shots/old.png': 'old', 'shots/new.png': 'new' });
    const yesterday = new Date(Date.now() - 86_400_000);
    utimesSync(project.path('shots/old.png'), yesterday, yesterday);
    const result = await inspect('tools/call', '--tool-name', 'screenshot-cleanup', '--tool-arg', 'max_count=1');
    assert.equal(result.structuredContent.outputs, { deleted: 1, freed_bytes: 3, kept: 1 });
    assert.not(project.has('shots/old.png'));
  });
}

// The suite cannot send a token, so this adds it and leaves Host and Origin as they came.
const proxy = createServer((incoming, outgoing) => {
  const headers = { ...incoming.headers, authorization: `Bearer ${server.token}` };
  const forwarded = request(server.url + incoming.url, { method: incoming.method, headers }, (answer) => {
    outgoing.writeHead(answer.statusCode, answer.headers).flushHeaders();
    answer.pipe(outgoing);
  });
  incoming.pipe(forwarded.on('error', () => outgoing.destroy()));
  outgoing.on('close', () => forwarded.destroy());
});
await once(proxy.listen(0, '127.0.0.1').unref(), 'listening');

const GENERAL = [
  'server-initialize',
  'ping',
  'tools-list',
  'resources-list',
  'server-sse-multiple-streams',
  'dns-rebinding-protection',
];

for (const scenario of GENERAL) {
  test(`the conformance scenario ${scenario} passes`, async () => {
    const url = `http://127.0.0.1:${proxy.address().port}/mcp`;
    const { stdout } = await official(conformance, 'server', '--url', url, '--scenario', scenario);
    assert.match(stdout, /Passed: ([1-9]\d*)\/\1, 0 failed/);
  });
}

test.run();
