import { createHmac } from 'node:crypto';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { until, workflow } from '../support/project.ts';
import { serve, type TestServer } from '../support/server.ts';

const SECRET = 'hook-secret-0123456789';
const HOOKED = `
  inputs: { n: { type: integer }, seen: { type: object } }
  triggers:
    - webhook: { secret: "\${{ secrets.HOOK }}" }
      if: event.body.?kind.orValue("") != "noise"
      inputs:
        n: \${{ event.body.n }}
        seen: \${{ event }}
      dedupe: \${{ event.body.?id.orValue("") }}
  steps:
    - { if: inputs.n < 0, fail: Negative. }
  outputs:
    n: \${{ inputs.n }}
    seen: \${{ inputs.seen }}
`;

const hooked = (text = HOOKED, files = {}) => workflow(text, files, { HOOK: SECRET });
const JSON_TYPE = { 'content-type': 'application/json' };
const BEARER = { authorization: `Bearer ${SECRET}` };
const post = (
  server: TestServer,
  body: BodyInit,
  headers: Record<string, string> = { ...BEARER, ...JSON_TYPE },
  path = '/hooks/w',
) => server.request(path, { method: 'POST', body, headers });
const signed = (body: string) => ({
  'x-hub-signature-256': `sha256=${createHmac('sha256', SECRET).update(body).digest('hex')}`,
});

test('a bearer token or a signature of the raw bytes starts a run, and the event has no credential', async () => {
  const project = hooked();
  const server = await serve(project);
  const body = '{ "n" : 1,  "text": "é" }';
  for (const auth of [BEARER, signed(body)]) {
    const reply = await post(server, body, { ...auth, ...JSON_TYPE, cookie: 'a=b', 'x-from': 'ci' }, '/hooks/w?q=1');
    assert.equal([reply.status, Object.keys(reply.body)], [202, ['run']]);
    const { seen } = (await server.reached(reply.body.run)).outputs;
    assert.equal([seen.body.text, seen.query, seen.headers['x-from']], ['é', { q: '1' }, 'ci']);
    assert.equal(
      Object.keys(seen.headers).filter((name) => /auth|cookie|signature/.test(name)),
      [],
    );
  }
  await server.stop();
  assert.not.match(project.stored() + server.process.stderr, SECRET);
});

test('forms, wrapped forms and mislabelled JSON all give the same input', async () => {
  const server = await serve(hooked());
  const form = { 'content-type': 'application/x-www-form-urlencoded' };
  for (const body of ['n=7&x=1', `payload=${encodeURIComponent('{"n":7}')}`, '{"n":7}', '\ufeff{"n":"7"}']) {
    const reply = await post(server, body, { ...signed(body), ...form });
    assert.is((await server.reached(reply.body.run)).outputs.n, 7, body);
  }
  await server.stop();
});

test('each bad request gets its own status, starts nothing, and is recorded', async () => {
  const project = hooked();
  const server = await serve(project);
  const replies = [
    await post(server, '{"n":1}', JSON_TYPE),
    await post(server, '{"n":1}', { authorization: 'Bearer wrong' }),
    await post(server, '{"n":1}', signed('{"n": 1}')),
    await post(server, '{"n":'),
    await post(server, '{"n":"many"}'),
    await post(server, '{}'),
    await post(server, new Uint8Array([0x1f, 0x8b, 0xff])),
    await post(server, 'x'.repeat(25 * 1024 * 1024 + 1)),
    await post(server, '{}', BEARER, '/hooks/absent'),
  ];
  assert.equal(
    replies.map(({ status }) => status),
    [401, 401, 401, 400, 400, 400, 415, 413, 404],
  );
  assert.match(replies[4].body.error.message, '"n" must be a whole number');
  assert.is((await server.request('/hooks/w')).status, 405);
  assert.equal(await server.get('/api/runs'), []);
  assert.equal(
    (await project.json('deliveries')).map(({ outcome }) => outcome),
    Array(9).fill('refused'),
  );
  await server.stop();
});

test('without its secret a webhook is off, until .env gives one', async () => {
  const project = workflow(HOOKED);
  const server = await serve(project);
  await until(() => /not armed +w +webhook +the secret HOOK is not set/.test(server.process.stdout));
  for (const authorization of ['Bearer ', 'Bearer undefined'])
    assert.is((await post(server, '{"n":1}', { authorization })).status, 401);
  project.write({ '.env': `\ufeffHOOK="${SECRET}"\r\n` });
  await until(async () => (await post(server, '{"n":1}')).status === 202);
  await server.stop();
});

test('a filtered event says why, and can be replayed after the filter is mended', async () => {
  const project = hooked();
  const server = await serve(project);
  const reply = await post(server, '{"n":5,"kind":"noise"}');
  assert.equal([reply.status, reply.body.outcome, reply.body.run], [200, 'filtered', null]);
  const [delivery] = await server.get('/api/deliveries');
  assert.match(delivery.reason, '!= "noise"" is false');
  await server.stop();
  assert.match((await project.cli('run', 'w', '--delivery', String(delivery.id))).stderr, 'starts no run');
  project.write({ 'workflows/w.yml': HOOKED.replace('noise', 'static') });
  assert.is((await project.run('w', '--delivery', String(delivery.id))).outputs.n, 5);
});

