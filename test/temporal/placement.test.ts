import { rmSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { until } from '../support/project.ts';
import { cluster, outsideWorld, startTemporal } from '../support/temporal.ts';

const HOOK = 'https://chat.example/a-private-hook';
const temporal = await startTemporal();
const { world, env, hold, started, go } = outsideWorld();
const json = JSON.stringify;
const files = {
  'workflows/draft.yml': json({
    steps: [{ 'file.write': { path: 'draft', text: 'new' } }, { approval: 'Go?' }, { 'file.read': { path: 'draft' } }],
  }),
  'workflows/turn.yml': json({
    steps: [
      { 'file.write': { path: '${{ run.dir }}/made', text: 'here' } },
      { approval: 'Go?' },
      { shell: 'echo in >> "$WORLD/turns"; sleep 3; echo out >> "$WORLD/turns"' },
    ],
  }),
  'workflows/build.yml': json({
    steps: [{ id: 'build', exec: ['pwd'] }, { approval: 'Go?' }, { id: 'ship', shell: 'pwd' }],
    outputs: { same: '${{ steps.build.stdout == steps.ship.stdout }}' },
  }),
  'workflows/long.yml': json({ steps: [{ shell: 'true' }, { approval: 'Go?' }, { shell: hold('long') }] }),
  'workflows/tell.yml': json({ steps: [{ http: { url: '${{ secrets.CHAT_HOOK }}' } }] }),
  'workflows/peek.yml': json({
    steps: [{ id: 'peek', shell: 'echo "[$CHAT_HOOK]"; cat hook' }],
    outputs: { seen: '${{ steps.peek.stdout }}' },
  }),
  draft: 'stale',
  hook: HOOK,
};
const project = temporal.project(files, { settings: { rejoin_timeout: '15s' } });
const { server, workers, kill } = await cluster(project, 2, { ...env, CHAT_HOOK: HOOK }, '--max-runs', '1');
for (const worker of workers) rmSync(worker.project.path('workflows'), { recursive: true });
const approve = async (run: string) => (await server.api('POST', `/api/runs/${run}/approve?wait`, {})).body;

test("a worker without the workflow files hides and masks another workflow's secret", async () => {
  assert.equal((await server.run('peek')).outputs.seen.split('\n'), ['[]', '[masked:CHAT_HOOK]']);
});

test('after a wait, a run comes back to the worker that ran its commands', async () => {
  for (let round = 0; round < 4; round++)
    assert.equal((await approve((await server.run('build')).run)).outputs, { same: true });
});

test("when its worker stops, a run that wrote a file or ran a command does not go on with another's files", async () => {
  await workers[1].stop();
  const runs = [await server.run('draft'), await server.run('build')];
  await Promise.all([workers[0].stop(), workers[1].restart()]);
  for (const { error } of await Promise.all(runs.map(({ run }) => approve(run)))) assert.is(error?.code, 'worker_lost');
});

test('tied runs that come back together keep to --max-runs', async () => {
  const waiting = await Promise.all([server.run('turn'), server.run('turn')]);
  await Promise.all(waiting.map(({ run }) => approve(run)));
  assert.equal(world.lines('turns'), ['in', 'out', 'in', 'out']);
});

test('a new run does not wait on a worker that tied runs have filled, while another is free', async () => {
  await server.api('POST', `/api/runs/${(await server.run('long')).run}/approve`, {});
  await started('long');
  const run = await server.start('peek');
  await until(() =>
    temporal.cli('workflow', 'describe', '-w', `tidegate-${run}`, '-o', 'json').then(
      (text) => text.includes('_STATE_STARTED'),
      () => false,
    ),
  );
  await workers[0].restart();
  assert.is((await server.reached(run)).status, 'succeeded');
  go('long');
});

test.after(() => kill().then(temporal.stop));
test.run();
