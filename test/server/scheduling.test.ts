import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { withClock } from '../support/clock.ts';
import { localServer } from '../support/http.ts';
import { until, workflow } from '../support/project.ts';
import { serve, type TestServer } from '../support/server.ts';

const held = (head = '') => `
  ${head}
  inputs: { n: { default: 0 } }
  steps:
    - shell:
        script: echo "$N" >> log; until [ -e "go$N" ] || [ -e go ]; do sleep 0.02; done; test ! -e "fail$N"
        env: { N: "\${{ inputs.n }}" }
  finally: [{ shell: echo x >> cleaned }]
`;

const statuses = (server: TestServer, runs: string[]) =>
  Promise.all(runs.map(async (run) => (await server.get(`/api/runs/${run}`)).status));
const reach = (server: TestServer, runs: string[], wanted: string) =>
  until(async () => (await statuses(server, runs)).join(' ') === wanted, wanted);

async function startSeveral(server: TestServer, count: number, name = 'w', from = 0) {
  const runs: string[] = [];
  for (let n = from; n < from + count; n++) runs.push(await server.start(name, { n }));
  return runs;
}

for (const [bound, head, files] of [
  ['max_runs', '', { 'tidegate.yml': 'server: { max_runs: 2 }' }],
  ['a concurrency limit', 'concurrency: { limit: 2 }', {}],
] as const) {
  test(`under ${bound}, cancels and a resume neither leak nor double a slot`, async () => {
    const project = workflow(held(head), files);
    const server = await serve(project);
    const runs = await startSeveral(server, 5);
    await reach(server, runs, 'running running queued queued queued');
    await server.api('POST', `/api/runs/${runs[2]}/cancel`);
    await server.api('POST', `/api/runs/${runs[0]}/cancel`);
    await reach(server, runs, 'cancelled running cancelled running queued');
    project.write({ fail1: '', go1: '' });
    await reach(server, runs, 'cancelled failed cancelled running running');
    await server.api('POST', `/api/runs/${runs[2]}/resume`);
    await reach(server, runs, 'cancelled failed queued running running');
    project.write({ go: '' });
    await reach(server, runs, 'cancelled failed succeeded succeeded succeeded');
    await server.stop();
  });
}

test('workflows take turns for free slots', async () => {
  const project = workflow(held(), { 'workflows/x.yml': held(), 'tidegate.yml': 'server: { max_runs: 1 }' });
  const server = await serve(project);
  const runs = [...(await startSeveral(server, 6)), ...(await startSeveral(server, 2, 'x', 10))];
  project.write({ go: '' });
  for (const run of runs) await server.reached(run);
  assert.ok(project.lines('log').indexOf('11') <= 4, project.read('log'));
  await server.stop();
});

test('replace cancels the holder and waits for its finally, and skip turns the newcomer away', async () => {
  const project = workflow(held('concurrency: { overlap: replace }'), {
    'workflows/x.yml': held('concurrency: { overlap: skip }'),
  });
  const server = await serve(project);
  const old = await server.start('w', { n: 1 });
  await until(() => project.has('log'));
  const newer = await server.start('w', { n: 2 });
  await until(() => project.lines('log').length === 2);
  assert.equal([(await server.reached(old)).error.code, project.lines('cleaned')], ['replaced', ['x']]);
  await server.start('x');
  assert.is((await server.run('x')).error.code, 'skipped');
  project.write({ go: '' });
  assert.is((await server.reached(newer)).status, 'succeeded');
  await server.stop();
});

test('retention gives the disk space back, and keeps live runs and live dedupe keys', async () => {
  const project = workflow(
    `
    inputs: { ok: { default: true } }
    steps:
      - { each: "\${{ range(50) }}", set: { text: "\${{ range(1000).join() }}" } }
      - set: { large: "\${{ range(100000) }}" }
      - file.write: { path: "\${{ run.dir }}/scratch", text: x }
      - { if: "!inputs.ok", fail: No. }
  `,
    {
      'workflows/live.yml': 'steps: [{ approval: Hold }]',
      'tidegate.yml': 'retention: { max_age: 1d }\nworkflows: { screenshot-cleanup: { enabled: false } }',
    },
  );
  const setClock = withClock(project, '2027-02-01T10:00:00Z');
  let server = await serve(project);
  const keyed = async (key: string, ok: boolean) =>
    (await server.api('POST', '/api/workflows/w/runs?wait=20s', { inputs: { ok } }, { 'idempotency-key': key })).body;
  const live = await server.run('live');
  const [good, bad] = [await keyed('good', true), await keyed('bad', false)];
  for (let n = 0; n < 15; n++) await server.run('w');
  await server.stop();
  const size = () => statSync(join(project.stateDir, 'tidegate.db')).size;
  assert.ok(size() > 4e6);
  setClock('2027-02-03T10:00:00Z');
  server = await serve(project);
  await until(() => server.log.some(({ message }) => message === 'pruned'));
  assert.equal([size() < 5e5, readdirSync(join(project.stateDir, 'runs'))], [true, []]);
  assert.equal(
    (await server.get('/api/runs')).map(({ run }) => run),
    [live.run],
  );
  assert.is((await keyed('good', true)).run, good.run);
  assert.is.not((await keyed('bad', false)).run, bad.run);
  assert.is((await server.api('POST', `/api/runs/${live.run}/approve?wait`)).body.status, 'succeeded');
  await server.stop();
});

test('notify posts the link of a run that fails or waits, tries again, and quotes no outside text', async () => {
  const chat = await localServer((_request, response) =>
    response.writeHead(chat.requests.length === 1 ? 500 : 200).end(),
  );
  const project = workflow(
    'steps: [{ approval: Go? }, { id: boom, fail: "@channel <!here>" }]',
    { 'workflows/fine.yml': 'steps: [{ sleep: 1500ms }]', 'tidegate.yml': 'notify: { url: "${{ secrets.CHAT }}" }' },
    { CHAT: `${chat.url}/secret-path-123` },
  );
  const server = await serve(project);
  await server.run('fine');
  const { run } = await server.run('w');
  await until(() => chat.requests.length === 2);
  await server.stop();
  await project.cli('approve', run);
  const link = `${server.url}/runs/${run}`;
  assert.equal(
    chat.requests.slice(1).map(({ body }) => JSON.parse(body).text),
    [`w is waiting for a person: ${link}`, `w failed at boom: ${link}`],
  );
  assert.not.match(project.stored() + server.process.stderr, 'secret-path-123');
});

test.run();
