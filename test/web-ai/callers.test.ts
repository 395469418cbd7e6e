import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { call, overHttp } from '../mcp/support.ts';
import { TestProject } from '../support/project.ts';
import { serve } from '../support/server.ts';
import { CONFIG, initGit, SHOP } from './handoff.ts';

const question = 'Why does cartTotal ignore the quantity?';

async function served() {
  const project = new TestProject({
    ...SHOP,
    'tidegate.yml': JSON.stringify({ ...CONFIG, web_ai: { site: 'manual' } }),
  });
  initGit(project);
  return { project, server: await serve(project) };
}

test('a model may set files and apply, but only the person sees the evidence, and is told of the edits first', async () => {
  const { server } = await served();
  const client = await overHttp(server);
  const started = await call(client, 'reasoning-handoff', { question, apply: true, files: ['src/payroll.mjs'] });
  const { run, status } = started.data;
  assert.is(status, 'waiting');
  const told = [
    started,
    await call(client, 'tidegate_status', { run }),
    await call(client, 'tidegate_logs', { run }),
    await client.readResource({ uri: `tidegate://runs/${run}` }),
  ];
  for (const one of told) assert.not.match(JSON.stringify(one), 'salaries');
  const [{ message }] = (await server.get(`/api/runs/${run}`)).questions;
  assert.match(message, 'salaries');
  assert.match(message.split('\n')[0], 'edit the project');
  await client.close();
  await server.stop();
});

test('runs that apply take turns, and one that only advises does not wait', async () => {
  const { project, server } = await served();
  const start = (apply: boolean) => server.start('reasoning-handoff', { question, apply });
  const statusOf = async (run: string) => (await server.get(`/api/runs/${run}`)).status;
  const first = await start(true);
  const second = await start(true);
  for (const run of [first, await start(false), await start(false)]) await server.reached(run, 'waiting');
  assert.is(await statusOf(second), 'queued');
  await project.cli('reject', first);
  await server.reached(second, 'waiting');
  await server.stop();
});

test.run();
