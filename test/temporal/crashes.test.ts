import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { TestProject, until } from '../support/project.ts';
import { serve } from '../support/server.ts';
import { cluster, startTemporal, TestWorker } from '../support/temporal.ts';

const temporal = await startTemporal();
/** Stands for the outside world, which every worker reaches. */
const world = new TestProject();
const env = { WORLD: world.dir };
const hold = (name: string) => `touch "$WORLD/${name}.started"; until [ -e "$WORLD/${name}.go" ]; do sleep 0.1; done`;
const note = (name: string, text: string) => `echo ${text} >> "$WORLD/${name}"`;
const started = (name: string) => until(() => world.has(`${name}.started`), `${name} to start`, 120_000);
const go = (name: string) => world.write({ [`${name}.go`]: '' });
const json = JSON.stringify;

const files = {
  'workflows/once.yml': json({
    steps: [{ shell: note('once', 'first') }, { id: 'pay', shell: `${note('once', 'pay')}; ${hold('once')}` }],
  }),
  'workflows/safe.yml': json({ steps: [{ idempotent: true, shell: `${note('safe', 'try')}; ${hold('safe')}` }] }),
  'workflows/tied.yml': json({
    steps: [
      { 'file.write': { path: '${{ run.dir }}/made', text: 'here' } },
      { idempotent: true, shell: hold('tied') },
      { id: 'back', 'file.read': { path: '${{ run.dir }}/made' } },
    ],
    finally: [{ shell: note('tied', 'cleaned') }],
    outputs: { text: '${{ steps.back.text }}' },
  }),
  'workflows/slow.yml': json({ steps: [{ shell: `${note('slow', 'a')}; ${hold('slow')}; echo said` }, { log: 'b' }] }),
  'workflows/drain.yml': json({ steps: [{ shell: hold('drain') }, { shell: note('drain', 'second') }] }),
  'workflows/gate.yml': 'steps: [{ approval: Go? }]',
  'workflows/count.yml': json({ steps: [{ shell: note('count', 'ran') }] }),
};
const settings = { heartbeat_timeout: '15s', rejoin_timeout: '15s' };

test('runs that serve admitted just before it died each run once, also across a second death', async () => {
  const project = temporal.project(files);
  const first = await serve(project);
  const runs = await Promise.all(Array.from({ length: 8 }, () => first.start('count')));
  await first.kill();
  const all = await cluster(project, 1, env);
  for (const run of runs) assert.is((await all.server.reached(run)).status, 'succeeded');
  assert.is(world.lines('count').length, runs.length);

  const [slow, gate] = [await all.server.start('slow'), await all.server.start('gate')];
  await started('slow');
  await all.server.reached(gate, 'waiting');
  await all.server.kill();
  go('slow');
  await until(() => all.workers[0].process.stderr.includes('waiting for serve'));
  await temporal.cli('workflow', 'terminate', '-w', `tidegate-${gate}`);
  await all.restartServer();
  assert.is((await all.server.reached(slow)).status, 'succeeded');
  assert.equal(world.lines('slow'), ['a']);
  assert.is((await project.cli('logs', slow)).stdout.match(/said/g)?.length, 1);
  assert.is((await project.json('approve', gate)).status, 'succeeded');

  // A worker that is told to stop finishes its step, and another goes on from there.
  const run = await all.server.start('drain');
  await started('drain');
  const other = await new TestWorker(project, all.server, env).ready();
  const stopping = all.workers[0].stop();
  await until(async () => (await temporal.history(run)).text.includes('"signalName":"drain"'));
  go('drain');
  assert.is((await stopping).code, 0);
  assert.is((await all.server.reached(run)).status, 'succeeded');
  assert.equal([world.lines('drain'), other.took(run)], [['second'], true]);
  await Promise.all([all.kill(), other.kill()]);
});

test('after a worker is killed, a once step waits for a person, a safe one reruns, and a tied run stays put', async () => {
  const project = temporal.project(files, { settings });
  const { server, workers, kill } = await cluster(project, 1, env);
  const [once, safe, tied] = await Promise.all(['once', 'safe', 'tied'].map((name) => server.start(name)));
  await Promise.all(['once', 'safe', 'tied'].map(started));
  const other = await new TestWorker(project, server, env).ready();
  await workers[0].kill();
  for (const name of ['once', 'safe', 'tied']) go(name);

  const { error } = await server.reached(once);
  assert.equal([error.step, error.code, world.lines('once')], ['pay', 'interrupted', ['first', 'pay']]);
  assert.is((await project.json('resume', once)).status, 'succeeded');
  assert.equal(world.lines('once'), ['first', 'pay', 'pay']);
  assert.equal([(await server.reached(safe)).status, world.lines('safe')], ['succeeded', ['try', 'try']]);

  assert.is((await server.reached(tied)).error.code, 'worker_lost');
  assert.equal([other.took(tied), world.has('tied')], [false, false]);
  await workers[0].restart();
  assert.equal((await project.json('resume', tied)).outputs, { text: 'here' });
  assert.equal(world.lines('tied'), ['cleaned']);
  await Promise.all([kill(), other.kill()]);
});

test.after(() => void temporal.stop());
test.run();
