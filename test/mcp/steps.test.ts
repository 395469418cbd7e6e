import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { isAlive } from '../../engine/system/alive.ts';
import { ROOT, TestProject, until, workflow } from '../support/project.ts';
import { serve } from '../support/server.ts';
import { HELD } from './support.ts';

const AWKWARD = { command: [process.execPath, join(ROOT, 'test/mcp/awkward-server.mjs')] };
const using = (s: unknown, text: string, env = {}) =>
  workflow(text, { 'tidegate.yml': JSON.stringify({ mcp_servers: { s } }) }, env);
const calling = (tool: string, more = '') => `steps: [{ mcp.call: { server: s, tool: ${tool} }, ${more} }]`;
const pids = (project: TestProject) =>
  project.lines('heard').flatMap((line) => (line.startsWith('pid ') ? [Number(line.slice(4))] : []));

test('steps share one connection, which is closed at the end', async () => {
  const project = using(
    AWKWARD,
    `
    steps:
      - { id: all, mcp.tools: s }
      - { id: calls, each: [1, 2, 3, 4], limit: 4, mcp.call: { server: s, tool: pid } }
    outputs:
      names: \${{ steps.all.tools.map(t, t.name) }}
      pids: \${{ steps.calls.map(c, number(c.text)).distinct() }}
    `,
  );
  const { outputs } = await project.run('w');
  assert.equal(outputs, { names: ['pid', 'large', 'refuse', 'hang', 'die'], pids: pids(project) });
  assert.is(outputs.pids.length, 1);
  assert.not(isAlive(outputs.pids[0]));
});

test('each failure has its code and its cause, and a dead server is started again', async () => {
  const cases = {
    refused: ['s, tool: refuse', 'tool_error', 'Out of stock.'],
    misfit: ['s, tool: large, arguments: { size: big }', 'invalid_arguments', 'size'],
    no_tool: ['s, tool: refuze', 'not_found', 'Did you mean "refuse"'],
    no_server: ['"${{ run.workflow }}", tool: pid', 'not_found', 'mcp_servers'],
    died: ['s, tool: die', 'mcp_unreachable', 'The disk is on fire.'],
    flood: ['s, tool: large, arguments: { size: 40000000 }', 'mcp_unreachable', 'past the limit'],
  };
  const steps = Object.entries(cases).map(
    ([id, [args]]) => `{ id: ${id}, continue_on_error: true, mcp.call: { server: ${args} } }`,
  );
  const errors = Object.keys(cases).map((id) => `${id}: "\${{ run.errors.?${id}.orValue(null) }}"`);
  const project = using(AWKWARD, `steps: [${steps}, { mcp.call: { server: s, tool: pid } }]\noutputs: { ${errors} }`);
  const { status, outputs } = await project.run('w');
  assert.is(status, 'succeeded');
  for (const [id, [, code, words]] of Object.entries(cases)) {
    assert.is(outputs[id].code, code, outputs[id].message);
    assert.match(outputs[id].message, words);
  }
  const calls = project.lines('heard').flatMap((line) => /^tools\/call (\w+)/.exec(line)?.[1] ?? []);
  assert.equal(calls, ['refuse', 'die', 'large', 'pid']);
});

test('a wrong entry in the config names its fix', async () => {
  const missing = await using({ command: ['no-such-mcp-server'] }, calling('pid')).run('w');
  assert.match(missing.error.message, '"no-such-mcp-server" was not found');
  for (const entry of [{}, { ...AWKWARD, url: 'http://127.0.0.1:1' }]) {
    const { code, stderr } = await using(entry, calling('pid')).cli('run', 'w');
    assert.is(code, 2);
    assert.match(stderr, 'takes exactly one of "command", "url"');
    assert.not.match(stderr, 'is missing');
  }
});

