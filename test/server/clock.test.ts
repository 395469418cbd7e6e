// The wall clock jumps under a running server: forwards as after a laptop's sleep, and backwards as after a correction.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { withClock } from '../support/clock.ts';
import { type TestProject, until, workflow } from '../support/project.ts';
import { serve } from '../support/server.ts';

const HELD = 'steps: [{ shell: "echo started >> log; until [ -e go ]; do sleep 0.05; done; echo finished >> log" }]';

/** Serves the project from noon on 1 February. `jump` resolves once the server has acted on the new time. */
async function atNoon(project: TestProject) {
  project.write({ 'workflows/tick.yml': 'steps: [{ sleep: 1100ms }]' });
  const setClock = withClock(project, '2027-02-01T12:00:00Z');
  const server = await serve(project);
  const jump = async (to: string) => {
    setClock(`2027-${to}:00Z`);
    assert.is((await server.run('tick')).status, 'succeeded');
  };
  const statusOf = async (run: string) => (await server.get(`/api/runs/${run}`)).status;
  return { server, setClock, jump, statusOf };
}

test('a sleep ends at its time on the clock, once, whichever way the clock has gone', async () => {
  const project = workflow('steps: [{ sleep: 1h }, { shell: echo woke >> log }, { sleep: 1h }]');
  const { server, jump, statusOf } = await atNoon(project);
  const run = await server.start('w');
  await server.reached(run, 'waiting');
  for (const early of ['01-25T12:00', '02-01T12:55']) await jump(early);
  assert.equal([await statusOf(run), project.lines('log')], ['waiting', []]);
  await jump('02-01T20:00');
  await until(async () => (await server.get(`/api/runs/${run}`)).wake_at?.includes('T21:0'));
  for (const time of ['02-01T12:30', '02-01T21:10']) await jump(time);
  assert.equal([(await server.reached(run)).status, project.lines('log')], ['succeeded', ['woke']]);
  await server.stop();
});

test('a sleep beside a running step ends after a jump, though no timer has run meanwhile', async () => {
  const project = workflow(`
    steps:
      - parallel:
          - steps: [{ sleep: 1h }, { file.write: { path: go, text: x } }]
          - ${HELD}
  `);
  const { server, jump } = await atNoon(project);
  const run = await server.start('w');
  await until(() => project.has('log'));
  await jump('02-01T13:10');
  assert.is((await server.reached(run)).status, 'succeeded');
  await server.stop();
});

test('an approval can be given until it expires, and an expiry is not undone', async () => {
  const { server, jump, statusOf } = await atNoon(workflow('steps: [{ approval: { message: Go?, expires: 1h } }]'));
  const [early, late] = [(await server.run('w')).run, (await server.run('w')).run];
  const approve = (run: string) => server.api('POST', `/api/runs/${run}/approve?wait`);
  for (const time of ['01-25T12:00', '02-01T12:55']) await jump(time);
  assert.equal([(await approve(early)).body.status, await statusOf(late)], ['succeeded', 'waiting']);
  await jump('02-01T13:05');
  assert.is((await server.reached(late)).error.code, 'expired');
  await jump('02-01T12:30');
  assert.equal([(await approve(late)).status, await statusOf(late)], [409, 'failed']);
  await server.stop();
});

test('an approval that expired while nothing was serving cannot be given', async () => {
  const project = workflow('steps: [{ approval: { message: Go?, expires: 1h } }, { shell: echo went >> log }]');
  const setClock = withClock(project, '2027-02-01T12:00:00Z');
  const { run } = await project.run('w');
  setClock('2027-02-01T20:00:00Z');
  const { code, stderr } = await project.cli('approve', run);
  assert.equal([code === 0, /expired/.test(stderr), project.has('log')], [false, true, false]);
});

test('a dedupe key holds for its time on the clock, and through a clock that is set back', async () => {
  const project = workflow(
    'triggers: [{ webhook: { secret: "${{ secrets.HOOK }}" }, dedupe: same, dedupe_for: 1h }]\nsteps: [{ log: x }]',
    { '.env': 'HOOK=the-secret-of-the-hook' },
  );
  const { server, setClock } = await atNoon(project);
  const outcomes: string[] = [];
  for (const time of ['02-01T12:00', '02-01T12:55', '01-25T12:00', '02-01T13:05', '02-01T12:30', '02-01T14:10']) {
    setClock(`2027-${time}:00Z`);
    const { body } = await server.api('POST', '/hooks/w', {}, { authorization: 'Bearer the-secret-of-the-hook' });
    outcomes.push(body.outcome ?? 'started');
  }
  assert.equal(outcomes, ['started', 'duplicate', 'duplicate', 'started', 'duplicate', 'started']);
  await server.stop();
});

test('a live owner keeps its run through jumps in both directions', async () => {
  const project = workflow(HELD);
  const { server, jump } = await atNoon(project);
  const owner = project.start('run', 'w');
  await until(() => project.has('log'));
  // Each jump forwards makes the lease look lapsed until its owner renews it.
  for (const time of ['02-01T20:00', '01-25T12:00', '02-01T12:00', '02-02T12:00']) await jump(time);
  project.write({ go: '' });
  assert.equal([(await owner.done).code, project.lines('log')], [0, ['started', 'finished']]);
  assert.not.match(server.process.stderr, 'recovered');
  await server.stop();
});

test("a dead owner's run is recovered though the clock has gone back behind its lease", async () => {
  const project = workflow(HELD.replace('shell', 'idempotent: true, shell'));
  const { server, jump } = await atNoon(project);
  const owner = project.start('run', 'w');
  await until(() => project.has('log'));
  await jump('01-25T12:00');
  owner.child.kill('SIGKILL');
  await until(() => project.lines('log').length === 2);
  project.write({ go: '' });
  const [{ run }] = await server.get('/api/runs?workflow=w');
  assert.is((await server.reached(run)).status, 'succeeded');
  await server.stop();
});

test('a schedule goes on at once after a clock that was far ahead is corrected', async () => {
  const { server, jump } = await atNoon(
    workflow('triggers: [{ cron: "0 * * * *", timezone: UTC }]\nsteps: [{ log: x }]'),
  );
  for (const time of ['12-01T12:10', '02-01T12:20', '02-01T13:01']) await jump(time);
  const started = (await server.get('/api/deliveries?workflow=w')).filter(({ outcome }) => outcome === 'started');
  assert.equal(
    started.map(({ title }) => title.slice(5, 16)),
    ['02-01T13:00', '12-01T12:00'],
  );
  assert.match((await server.get('/api/workflows/w')).triggers[0].next, '2027-02-01T14:00');
  await server.stop();
});

test.run();
