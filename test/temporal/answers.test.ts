import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { localServer } from '../support/http.ts';
import { until } from '../support/project.ts';
import { serve } from '../support/server.ts';
import { outsideWorld, startTemporal, TestWorker } from '../support/temporal.ts';

const temporal = await startTemporal();
const { env, hold, go, started } = outsideWorld();
const project = temporal.project({
  'workflows/two.yml': JSON.stringify({
    steps: [
      {
        parallel: [
          { id: 'a', approval: 'A?' },
          { steps: [{ shell: hold('before') }, { id: 'b', approval: 'B?' }] },
          { id: 'busy', shell: hold('busy') },
        ],
      },
    ],
  }),
});
const server = await serve(project);

/** A slow network between the worker and serve: a look for answers arrives only when the test lets it. */
const looks: { paths: string[]; arrive(): void }[] = [];
let isSlow = false;
const network = await localServer(async ({ url, method, headers, body }, response) => {
  if (isSlow && url.endsWith('/news'))
    await new Promise<void>((arrive) => looks.push({ paths: JSON.parse(body).paths, arrive }));
  const { authorization, 'x-tidegate-build': build } = headers;
  const sent = { method, body: body || undefined, headers: { authorization, 'x-tidegate-build': build } };
  const reply = await server.request(url, sent).catch(() => ({ status: 502, body: {} }));
  response.writeHead(reply.status).end(JSON.stringify(reply.body));
});
const worker = await new TestWorker(project, { url: network.url, token: server.token }, env).ready();

test('an answer that is given while a look for another is on its way still wakes the run', async () => {
  const run = await server.start('two');
  const approve = (step: string) =>
    until(async () => (await server.api('POST', `/api/runs/${run}/approve`, { step })).status < 300);
  const hasSucceeded = async (id: string) =>
    (await server.get(`/api/runs/${run}/steps`)).some(
      ({ path, status }) => path.endsWith(id) && status === 'succeeded',
    );
  await Promise.all(['before', 'busy'].map(started));
  isSlow = true;
  await approve('a');
  await until(() => looks.length > 0);
  go('before');
  await approve('b');
  const namesB = ({ paths }) => paths.some((path) => path.includes('/b!'));
  await until(() => looks.some(namesB));
  for (const look of looks.filter((one) => !namesB(one))) look.arrive();
  await until(() => hasSucceeded('/a'));
  go('busy');
  await until(() => hasSucceeded('/busy'));
  // Once the workflow has taken in the end of the last command, it has chosen to rest.
  await until(async () => {
    const [events] = (await temporal.history(run)).executions;
    const count = (type: string) => events.filter(({ eventType }) => eventType.endsWith(type)).length;
    const pending = count('ACTIVITY_TASK_SCHEDULED') - count('ACTIVITY_TASK_COMPLETED');
    return pending === 1 + looks.filter(namesB).length && events.at(-1).eventType.endsWith('WORKFLOW_TASK_COMPLETED');
  });
  isSlow = false;
  for (const look of looks) look.arrive();
  assert.is((await server.reached(run)).status, 'succeeded');
});

test.after(() => Promise.all([server.kill(), worker.kill()]).then(temporal.stop));
test.run();
