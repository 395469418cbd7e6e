import { appendFileSync, renameSync, rmSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { TestProject, until, workflow } from '../support/project.ts';
import { serve, type TestServer } from '../support/server.ts';

const INBOX = `
  inputs: { path: { type: string }, change: { type: string } }
  triggers:
    - files: ["inbox/*.csv", "!inbox/skip*"]
      inputs: { path: "\${{ event.path }}", change: "\${{ event.change }}" }
  steps:
    - { id: read, file.read: "\${{ inputs.path }}" }
  outputs:
    got: \${{ inputs.change }} \${{ inputs.path }} \${{ size(steps.read.text) }}
`;

async function results(project: TestProject, server: TestServer, count: number) {
  await until(async () => (await server.get('/api/runs?workflow=w&status=succeeded')).length >= count);
  return (await project.json('runs', 'w')).map(({ outputs }) => outputs.got).sort();
}

test('a file fires once it is fully written, in a folder that did not exist at the start', async () => {
  const project = workflow(INBOX);
  const server = await serve(project);
  project.write({ 'inbox/a b.csv': '', 'inbox/skip.csv': 'x', 'inbox/other.txt': 'x', 'inbox/deep/c.csv': 'x' });
  for (let part = 0; part < 25; part++) {
    appendFileSync(project.path('inbox/a b.csv'), 'row\n');
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
  assert.equal(await results(project, server, 1), ['added inbox/a b.csv 100']);
  project.write({ 'inbox/a b.csv': 'new' });
  assert.equal(await results(project, server, 2), ['added inbox/a b.csv 100', 'changed inbox/a b.csv 3']);
  await server.stop();
});

test('a glob fits a name in any case', async () => {
  const project = workflow(INBOX);
  const server = await serve(project);
  project.write({ 'inbox/SKIP.csv': 'x', 'inbox/BANK.CSV': 'xy' });
  assert.equal(await results(project, server, 1), ['added inbox/BANK.CSV 2']);
  await server.stop();
});

test('what came while nothing was serving fires once, and the backlog of the first start does not', async () => {
  const project = workflow(INBOX, { 'inbox/old.csv': 'x' });
  await (await serve(project)).kill();
  project.write({ 'inbox/new.csv': 'xy' });
  const servers = await Promise.all([serve(project), serve(project)]);
  await results(project, servers[0], 1);
  project.write({ 'inbox/later.csv': 'xyz' });
  assert.equal(await results(project, servers[1], 2), ['added inbox/later.csv 3', 'added inbox/new.csv 2']);
  await Promise.all(servers.map((server) => server.stop()));
});

test('files go on firing after their folder is swapped for a new one', async () => {
  const project = workflow(INBOX, { 'inbox/old.csv': 'x' });
  const server = await serve(project);
  renameSync(project.path('inbox'), project.path('done'));
  project.write({ 'inbox/first.csv': 'x' });
  await results(project, server, 1);
  project.write({ 'inbox/second.csv': 'xy' });
  assert.equal(await results(project, server, 2), ['added inbox/first.csv 1', 'added inbox/second.csv 2']);
  await server.stop();
});

const giving = (value: string) => `steps: [{ log: x }]\noutputs:\n  v: ${value}\n`;
const gives = (server: TestServer, value: unknown, name = 'w') =>
  until(async () => (await server.run(name)).outputs?.v === value, `${name} to give ${value}`);

test('adding, editing, saving by rename and removing a workflow take effect', async () => {
  const project = new TestProject();
  const server = await serve(project);
  project.write({ 'workflows/w.yml': giving('1') });
  await gives(server, 1);
  project.write({ 'workflows/w.yml': giving('2') });
  await gives(server, 2);
  project.write({ 'workflows/.w.tmp': giving('3') });
  renameSync(project.path('workflows/.w.tmp'), project.path('workflows/w.yml'));
  await gives(server, 3);
  rmSync(project.path('workflows/w.yml'));
  await until(async () => (await server.api('GET', '/api/workflows/w')).status === 404);
  await server.stop();
});

test('the config, a step, a called workflow and a prompt outside workflows/ are reloaded too', async () => {
  const step = (suffix: string) =>
    `export default { effect: 'pure', input: { properties: { p: { type: 'string', role: 'prompt' } } }, run: ({ p }) => ({ p: p + '${suffix}' }) };`;
  const project = workflow(
    `
    steps:
      - { id: a, say: { p: { file: ../prompts/p.md } } }
      - { id: b, call: { workflow: other } }
    outputs:
      v: \${{ steps.a.p }} \${{ steps.b.v }} \${{ config.vars.?x.orValue("-") }}
  `,
    { 'steps/say.mjs': step('.'), 'prompts/p.md': 'one', 'workflows/other.yml': giving('a') },
  );
  const server = await serve(project);
  await gives(server, 'one. a -');
  const edits = [
    ['prompts/p.md', 'two', 'two. a -'],
    ['steps/say.mjs', step('!'), 'two! a -'],
    ['workflows/other.yml', giving('b'), 'two! b -'],
    ['tidegate.yml', 'vars: { x: y }', 'two! b y'],
  ];
  for (const [file, text, value] of edits) {
    project.write({ [file]: text });
    await gives(server, value);
  }
  project.write({ 'steps/say.mjs': 'export default {{' });
  await until(async () => !(await server.get('/api/workflows/w')).valid);
  assert.is((await server.run('w')).outputs.v, 'two! b y');
  await server.stop();
});

test('a broken or emptied file keeps the last good version, and shows its mistakes', async () => {
  const project = workflow(giving('${{ config.vars.x }}'), { 'tidegate.yml': 'vars: { x: 1 }' });
  const server = await serve(project);
  const shows = (pattern: RegExp) =>
    until(
      async () => (await server.get('/api/status')).diagnostics.some(({ message }) => pattern.test(message)),
      String(pattern),
    );
  for (const [file, text, pattern] of [
    ['workflows/w.yml', '', /empty/],
    ['workflows/w.yml', 'steps:\n\t- log: x', /tab/],
    ['tidegate.yml', '', /become empty/],
    ['tidegate.yml', 'varz: 1', /"vars"/],
  ] as const) {
    project.write({ [file]: text });
    await shows(pattern);
    assert.is((await server.run('w')).outputs.v, 1);
  }
  assert.ok(server.log.some(({ level, line, problem }) => level === 'error' && line === 2 && /tab/.test(problem)));
  project.write({ 'workflows/w.yml': giving('${{ config.vars.x + 1 }}') });
  await gives(server, 2);
  await server.stop();
});

test('a run in flight keeps its plan', async () => {
  const project = workflow('steps: [{ approval: Go? }]\noutputs: { v: old }');
  const server = await serve(project);
  const { run } = await server.run('w');
  project.write({ 'workflows/w.yml': giving('new') });
  await until(async () => (await server.run('w')).outputs.v === 'new');
  assert.is((await server.api('POST', `/api/runs/${run}/approve?wait`)).body.outputs.v, 'old');
  await server.stop();
});

test('with reload: manual, an edit waits for POST /api/reload', async () => {
  const project = workflow(giving('1'), { 'tidegate.yml': 'server: { reload: manual }' });
  const server = await serve(project);
  project.write({ 'workflows/w.yml': giving('2') });
  await new Promise((resolve) => setTimeout(resolve, 800));
  assert.is((await server.run('w')).outputs.v, 1);
  await server.api('POST', '/api/reload');
  assert.is((await server.run('w')).outputs.v, 2);
  await server.stop();
});

test('a glob may start at the home folder', async () => {
  const project = workflow('triggers: [{ files: ["~/in/*.csv", "!~/in/skip*"], settle: 50ms }]\nsteps: [{ log: x }]');
  const home = new TestProject();
  Object.assign(project.env, { HOME: home.dir, USERPROFILE: home.dir });
  home.write({ 'in/old.csv': 'x' });
  const server = await serve(project);
  home.write({ 'in/skip.csv': 'x', 'in/new.csv': 'x' });
  const first = await until(async () => (await server.get('/api/deliveries?workflow=w')).at(-1));
  assert.match(first.title, /in\/new\.csv$/);
  await server.stop();
});

test('a token that is replaced in .env stops working, also if the config breaks at that moment', async () => {
  const project = workflow(giving('1'), { '.env': 'TIDEGATE_TOKEN=the-first-token-1' });
  project.env.TIDEGATE_TOKEN = undefined;
  const server = await serve(project);
  const status = async (token: string) =>
    (await server.api('GET', '/api/runs', undefined, { authorization: `Bearer ${token}` })).status;
  assert.is(await status('the-first-token-1'), 200);
  project.write({ '.env': 'TIDEGATE_TOKEN=the-second-token-2', 'tidegate.yml': 'sever: {}' });
  await until(async () => (await status('the-second-token-2')) === 200);
  assert.is(await status('the-first-token-1'), 401);
  await server.stop();
});

test.run();
