import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { isAlive } from '../../engine/system/alive.ts';
import { localServer } from '../support/http.ts';
import { cluster, outsideWorld, startTemporal, TestWorker } from '../support/temporal.ts';

const temporal = await startTemporal();
const { world, env, hold, note, started, go } = outsideWorld();
const chat = await localServer((_, response) => response.end());
const make = { id: 'make', shell: 'echo here > made' };
const use = { id: 'use', shell: 'cat made' };
const outputs = { text: '${{ steps.use.stdout }}' };
const workflows = {
  safe: { steps: [{ idempotent: true, shell: `${note('safe', 'try')}; ${hold('safe')}` }] },
  own: { steps: [{ announce: {} }, { idempotent: true, shell: hold('own') }] },
  once: { steps: [{ id: 'pay', shell: `${note('once', 'pay')}; ${hold('once')}` }] },
  left: { steps: [{ id: 'first', shell: 'true' }, { shell: `test -e "$WORLD/left.started" || { ${hold('left')}; }` }] },
  tied: {
    steps: [make, { idempotent: true, shell: hold('tied') }, use],
    finally: [{ shell: note('tied', 'cleaned') }],
    outputs,
  },
  anew: { steps: [make, { idempotent: true, shell: hold('anew') }, use], outputs },
  undo: { steps: [{ fail: 'No.' }], finally: [{ id: 'undo', shell: hold('undo') }] },
  told: {
    steps: [{ id: 'plan', set: { dir: '${{ run.dir }}', release: 7 } }, { shell: hold('told') }],
    finally: [
      { id: 'tidy', shell: note('told', 'cleaned') },
      { id: 'look', 'ai.ask': { prompt: 'What is this?', images: ['shot.png'] } },
      {
        http: { url: chat.url, json: ['${{ run.?error.code.orValue("") }}', '${{ steps.?plan.release.orValue(0) }}'] },
      },
    ],
  },
};
const project = temporal.project(
  {
    ...Object.fromEntries(
      Object.entries(workflows).map(([name, one]) => [`workflows/${name}.yml`, JSON.stringify(one)]),
    ),
    'steps/announce.mjs': 'export default { portable: true, run() {} };',
    made: 'stale',
  },
  { settings: { heartbeat_timeout: '15s', rejoin_timeout: '15s' }, config: { model: { base_url: chat.url } } },
);
const { server, workers, kill } = await cluster(project, 1, env);
const names = Object.keys(workflows);
const runs = Object.fromEntries(await Promise.all(names.map(async (name) => [name, await server.start(name)])));
await Promise.all(names.map(started));
const other = await new TestWorker(project, server, env).ready();
await workers[0].kill();
for (const name of names) if (name !== 'left') go(name);

test('a run that has left nothing on the dead worker goes on with another', async () => {
  assert.equal([(await server.reached(runs.safe)).status, world.lines('safe')], ['succeeded', ['try', 'try']]);
  assert.is((await server.reached(runs.own)).status, 'succeeded');
});

test('a command that was cut short runs again only when a person resumes the run', async () => {
  const { error } = await server.reached(runs.once);
  assert.equal([error.step, error.code, world.lines('once')], ['pay', 'worker_lost', ['pay']]);
  assert.is((await project.json('resume', runs.once)).status, 'succeeded');
  assert.equal(world.lines('once'), ['pay', 'pay']);
});

test('finally sends its notice from another worker, and its steps that need the lost one fail', async () => {
  assert.is((await server.reached(runs.told)).error.code, 'worker_lost');
  assert.equal([chat.requests.map(({ body }) => body), world.has('told')], [['["worker_lost",7]'], false]);
  const steps = await server.get(`/api/runs/${runs.told}/steps`);
  for (const id of ['tidy', 'look'])
    assert.match(steps.find(({ path }) => path === `finally/${id}`).error.message, /needs the worker .* which is gone/);
});

test('a rollback that was cut short is not said to have never run, and a resume asks where to start', async () => {
  await server.reached(runs.undo);
  const steps = await server.get(`/api/runs/${runs.undo}/steps`);
  assert.not.match(JSON.stringify(steps), 'was not run');
  assert.match((await project.cli('resume', runs.undo)).stderr, 'finally has already written something');
});

test('a resume from the first step makes the files anew on another worker', async () => {
  assert.is((await server.reached(runs.anew)).error.code, 'worker_lost');
  assert.equal((await project.json('resume', runs.anew, '--from', 'make')).outputs, { text: 'here' });
});

test('when the worker is back, a resume goes on with its files, and the command that it left has been ended', async () => {
  for (const name of ['tied', 'left']) assert.is((await server.reached(runs[name])).error.code, 'worker_lost');
  assert.not(world.has('tied'));
  await workers[0].restart();
  other.project.write({ made: 'stale' });
  assert.equal((await project.json('resume', runs.tied)).outputs, { text: 'here' });
  assert.equal(world.lines('tied'), ['cleaned']);
  assert.equal(
    [(await project.json('resume', runs.left)).status, isAlive(await started('left'))],
    ['succeeded', false],
  );
});

test.after(() => Promise.all([kill(), other.kill()]).then(temporal.stop));
test.run();
