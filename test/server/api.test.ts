import { readFileSync, statSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { ROOT, until, workflow } from '../support/project.ts';
import { serve, TestServer } from '../support/server.ts';

const API = JSON.parse(readFileSync(join(ROOT, 'schemas/openapi.json'), 'utf8'));
const GATED = `
  inputs: { n: { type: integer, default: 1 } }
  steps:
    - { id: say, shell: echo hello }
    - { id: gate, approval: { message: Go?, fields: { k: { type: integer } } } }
  outputs:
    sum: \${{ inputs.n + steps.gate.fields.k }}
`;

function statusWith(server: TestServer, path: string, headers: Record<string, string>) {
  return new Promise((resolve) =>
    get(server.url + path, { headers }, (response) => resolve(response.resume().statusCode)),
  );
}

async function events(server: TestServer, path: string) {
  const response = await fetch(server.url + path, { headers: { authorization: `Bearer ${server.token}` } });
  let text = '';
  const ended = (async () => {
    for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) text += chunk;
  })();
  const seen = () =>
    [...text.matchAll(/^event: (.*)\ndata: (.*)\n\n/gm)].map(([, event, data]) => ({ event, ...JSON.parse(data) }));
  return { seen, ended };
}

test('every route behind the token wants it, and checks Host and Origin', async () => {
  const server = await serve(workflow(GATED));
  for (const [path, methods] of Object.entries(API.paths)) {
    for (const [method, { security }] of Object.entries(methods)) {
      const { status } = await server.request(path.replace(/\{\w+\}/, 'x'), {
        method,
        headers: { authorization: 'Bearer wrong' },
      });
      assert.is(status === 401, security === undefined, `${method} ${path}`);
    }
  }
  const authorization = `Bearer ${server.token}`;
  const tried = [
    {},
    { origin: server.url },
    { host: 'rebound.example' },
    { origin: 'http://other.example' },
    { origin: 'http://127.0.0.1:1' },
    { origin: 'null' },
  ];
  assert.equal(
    await Promise.all(tried.map((headers) => statusWith(server, '/api/runs', { authorization, ...headers }))),
    [200, 200, 403, 403, 403, 403],
  );
  await server.stop();
});

test('without TIDEGATE_TOKEN, one is made once and kept private', async () => {
  const project = workflow(GATED);
  project.env.TIDEGATE_TOKEN = undefined;
  await (await serve(project)).stop();
  const file = join(project.stateDir, 'token');
  const token = readFileSync(file, 'utf8').trim();
  const { process, url } = await serve(project);
  assert.is((await new TestServer(process, url, token).api('GET', '/api/runs')).status, 200);
  assert.equal([statSync(file).mode & 0o777, statSync(project.stateDir).mode & 0o777], [0o600, 0o700]);
  assert.match((await project.cli('serve', '--port', new URL(url).port)).stderr, 'Another program is using that port');
  await process.kill('SIGTERM');
});

test('the answers fit the OpenAPI file', async () => {
  const server = await serve(workflow(GATED, { 'workflows/broken.yml': 'steps: [{ shel: x }]' }));
  const ajv = new Ajv({ strict: false, validateFormats: false });
  let id = '';
  const call = async (method: string, route: string, status: number, query = '', body?: unknown) => {
    const reply = await server.api(method, route.replace('{id}', id).replace('{name}', 'w') + query, body);
    const { responses } = API.paths[route][method.toLowerCase()];
    const { schema } = (responses[status] ?? responses.default).content['application/json'];
    assert.is(reply.status, status, `${route}: ${JSON.stringify(reply.body)}`);
    assert.ok(ajv.validate({ ...schema, components: API.components }, reply.body), `${route}: ${ajv.errorsText()}`);
    return reply.body;
  };
  await call('POST', '/api/workflows/{name}/runs', 400, '', { inputs: { m: 1 } });
  await call('POST', '/api/workflows/{name}/runs', 400, '', { n: 1 });
  await call('POST', '/api/workflows/{name}/runs', 202);
  id = (await call('POST', '/api/workflows/{name}/runs', 200, '?wait', { inputs: { n: 2 } })).run;
  assert.is((await call('GET', '/api/runs/{id}', 200)).questions[0].message, 'Go?');
  await call('POST', '/api/runs/{id}/approve', 400);
  assert.is((await call('POST', '/api/runs/{id}/reject', 200, '?wait')).error.code, 'rejected');
  assert.is((await call('POST', '/api/runs/{id}/resume', 200, '?wait')).status, 'waiting');
  assert.equal((await call('POST', '/api/runs/{id}/approve', 200, '?wait', { fields: { k: 3 } })).outputs, { sum: 5 });
  await call('POST', '/api/runs/{id}/cancel', 409);
  assert.is((await call('GET', '/api/runs/{id}/steps', 200, '?path=say'))[0].output.stdout, 'hello');
  assert.equal(
    (await call('GET', '/api/runs/{id}/logs', 200)).map(({ text }) => text),
    ['hello\n'],
  );
  await call('POST', '/hooks/{name}', 404);
  for (const route of [
    '/api/runs',
    '/api/runs/{id}/steps',
    '/api/workflows',
    '/api/workflows/{name}',
    '/api/deliveries',
    '/api/status',
    '/healthz',
  ])
    await call('GET', route, 200);
  assert.equal(await call('GET', '/api/openapi.json', 200), API);
  assert.match(
    (await server.api('POST', '/api/workflows/broken/runs')).body.error.diagnostics[0].message,
    'Did you mean "shell"',
  );
  const metrics = await server.get('/metrics');
  for (const line of ['tidegate_runs_total{workflow="w",status="succeeded"} 1', 'tidegate_invalid_files 1'])
    assert.match(metrics, line);
  await server.stop();
});

test('runs are paged by the Link header, newest first', async () => {
  const server = await serve(workflow('steps: [{ log: x }]'));
  const started = [];
  for (let n = 0; n < 7; n++) started.unshift(await server.start('w'));
  const listed = [];
  for (let path = '/api/runs?workflow=w&limit=3'; path; ) {
    const { body, headers } = await server.api('GET', path);
    listed.push(...body.map(({ run }) => run));
    path = /<(.*)>/.exec(headers.get('link') ?? '')?.[1];
  }
  assert.equal(listed, started);
  await server.stop();
});

test('the event streams follow a run, also one in another process', async () => {
  const project = workflow(GATED);
  const server = await serve(project);
  const all = await events(server, '/api/events');
  const { run } = await project.run('w');
  const one = await events(server, `/api/runs/${run}/events`);
  await until(() => all.seen().some((event) => event.run === run && event.status === 'waiting'));
  await server.api('POST', `/api/runs/${run}/approve`, { fields: { k: 1 } });
  await one.ended;
  const brief = one.seen().map(({ event, path = '', status = '', text = '' }) => `${event} ${path} ${status}${text}`);
  for (const line of ['step say succeeded', 'log say hello\n', 'step gate succeeded'])
    assert.ok(brief.includes(line), line);
  assert.is(brief.at(-1), 'run  succeeded');
  await until(() => all.seen().some((event) => event.run === run && event.status === 'succeeded'));
  await server.stop();
  await all.ended;
});

test.run();
