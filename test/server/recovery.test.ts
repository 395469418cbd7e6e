import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { withClock } from '../support/clock.ts';
import { until, workflow } from '../support/project.ts';
import { serve } from '../support/server.ts';

const HELD = 'echo started >> log; until [ -e go ]; do sleep 0.02; done; echo finished >> log';

test('after a kill, an interrupted write fails for a person to decide, and an idempotent one runs again', async () => {
  const steps = (more: string) => `steps:\n  - steps:\n      - { id: held, shell: "${HELD}"${more} }`;
  const project = workflow(steps(''), { 'workflows/safe.yml': steps(', idempotent: true') });
  let server = await serve(project);
  const [unsafe, safe] = [await server.start('w'), await server.start('safe')];
  await until(() => project.lines('log').length === 2);
  await server.kill();
  server = await serve(project);
  const { error } = await server.reached(unsafe);
  assert.equal([error.step, error.code], ['steps#1/held', 'interrupted']);
  await until(() => project.lines('log').length === 3);
  project.write({ go: '' });
  assert.is((await server.reached(safe)).status, 'succeeded');
  assert.equal(project.lines('log'), ['started', 'started', 'started', 'finished'], 'the orphans were ended first');
  assert.is((await server.api('POST', `/api/runs/${unsafe}/resume?wait`)).body.status, 'succeeded');
  await server.stop();
});

test('sleeps and approvals survive a restart, and hold no place among the runs that execute', async () => {
  const project = workflow(
    'steps: [{ shell: echo once >> log }, { sleep: 1h }, { id: a, approval: { message: Go?, expires: 1h } }]',
    { 'tidegate.yml': 'server: { max_runs: 1 }' },
  );
  const setClock = withClock(project, '2027-02-01T10:01:00Z');
  let server = await serve(project);
  const runs = [await server.start('w'), await server.start('w')];
  for (const run of runs) assert.match((await server.reached(run, 'waiting')).wake_at, '2027-02-01T11:0');
  await server.kill();
  setClock('2027-02-01T11:10:00Z');
  server = await serve(project);
  for (const run of runs) await until(async () => (await server.get(`/api/runs/${run}`)).questions.length === 1);
  await server.stop();
  server = await serve(project);
  assert.is((await project.json('approve', runs[0])).status, 'succeeded');
  setClock('2027-02-01T12:30:00Z');
  assert.is((await server.reached(runs[1])).error.code, 'expired');
  assert.equal(project.lines('log'), ['once', 'once']);
  await server.stop();
});

test("a run's timeout counts its sleeps, though it holds no process during them", async () => {
  const server = await serve(workflow('timeout: 2s\nsteps: [{ id: nap, sleep: 1h }]'));
  const { error } = await server.run('w');
  assert.equal([error.step, error.code], ['nap', 'timeout']);
  await server.stop();
});

test('a run that keeps killing the process ends as failed, and its neighbour does not', async () => {
  const project = workflow('steps: [{ id: bomb, bomb: }]\nfinally: [{ file.write: { path: cleaned, text: x } }]', {
    'steps/bomb.mjs': `import { existsSync } from 'node:fs';
      export default { effect: 'read', async run() {
        while (!existsSync('armed')) await new Promise((resolve) => setTimeout(resolve, 20));
        process.kill(process.pid, 'SIGKILL');
      } };`,
    'workflows/bystander.yml': `steps: [{ idempotent: true, shell: "${HELD}" }]`,
  });
  let server = await serve(project);
  const [bomb, bystander] = [await server.start('w'), await server.start('bystander')];
  project.write({ armed: '' });
  await server.process.done;
  for (let deaths = 1; deaths < 5; deaths++) await project.cli('serve', '--port', '0');
  project.write({ go: '' });
  server = await serve(project);
  assert.equal([(await server.reached(bomb)).error.code, project.has('cleaned')], ['crashed', true]);
  assert.is((await server.reached(bystander)).status, 'succeeded');
  await server.stop();
});

test('SIGTERM lets the running step finish, starts no other, and the next server goes on', async () => {
  const project = workflow(`steps: [{ shell: "${HELD}" }, { shell: echo second >> log }]`);
  let server = await serve(project);
  const waiting = server.api('POST', '/api/workflows/w/runs?wait');
  await until(() => project.has('log'));
  const stopped = server.stop();
  await until(() => server.log.some(({ message }) => message === 'draining'));
  project.write({ go: '' });
  assert.is((await stopped).code, 0);
  assert.equal([(await waiting).status, project.lines('log')], [202, ['started', 'finished']]);
  server = await serve(project);
  assert.is((await server.reached((await waiting).body.run)).status, 'succeeded');
  assert.equal(project.lines('log'), ['started', 'finished', 'second']);
  await server.stop();
});

test('a write that outlasts the drain is ended, and is not repeated by itself', async () => {
  const project = workflow(`steps: [{ shell: "${HELD}" }]`, { 'tidegate.yml': 'server: { drain: 100ms }' });
  let server = await serve(project);
  const run = await server.start('w');
  await until(() => project.has('log'));
  assert.is((await server.stop()).code, 0);
  project.write({ go: '' });
  server = await serve(project);
  assert.equal([(await server.reached(run)).error.code, project.lines('log')], ['interrupted', ['started']]);
  await server.stop();
});

test('cancel works from another process, in both directions', async () => {
  const project = workflow(`steps: [{ shell: "${HELD}" }]\nfinally: [{ shell: echo cleaned >> log }]`);
  const server = await serve(project);
  const served = await server.start('w');
  await until(() => project.has('log'));
  assert.is((await project.json('cancel', served)).status, 'cancelled');
  const own = project.start('run', 'w');
  await until(() => project.lines('log').length === 3);
  const [{ run }] = await server.get('/api/runs?workflow=w');
  assert.is((await server.api('POST', `/api/runs/${run}/cancel?wait`)).body.status, 'cancelled');
  assert.equal([(await own.done).code, project.lines('log')], [1, ['started', 'cleaned', 'started', 'cleaned']]);
  await server.stop();
});

test('when a lease lapses the server takes the run, and the old owner writes nothing more', async () => {
  const project = workflow(`steps: [{ idempotent: true, shell: "${HELD}" }, { shell: echo last >> log }]`);
  const stalled = project.start('run', 'w');
  await until(() => project.has('log'));
  const setClock = withClock(project, new Date().toISOString());
  // A stop must not catch the owner inside a transaction, where it would keep the store locked.
  await project.cli('runs');
  stalled.child.kill('SIGSTOP');
  setClock(new Date(Date.now() + 60_000).toISOString());
  const server = await serve(project);
  await until(() => project.lines('log').length === 2);
  project.write({ go: '' });
  const [{ run }] = await server.get('/api/runs?workflow=w');
  assert.is((await server.reached(run)).status, 'succeeded');
  assert.match((await stalled.kill('SIGCONT')).stderr, 'taken over');
  assert.equal(
    [project.lines('log'), (await server.get(`/api/runs/${run}`)).status],
    [['started', 'started', 'finished', 'last'], 'succeeded'],
  );
  await server.stop();
});

test("a user's step that throws late does not end the server", async () => {
  const late = `export default { effect: 'read', run() { setTimeout(() => { throw new Error('late one'); }); Promise.reject(new Error('late two')); } };`;
  const server = await serve(workflow('steps: [{ late: }]', { 'steps/late.mjs': late }));
  await server.run('w');
  await until(() => server.log.filter(({ problem }) => /late (one|two)/.test(problem)).length === 2);
  assert.is((await server.run('w')).status, 'succeeded');
  await server.stop();
});

test.run();
