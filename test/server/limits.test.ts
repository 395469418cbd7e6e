import { request } from 'node:http';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { github, SECRET, setUp } from '../forge/forges.ts';
import { call, overHttp } from '../mcp/support.ts';
import { withClock } from '../support/clock.ts';
import { until, workflow } from '../support/project.ts';
import { serve, type TestServer, TOKEN } from '../support/server.ts';

const LIMIT = 25 * 1024 * 1024;
const HOOK = '{ webhook: { secret: "${{ secrets.HOOK }}" } }';
const SMALL_HEAP = { HOOK: TOKEN, NODE_OPTIONS: '--max-old-space-size=256' };

/** Posts a body in chunks, so that its length is not known in advance. With `length`, that is only announced. */
function post(server: TestServer, path: string, { body = '', length = 0 }) {
  const headers = { authorization: `Bearer ${TOKEN}`, ...(length > 0 && { 'content-length': length }) };
  return new Promise<{ status?: number; text: string }>((resolve, reject) => {
    const sent = request(server.url + path, { method: 'POST', headers, agent: false }, async (response) => {
      resolve({ status: response.statusCode, text: (await response.toArray()).join('') });
      sent.destroy();
    });
    sent.on('error', reject).write(body);
    if (length === 0) sent.end();
  });
}

test('a body of 25 MB is taken, and one byte more is refused on every route, announced or not', async () => {
  const server = await serve(workflow(`triggers: [${HOOK}]\nsteps: [{ log: x }]`, {}, SMALL_HEAP));
  const full = `{"text":"${'x'.repeat(LIMIT - 11)}"}`;
  for (const path of ['/hooks/w', '/hooks/github', '/api/workflows/w/runs', '/mcp']) {
    for (const sending of [{ length: LIMIT + 1 }, { body: `${full} ` }]) {
      const { status, text } = await post(server, path, sending);
      assert.equal([status, /limit of 25 MB/.test(text)], [413, true], path);
    }
  }
  assert.equal(await server.get('/api/runs'), []);
  const { run } = JSON.parse((await post(server, '/hooks/w', { body: full })).text);
  assert.is((await server.reached(run)).status, 'succeeded');
  await server.stop();
});

/** `w` must allow one run at a time, and have one that waits. */
async function fillQueue(server: TestServer) {
  const fill = async () => {
    for (let n = 0; n < 200; n++) assert.ok(await server.start('w'));
  };
  await Promise.all(Array.from({ length: 50 }, fill));
}

test('a full queue turns requests away by name, keeps a schedule waiting, and loses nothing in a kill', async () => {
  const project = workflow(`
    concurrency: {}
    triggers: [${HOOK}, { mcp: {} }, { cron: "0 * * * *", timezone: UTC }]
    steps: [{ approval: Hold }]
  `);
  const setClock = withClock(project, '2027-02-01T12:00:01Z');
  Object.assign(project.env, SMALL_HEAP, { NODE_OPTIONS: `${project.env.NODE_OPTIONS} ${SMALL_HEAP.NODE_OPTIONS}` });
  let server = await serve(project);
  await server.run('w');
  await fillQueue(server);
  await server.kill();
  server = await serve(project);
  setClock('2027-02-01T13:00:01Z');
  for (const path of ['/api/workflows/w/runs', '/hooks/w']) {
    const { status, headers, body } = await server.api('POST', path);
    assert.equal([status, headers.has('retry-after'), /10000/.test(body.error.message)], [429, true, true], path);
  }
  const client = await overHttp(server);
  assert.match((await call(client, 'w')).text, 'limit of 10000');
  await client.close();
  assert.match((await project.cli('run', 'w')).stderr, 'limit of 10000');
  assert.equal((await server.get('/api/status')).runs, { queued: 10_000, running: 0, waiting: 1 });

  const [{ run }] = await server.get('/api/runs?limit=1');
  await server.api('POST', `/api/runs/${run}/cancel`);
  const deliveries = async () =>
    (await server.get('/api/deliveries')).map(({ trigger, outcome }) => `${trigger} ${outcome}`);
  await until(async () => (await deliveries()).length > 1);
  assert.equal(await deliveries(), ['cron started', 'webhook refused']);
  await server.stop();
});

test("a forge's event that a full queue turns away is recorded for each of its workflows", async () => {
  const forge = await github();
  const { name, project } = await setUp(forge);
  const held = 'concurrency: {}\ntriggers: [{ forge: [issue.opened] }]\nsteps: [{ approval: Hold }]';
  project.write({ 'workflows/v.yml': held, 'workflows/w.yml': held });
  const server = await serve(project);
  await Promise.all([server.run('v'), server.run('w')]);
  await fillQueue(server);
  await forge.hook(name, `${server.url}/hooks/github`, SECRET);
  await forge.issue(name, {}, 'dev');
  await forge.world.delivered;
  const refused = (await server.get('/api/deliveries')).filter(({ outcome }) => outcome === 'refused');
  assert.equal(refused.map(({ workflow }) => workflow).sort(), ['v', 'w']);
  await Promise.all([server.stop(), forge.stop()]);
});

test.run();