test('a dedupe key suppresses a live or succeeded run, also after a restart, but never a failed one', async () => {
  const project = hooked();
  let server = await serve(project);
  const together = await Promise.all(Array.from({ length: 8 }, () => post(server, '{"n":1,"id":"a"}')));
  const [run, ...others] = new Set(together.map(({ body }) => body.run));
  assert.equal(others, []);
  const keyed = { ...BEARER, 'idempotency-key': 'k' };
  const failed = (await post(server, '{"n":-1}', keyed)).body.run;
  await server.reached(failed);
  await server.kill();
  server = await serve(project);
  assert.equal((await post(server, '{"n":1,"id":"a"}')).body.run, run);
  const again = (await post(server, '{"n":2}', keyed)).body.run;
  assert.is.not(again, failed);
  assert.is((await post(server, '{"n":2}', keyed)).body.run, again);
  for (const id of ['1234567890123456789', '1234567890123456790']) await post(server, `{"n":1,"id":${id}}`);
  assert.is((await server.get('/api/runs?workflow=w')).length, 5, 'ids past 2^53 stay apart');
  await server.stop();
});

test('--hooks has the hooks and nothing else', async () => {
  const server = await serve(hooked(), '--hooks', '127.0.0.1:0');
  const url = await until(() => /hooks only on (\S+)/.exec(server.process.stdout)?.[1]);
  const headers = { authorization: `Bearer ${server.token}` };
  for (const path of ['/api/runs', '/metrics', '/healthz', '/', '/mcp'])
    assert.is((await fetch(url + path, { headers })).status, 404);
  assert.is((await fetch(`${url}/hooks/w`, { method: 'POST', headers: BEARER, body: '{"n":1}' })).status, 202);
  await server.stop();
});

test('of 1,000 webhooks sent across ten kills, each acknowledged one ends as exactly one succeeded run', async () => {
  const project = hooked(`
    inputs: { n: { type: integer } }
    triggers:
      - webhook: { secret: "\${{ secrets.HOOK }}" }
        inputs: { n: "\${{ event.body.n }}" }
    steps:
      - { id: twice, set: { n: "\${{ inputs.n * 2 }}" } }
      - sleep: 20ms
      - file.write: { path: seen.txt, append: true, text: "<\${{ inputs.n }}>\\n" }
    outputs:
      n: \${{ steps.twice.n / 2 }}
  `);
  let server = await serve(project);
  const acknowledged = new Map<number, string>();
  let next = 0;
  let allowed = 0;
  const sender = async () => {
    for (let n = next++; n < 1000; n = next++) {
      await until(() => n < allowed, 'the next round', 400_000);
      const send = () =>
        post(server, JSON.stringify({ n }), { ...BEARER, 'idempotency-key': `k${n}` }).then(
          ({ body }) => body.run,
          () => {},
        );
      acknowledged.set(n, await until(send, `an answer to ${n}`, 400_000));
    }
  };
  const senders = Promise.all(Array.from({ length: 16 }, sender));
  for (let kill = 1; kill <= 10; kill++) {
    // More are let through than the kill waits for, so that it comes while requests are in flight.
    allowed = kill * 90 + 85;
    await until(() => acknowledged.size >= kill * 90, 'a round of webhooks', 400_000);
    await server.kill();
    server = await serve(project);
  }
  allowed = 1000;
  await senders;
  await until(
    async () => Object.values((await server.get('/api/status')).runs).every((count) => count === 0),
    'the queue to empty',
    300_000,
  );
  await server.stop();
  const runs = await project.json('runs', 'w');
  assert.is(runs.length, 1000);
  for (const { run, status, outputs } of runs) assert.equal([status, acknowledged.get(outputs.n)], ['succeeded', run]);
  assert.equal([project.lines('seen.txt').length, new Set(project.lines('seen.txt')).size], [1000, 1000]);
});

test('of several triggers, a refusal is not hidden by a filter, and no password of any is recorded', async () => {
  const project = hooked(`
    inputs: { n: { type: integer, default: null }, pin: { type: string, format: password, default: null } }
    triggers:
      - webhook: { secret: "\${{ secrets.HOOK }}" }
        if: event.body.kind == "a"
      - webhook: { secret: "\${{ secrets.HOOK }}" }
        if: event.body.kind == "b"
        inputs: { n: "\${{ string(event.body.n) }}", pin: "\${{ event.body.pin }}" }
    steps: [{ log: x }]
    outputs: { n: "\${{ inputs.n }}" }
  `);
  const server = await serve(project);
  const send = (kind: string, n: string) => post(server, JSON.stringify({ kind, n, pin: 'open-sesame-77' }));
  assert.is((await send('b', 'seven')).status, 400);
  assert.is((await send('c', '7')).body.outcome, 'filtered');
  assert.equal((await server.reached((await send('b', '7')).body.run)).outputs, { n: 7 });
  const [, filtered] = await server.get('/api/deliveries?workflow=w');
  await server.stop();
  assert.is(filtered.outcome, 'filtered');
  assert.not.match(project.stored(), 'open-sesame-77');
});

test('millions of wrong items are refused within a small heap', async () => {
  const project = hooked(`
    inputs: { all: { type: array, items: { type: string } } }
    triggers: [{ webhook: { secret: "\${{ secrets.HOOK }}" }, inputs: { all: "\${{ event.body }}" } }]
    steps: [{ log: x }]
  `);
  project.env.NODE_OPTIONS = '--max-old-space-size=400';
  const server = await serve(project);
  const { status, body } = await post(server, JSON.stringify(Array(3_000_000).fill(1)));
  assert.is(status, 400);
  assert.match(body.error.message, /^"all\[0\]" must be text.*\(many more\)$/);
  await server.stop();
});

test.run();
