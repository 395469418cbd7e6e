import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { isAlive } from '../../engine/system/alive.ts';
import { until } from '../support/project.ts';
import { cluster, outsideWorld, startTemporal } from '../support/temporal.ts';

const temporal = await startTemporal({
  'limit.historyCount.suggestContinueAsNew': 60,
  'limit.historyCount.error': 300,
});
const { world, env, hold, note, started, go } = outsideWorld();

/** A long command beside a loop that needs several histories, and then does `last`. */
const beside = (name: string, last: object) =>
  JSON.stringify({
    steps: [
      {
        id: 'both',
        parallel: [
          { id: 'long', shell: `${note(name, 'began')}; ${hold(name)}; ${note(name, 'ended')}; echo built` },
          { steps: [{ each: '${{ range(25) }}', set: { n: '${{ item }}' } }, last] },
        ],
      },
    ],
    finally: [{ shell: note(name, 'finally') }],
    outputs: { said: '${{ steps.both.long.stdout }}' },
  });
const project = temporal.project({
  'workflows/on.yml': beside('on', { shell: 'touch "$WORLD/on.go"' }),
  'workflows/cut.yml': beside('cut', { shell: 'touch "$WORLD/cut.looped"' }),
  'workflows/bad.yml': beside('bad', { id: 'bad', shell: 'exit 1' }),
  'workflows/kept.yml': JSON.stringify({
    steps: [{ id: 'long', shell: `${note('kept', 'began')}; ${hold('kept')}; echo built` }],
    outputs: { said: '${{ steps.long.stdout }}' },
  }),
});
const { server, kill } = await cluster(project, 2, env);

test('a loop goes on through new histories beside a long step, which runs once and gives its output', async () => {
  const { run, outputs } = await server.reached(await server.start('on'));
  assert.equal([outputs, world.lines('on')], [{ said: 'built' }, ['began', 'ended', 'finally']]);
  assert.ok((await temporal.history(run)).executions.length > 2);
});

test('a cancel reaches a step that an earlier history started', async () => {
  const run = await server.start('cut');
  await until(() => world.has('cut.looped'));
  assert.is((await project.json('cancel', run)).status, 'cancelled');
  await server.reached(run);
  assert.equal([isAlive(await started('cut')), world.lines('cut')], [false, ['began', 'finally']]);
});

test('after its sibling has failed, such a step still finishes before finally starts', async () => {
  const run = await server.start('bad');
  await until(async () => (await server.get(`/api/runs/${run}/steps`)).some(({ status }) => status === 'failed'));
  go('bad');
  assert.match((await server.reached(run)).error.step, /bad$/);
  assert.equal(world.lines('bad'), ['began', 'ended', 'finally']);
});

test('a command goes on when Temporal has dropped its workflow, and a new one joins it', async () => {
  const run = await server.start('kept');
  await started('kept');
  // Either worker may be asked first.
  for (let round = 0; round < 3; round++) {
    const current = async () => (await temporal.history(run)).executions.at(-1);
    const [{ eventTime }] = await current();
    await temporal.cli('workflow', 'terminate', '-w', `tidegate-${run}`);
    await until(async () => {
      const events = await current();
      return events[0].eventTime !== eventTime && JSON.stringify(events).includes('"name":"step"');
    });
  }
  go('kept');
  assert.equal([(await server.reached(run)).outputs, world.lines('kept')], [{ said: 'built' }, ['began']]);
});

test.after(() => kill().then(temporal.stop));
test.run();