test('check finds a server that the config does not have', async () => {
  const project = using(AWKWARD, 'steps: [{ mcp.tools: ss }, { mcp.read: { server: wiki, uri: "a:b" } }]');
  const found = await project.json('check', 'w');
  assert.equal(
    found.map(({ code, column }) => [code, column]),
    [
      ['invalid_value', 22],
      ['invalid_value', 50],
    ],
  );
  assert.match(found[1].message, 'no "wiki" under mcp_servers');
  project.write({ 'tidegate.yml': JSON.stringify({ mcp_servers: { ss: AWKWARD, wiki: AWKWARD } }) });
  assert.equal(await project.json('check', 'w'), []);
});

test('a timeout and a cancel reach the server', async () => {
  const timed = using(AWKWARD, calling('hang', 'timeout: 2s').replace('[', '[{ mcp.tools: s }, '));
  assert.is((await timed.run('w')).error.code, 'timeout');
  const cancelled = using(AWKWARD, calling('hang'));
  const running = cancelled.start('run', 'w', '--json');
  await until(() => cancelled.lines('heard').includes('tools/call hang'));
  await cancelled.cli('cancel', 'last');
  assert.is((await running.done).json.status, 'cancelled');
  for (const project of [timed, cancelled])
    assert.equal(project.lines('heard').slice(-2), ['tools/call hang', 'notifications/cancelled']);
});

test('a crash ends the server, and a call is repeated only where the step says idempotent', async () => {
  for (const idempotent of [false, true]) {
    const project = using(AWKWARD, calling('hang', `idempotent: ${idempotent}`));
    const calls = () => project.lines('heard').filter((line) => line === 'tools/call hang').length;
    const running = project.start('run', 'w');
    await until(calls);
    await running.kill();
    await until(() => !isAlive(pids(project)[0]));
    const server = await serve(project);
    const [{ run }] = await server.get('/api/runs?workflow=w');
    if (idempotent) {
      await until(() => calls() === 2);
      await server.api('POST', `/api/runs/${run}/cancel?wait`);
    } else assert.equal([(await server.reached(run)).error.code, calls()], ['interrupted', 1]);
    await server.stop();
  }
});

test('over HTTP it signs in with a header or by OAuth, reconnects after a restart, and passes on a cancel', async () => {
  const remote = new TestProject({
    'tidegate.yml': 'mcp: { tokens: [a-header-token], clients: { robot: a-client-secret } }',
    'workflows/one.yml': 'triggers: [{ mcp: {} }]\nsteps: [{ log: hi }]\noutputs: { n: 1 }',
    'workflows/held.yml': HELD,
  });
  let far = await serve(remote);
  const url = `${far.url}/mcp`;
  const text = `${calling('one', 'id: c')}\noutputs: { n: "\${{ steps.c.structured.outputs.n }}" }`;
  const byOauth = { url, oauth: { client_id: 'robot', client_secret: '${{ secrets.S }}' } };
  const byHeader = { url, headers: { Authorization: 'Bearer ${{ secrets.S }}' } };
  assert.equal((await using(byHeader, text, { S: 'a-header-token' }).run('w')).outputs, { n: 1 });
  assert.is((await far.get('/api/status')).mcp.sessions, 0);
  for (const entry of [byOauth, byHeader])
    assert.is((await using(entry, text, { S: 'a-wrong-secret' }).run('w')).error.code, 'unauthorized');

  const project = using(byOauth, text, { S: 'a-client-secret' });
  const near = await serve(project);
  assert.equal((await near.run('w')).outputs, { n: 1 });
  await far.stop();
  far = await serve(remote, '--port', new URL(url).port);
  assert.equal((await near.run('w')).outputs, { n: 1 });
  await near.stop();
  assert.not.match(project.stored(), 'a-client-secret');

  project.write({ 'workflows/w.yml': calling('held') });
  const running = project.start('run', 'w');
  await until(() => remote.has('started'));
  await project.cli('cancel', 'last');
  await running.done;
  assert.is((await far.reached((await far.get('/api/runs?workflow=held'))[0].run)).status, 'cancelled');
  await far.stop();
  assert.is((await project.run('w')).error.code, 'mcp_unreachable');
});

test.run();
