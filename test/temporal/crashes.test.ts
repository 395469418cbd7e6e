import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { localServer } from '../support/http.ts';
import { until } from '../support/project.ts';
import { serve } from '../support/server.ts';
import { cluster, outsideWorld, startTemporal, TestWorker } from '../support/temporal.ts';

const temporal = await startTemporal();
const { world, env, hold, note, started, go } = outsideWorld();
let answer: () => void;
const slowly = await localServer((_, response) => (answer = () => response.end()));
const json = JSON.stringify;
const LOUD = "seq -f '%0999.0f' 14000";

const files = {
  'workflows/slow.yml': json({
    steps: [{ shell: `${note('slow', 'a')}; ${hold('slow')}; ${LOUD}; echo said` }, { log: 'b' }],
  }),
  'workflows/drain.yml': json({ steps: [{ http: `${slowly.url}/first` }, { shell: note('drain', 'second') }] }),
  'workflows/gate.yml': 'steps: [{ approval: Go? }]',
  'workflows/count.yml': json({ steps: [{ shell: note('count', 'ran') }] }),
};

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
  // What a command prints meanwhile waits on disk, and not in the worker's memory.
  const backlog = () =>
    readdirSync(join(all.workers[0].project.stateDir, 'workers', '1'), { recursive: true }).filter((name) =>
      /backlog./.test(name),
    );
  await until(() => backlog().length > 1);
  await temporal.cli('workflow', 'terminate', '-w', `tidegate-${gate}`);
  await all.restartServer();
  assert.is((await all.server.reached(slow)).status, 'succeeded');
  assert.equal(world.lines('slow'), ['a']);
  const { stdout } = await project.cli('logs', slow);
  assert.equal([stdout.match(/said/g)?.length, backlog()], [1, []]);
  assert.ok(
    stdout
      .match(/\d{999}/g)
      .map(Number)
      .join() === Array.from({ length: 14_000 }, (_, at) => at + 1).join(),
  );
  assert.is((await project.json('approve', gate)).status, 'succeeded');

  // A worker that is told to stop finishes its step, and another goes on from there.
  const run = await all.server.start('drain');
  await until(() => answer);
  const other = await new TestWorker(project, all.server, env).ready();
  const stopping = all.workers[0].stop();
  await until(async () => (await temporal.history(run)).text.includes('"signalName":"drain"'));
  answer();
  assert.is((await stopping).code, 0);
  assert.is((await all.server.reached(run)).status, 'succeeded');
  assert.equal([slowly.requests.length, world.lines('drain'), other.took(run)], [1, ['second'], true]);
  await Promise.all([all.kill(), other.kill()]);
});

test.after(() => void temporal.stop());
test.run();
