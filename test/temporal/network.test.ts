import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { localServer } from '../support/http.ts';
import { until } from '../support/project.ts';
import { serve } from '../support/server.ts';
import { outsideWorld, startTemporal, TestWorker } from '../support/temporal.ts';

const temporal = await startTemporal();
const { world, env, hold, note, go, started } = outsideWorld();
const project = temporal.project(
  {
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
    'workflows/pay.yml': JSON.stringify({ steps: [{ shell: `${note('pay', 'paid')}; ${hold('pay')}` }] }),
    'workflows/big.yml': `
      steps:
        - { id: all, each: [a, b, c, d], shell: { script: 'echo $C >> "$WORLD/big"; head -c 3000000 /dev/zero | tr -c x $C', env: { C: "\${{ item }}" } } }
        - approval: Go?
      outputs: { ends: "\${{ steps.all.map(one, one.stdout.slice(2999999)) }}" }`,
    'workflows/gap.yml': JSON.stringify({
      steps: [{ id: 'long', shell: `${note('gap', 'ran')}; ${hold('gap')}; echo built` }],
      outputs: { said: '${{ steps.long.stdout }}' },
    }),
    'workflows/far.yml': `
      steps:
        - { id: all, each: [a, b, c, d, e, f], fill: { letter: "\${{ item }}" } }
        - approval: Go?
      outputs: { ends: "\${{ steps.all.map(one, one.text.slice(2999999)) }}" }`,
    'steps/fill.mjs': `
      import { appendFileSync } from 'node:fs';
      export default { portable: true, run({ letter }) {
        appendFileSync(process.env.WORLD + '/far', letter);
        return { text: letter.repeat(3000000) };
      } };`,
    'workflows/say.yml': 'steps: [{ log: hello }]',
  },
  { settings: { heartbeat_timeout: '20s' } },
);
const server = await serve(project);

/** A slow network between the worker and serve: a look for answers arrives only when the test lets it. */
const looks: { paths: string[]; arrive(): void }[] = [];
let isSlow = false;
/** The next request that matches, by its path and body, or else its reply, arrives only when the test lets it. */
let late: { pattern: RegExp; isReply: boolean; caught(arrive: () => void): void } | undefined;
const delayed = (pattern: RegExp, isReply = false) =>
  new Promise<() => void>((caught) => (late = { pattern, isReply, caught }));
let replies = 0;
let longest = 0;
const network = await localServer(async ({ url, method, headers, body }, response) => {
  if (isSlow && url.endsWith('/news'))
    await new Promise<void>((arrive) => looks.push({ paths: JSON.parse(body).paths, arrive }));
  const { caught, isReply } = (late?.pattern.test(`${url} ${body}`) && late) || {};
  if (caught) late = undefined;
  if (caught && !isReply) await new Promise<void>(caught);
  const { authorization, 'x-tidegate-build': build } = headers;
  const sent = { method, body: body || undefined, headers: { authorization, 'x-tidegate-build': build } };
  const reply = await server.request(url, sent).catch(() => ({ status: 502, body: {} }));
  if (caught && isReply) await new Promise<void>(caught);
  response.writeHead(reply.status).end(JSON.stringify(reply.body));
  longest = Math.max(longest, body.length, JSON.stringify(reply.body).length);
  if (caught) replies++;
});
const worker = await new TestWorker(project, { url: network.url, token: server.token }, env).ready();

// It comes first, since a run that has ended may still make a claim.
test("a claim that arrives after a newer one does not take the run from that one's command", async () => {
  const claim = delayed(/claim/);
  const run = await server.start('pay');
  const arrive = await claim;
  await temporal.cli('workflow', 'terminate', '-w', `tidegate-${run}`);
  await started('pay');
  const before = replies;
  arrive();
  await until(() => replies > before);
  go('pay');
  assert.equal([(await server.reached(run)).error, world.lines('pay')], [null, ['paid']]);
});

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

test("a worker sends heartbeats while a step's result waits for serve", async () => {
  const result = delayed(/deposit .*results.*log#1/);
  const run = await server.start('say');
  const arrive = await result;
  await until(async () => {
    const described = JSON.parse(await temporal.cli('workflow', 'describe', '-w', `tidegate-${run}`, '-o', 'json'));
    return described.pendingActivities?.some((one) => one.activityType.name === 'step' && one.lastHeartbeatTime);
  });
  arrive();
  assert.is((await server.reached(run)).status, 'succeeded');
});

test('a replay gets a large journal in pages, so that no request has to hold all of it', async () => {
  const { run } = await server.run('big');
  const { outputs } = (await server.api('POST', `/api/runs/${run}/approve?wait`, {})).body;
  assert.equal([outputs.ends.join(''), world.lines('big').join('')], ['abcd', 'abcd']);
  assert.ok(longest < 8_000_000, `A body had ${longest} characters.`);
});

test('a step that ends after the next lap has read the journal runs once, and gives its output', async () => {
  const run = await server.start('gap');
  await started('gap');
  const journal = delayed(new RegExp(`claim .*${run}.*"fence"`), true);
  await temporal.cli('workflow', 'terminate', '-w', `tidegate-${run}`);
  const arrive = await journal;
  go('gap');
  await until(async () => (await server.get(`/api/runs/${run}/steps`))[0].status === 'succeeded');
  arrive();
  assert.equal([(await server.reached(run)).outputs, world.lines('gap')], [{ said: 'built' }, ['ran']]);
});

// It comes last, since it ends the worker.
test('when a worker dies between two pages of a journal, another replays all of it', async () => {
  const { run } = await server.run('far');
  const page = delayed(/page .*"all\/3"/);
  await server.api('POST', `/api/runs/${run}/approve`, {});
  await page;
  await worker.kill();
  const other = await new TestWorker(project, server, env).ready();
  const { outputs } = await server.reached(run);
  assert.equal([outputs.ends.join(''), world.read('far'), other.took(run)], ['abcdef', 'abcdef', true]);
  await other.kill();
});

test.after(() => Promise.all([server.kill(), worker.kill()]).then(temporal.stop));
test.run();
