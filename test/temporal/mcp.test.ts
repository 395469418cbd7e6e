import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { isAlive } from '../../engine/system/alive.ts';
import { call, newClient, overHttp } from '../mcp/support.ts';
import { until } from '../support/project.ts';
import { cluster, outsideWorld, startTemporal } from '../support/temporal.ts';

const temporal = await startTemporal();
const { world, env, hold, note, started, go } = outsideWorld();
const tool = (workflow: object) => JSON.stringify({ triggers: [{ mcp: {} }], ...workflow });
const project = temporal.project(
  {
    'workflows/talk.yml': tool({
      inputs: { n: { type: 'integer' } },
      steps: [{ id: 'say', shell: `echo working; ${hold('talk')}` }],
      outputs: { twice: '${{ 2 * inputs.n }}' },
    }),
    'workflows/long.yml': tool({ steps: [{ shell: hold('long') }], finally: [{ shell: note('long', 'cleaned') }] }),
    'workflows/gate.yml': tool({
      steps: [{ id: 'ask', approval: { message: 'Ship it?', fields: { count: { type: 'integer' } } } }],
      outputs: { count: '${{ steps.ask.fields.count }}' },
    }),
  },
  { config: { mcp: { wait: '2m' } } },
);
const { server, workers, kill } = await cluster(project, 1, env);
const client = await overHttp(server);

test('a tool call runs on a worker, reports its progress while it runs, and gives its outputs', async () => {
  const heard: string[] = [];
  const calling = call(client, 'talk', { n: 21 }, { onprogress: ({ message }) => heard.push(message) });
  await until(() => heard.includes('say: working'));
  go('talk');
  const { data } = await calling;
  assert.equal([data.outputs, workers[0].took(data.run)], [{ twice: 42 }, true]);
  assert.equal(heard.slice(0, 3), ['say running', 'say: working', 'say succeeded']);
  assert.is((await call(client, 'tidegate_logs', { run: data.run })).data.lines[0].text, 'working\n');
});

test("a cancel of the request ends the worker's command, and finally runs", async () => {
  const cancel = new AbortController();
  call(client, 'long', {}, { signal: cancel.signal }).catch(() => {});
  const pid = await started('long');
  cancel.abort();
  const [{ run }] = await server.get('/api/runs?workflow=long');
  assert.equal(
    [(await server.reached(run)).status, isAlive(pid), world.lines('long')],
    ['cancelled', false, ['cleaned']],
  );
});

test("an approval goes to the client's dialog, or else waits for the command line", async () => {
  const asked = newClient({ elicitation: {} });
  asked.setRequestHandler(ElicitRequestSchema, () => ({ action: 'accept', content: { approve: true, count: 2 } }));
  assert.equal((await call(await overHttp(server, asked), 'gate')).data.outputs, { count: 2 });
  const { run, status } = (await call(client, 'gate')).data;
  assert.is(status, 'waiting');
  await project.cli('approve', run, 'count=3');
  assert.equal((await call(client, 'tidegate_status', { run, wait_seconds: 40 })).data.outputs, { count: 3 });
});

test.after(() => kill().then(temporal.stop));
test.run();
