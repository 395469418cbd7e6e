import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { freePort } from '../support/http.ts';
import { scratch, TestProject, until, workflow } from '../support/project.ts';
import { serve } from '../support/server.ts';
import { temporalPackages } from '../support/temporal.ts';
import { needs } from '../support/tools.ts';

const NODE_PATH = await needs("Temporal's SDK", temporalPackages);
const address = `127.0.0.1:${await freePort()}`;
const files = { 'tidegate.yml': `temporal: { address: "${address}" }`, 'workflows/w.yml': 'steps: [{ log: x }]' };

test('without the packages, serve and worker give the install command', async () => {
  for (const command of [['serve', '--port', '0'], ['worker']]) {
    const { code, stderr } = await new TestProject(files).cli(...command);
    assert.is(code, 2);
    assert.match(stderr, /npm install "@temporalio\/activity@.*"@temporalio\/workflow@/);
  }
});

test('doctor says whether the packages are installed', async () => {
  const finding = async (env = {}) =>
    (await new TestProject(files, env).json('doctor')).find(({ subject }) => subject === 'temporal');
  assert.match((await finding()).message, 'npm install "@temporalio/');
  assert.is((await finding({ NODE_PATH })).status, 'ok');
});

test('without an address nothing of Temporal loads, and there is no worker', async () => {
  const traps = new TestProject();
  for (const name of ['activity', 'client', 'worker', 'workflow'])
    traps.write({ [`@temporalio/${name}/index.js`]: 'process.exit(9)' });
  const project = workflow('steps: [{ log: x }]', {}, { NODE_PATH: traps.dir });
  const server = await serve(project);
  assert.is((await server.run('w')).status, 'succeeded');
  assert.match((await server.api('POST', '/api/worker/hello', {})).body.error.message, 'no temporal.address');
  await server.stop();
  assert.match((await project.cli('worker')).stderr, 'Set temporal.address');
  project.write(files);
  assert.is((await project.cli('serve', '--port', '0')).code, 9);
});

test('while Temporal is away runs are admitted and can be cancelled, and a worker says what is wrong', async () => {
  const project = new TestProject(files, { NODE_PATH });
  const server = await serve(project);
  const run = await server.start('w');
  await until(() => server.log.some(({ problem }) => problem?.includes(`Temporal at ${address}`)));
  assert.is((await server.get(`/api/runs/${run}`)).status, 'queued');
  assert.is((await project.json('cancel', run)).status, 'cancelled');

  const worker = (env: object, url = server.url) =>
    new TestProject(files, { NODE_PATH, TIDEGATE_HOME: scratch(), ...env }).cli('worker', '--server', url);
  assert.match((await worker({})).stderr, 'needs the token');
  assert.match((await worker({}, 'nowhere')).stderr, '--server takes a URL');
  assert.match((await worker({ TIDEGATE_TOKEN: 'not-the-token' })).stderr, "Set TIDEGATE_TOKEN to the server's");
  assert.match((await worker({ TIDEGATE_TOKEN: server.token })).stderr, 'and that Temporal is running');
  assert.is((await server.request('/api/worker/hello', { method: 'POST', body: '{}' })).status, 401);
  assert.match((await server.api('POST', '/api/worker/hello', {})).body.error.message, 'the same build');
  await server.stop();
});

test.run();
