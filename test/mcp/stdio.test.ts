import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { CLI, Started, TestProject, until } from '../support/project.ts';
import { serve } from '../support/server.ts';
import { call, HELD, INITIALIZE, overStdio } from './support.ts';

const start = (project: TestProject) =>
  new Started(process.execPath, [CLI, 'mcp'], { cwd: project.dir, env: project.env, stdio: 'pipe' });

const calling = (name: string) =>
  [INITIALIZE, { jsonrpc: '2.0', id: 2, method: 'tools/call', params: { name } }]
    .map((message) => `${JSON.stringify(message)}\n`)
    .join('');

const ended = (project: TestProject) =>
  until(async () => (await project.json('runs')).find(({ status }) => /succeeded|failed|cancelled/.test(status)));

test('standard output has the protocol alone, and no trigger is armed', async () => {
  const project = new TestProject({
    'steps/noisy.mjs': `export default { effect: 'read', run() { process.stdout.write('noise'); console.log('more'); } };`,
    'workflows/w.yml': 'triggers: [{ mcp: {} }]\nsteps: [{ noisy: {} }, { sleep: 1500ms }]',
    'workflows/tick.yml': 'triggers: [{ cron: "* * * * * *" }]\nsteps: [{ log: tick }]',
  });
  const server = start(project);
  server.child.stdin.end(`not JSON\n${calling('w')}`);
  const { stdout, stderr, code } = await server.done;
  const [, answer, ...rest] = stdout.trimEnd().split('\n').map(JSON.parse);
  assert.equal([code, answer.result.structuredContent.status, rest], [0, 'succeeded', []]);
  assert.match(stderr, 'noise');
  assert.is((await project.json('runs')).length, 1);
});

test('a step in the middle of its work survives a client that kills the server', async () => {
  const project = new TestProject({ 'workflows/w.yml': HELD });
  const server = start(project);
  server.child.stdin.write(calling('w'));
  await until(() => project.has('started'));
  await server.kill('SIGKILL');
  project.write({ go: '' });
  assert.is((await ended(project)).status, 'succeeded');
  assert.is(project.lines('started').length, 1);
});

test('a run goes on through a sleep after its client has closed', async () => {
  const project = new TestProject({
    'tidegate.yml': 'mcp: { wait: 1ms }',
    'workflows/w.yml': 'triggers: [{ mcp: {} }]\nsteps: [{ sleep: 3s }, { log: awake }]',
  });
  const client = await overStdio(project);
  assert.is.not((await call(client, 'w')).data.status, 'succeeded');
  await client.close();
  assert.is((await ended(project)).status, 'succeeded');
});

test('it leaves the runs of other triggers to the server', async () => {
  const project = new TestProject({
    'workflows/other.yml': HELD,
    'workflows/w.yml': 'triggers: [{ mcp: {} }]\nsteps: [{ sleep: 1500ms }]',
    'tidegate.yml': 'server: { max_runs: 1 }',
  });
  const server = await serve(project);
  await server.start('other');
  const queued = await server.start('other');
  const client = await overStdio(project);
  assert.is((await call(client, 'w')).data.status, 'succeeded');
  assert.is((await server.get(`/api/runs/${queued}`)).status, 'queued');
  project.write({ go: '' });
  await Promise.all([client.close(), server.stop()]);
});

test('a message of 10 MB is taken, and one past the limit ends the connection with its cause', async () => {
  const project = new TestProject({
    'workflows/w.yml': 'inputs: { text: { type: string } }\ntriggers: [{ mcp: {} }]\nsteps: [{ log: x }]',
  });
  const client = await overStdio(project);
  assert.is((await call(client, 'w', { text: 'x'.repeat(10e6) })).data.status, 'succeeded');
  await client.close();
  const server = start(project);
  server.child.stdin.on('error', () => {}).write('x'.repeat(26 * 1024 * 1024));
  assert.match((await server.done).stderr, /maximum size of 26214400 bytes/);
});

test('a broken config is told on standard error, with exit code 2', async () => {
  const { stdout, stderr, code } = await start(new TestProject({ 'tidegate.yml': 'mcp: { wiat: 1s }' })).done;
  assert.equal([stdout, code], ['', 2]);
  assert.match(stderr, 'Did you mean "wait"');
});

test.run();
