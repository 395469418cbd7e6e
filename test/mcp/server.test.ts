import { readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ElicitRequestSchema, ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { workflowsIn } from '../../engine/project/project.ts';
import { ROOT, scratch, TestProject, until } from '../support/project.ts';
import { serve } from '../support/server.ts';
import { call, HELD, newClient, overHttp } from './support.ts';

const project = new TestProject({
  'workflows/double.yml': `
    description: Doubles a number.
    inputs: { n: { type: integer }, factor: { default: 2 } }
    triggers: [{ mcp: { hide: [factor] } }]
    steps:
      - { if: inputs.n < 0, fail: No negatives. }
    outputs: { twice: "\${{ inputs.n * inputs.factor }}" }
  `,
  'workflows/private.yml': 'steps: [{ log: for nobody }]',
  'workflows/odd name.v2.yml': 'triggers: [{ mcp: {} }]\nsteps: [{ log: hi }]',
  'workflows/sparse.yml': `
    triggers: [{ mcp: {} }]
    steps: [{ id: never, if: "false", set: { n: 1 } }]
    outputs: { one: "\${{ steps.?never.n }}", list: ["\${{ steps.?never.n }}"] }
  `,
  'workflows/held.yml': HELD,
  'workflows/gate.yml': `
    triggers: [{ mcp: {} }]
    steps:
      - id: ask
        approval: { message: Ship it?, fields: { count: { type: integer }, tags: { type: array, default: [] } } }
    outputs: { by: "\${{ steps.ask.by }}", fields: "\${{ steps.ask.fields }}" }
  `,
  'workflows/prompts/ok.md': 'Say hello.',
  '.env': 'PLAIN_SETTING=marker-in-dotenv',
  'notes.txt': 'marker-in-notes ${{ marker_in_notes }}',
});
const server = await serve(project);
const client = await overHttp(server);
const names = async () => (await client.listTools()).tools.map(({ name }) => name);
const reconfigure = async (text: string) => {
  project.write({ 'tidegate.yml': text });
  await server.api('POST', '/api/reload');
};

test.before.each(() => {
  for (const file of ['go', 'started', 'cleaned']) rmSync(project.path(file), { force: true });
});
test.after(() => server.stop());

test('the SDK is loaded only when a client comes', async () => {
  const isLoaded = async (withClient: boolean) => {
    const coverage = scratch();
    const idle = await serve(new TestProject({}, { NODE_V8_COVERAGE: coverage }));
    await idle.get('/api/status');
    if (withClient) await (await overHttp(idle)).close();
    await idle.stop();
    const scripts = readdirSync(coverage).flatMap(
      (file) => JSON.parse(readFileSync(join(coverage, file), 'utf8')).result,
    );
    return scripts.some(
      ({ url }) => url.startsWith('file:') && readFileSync(new URL(url)).includes('resources/templates/list'),
    );
  };
  assert.equal([await isLoaded(false), await isLoaded(true)], [false, true]);
});

test('a workflow with an mcp trigger is a typed tool, and every bundled one has it', async () => {
  const { tools } = await client.listTools();
  const double = tools.find(({ name }) => name === 'double');
  assert.is(double.description, 'Doubles a number.');
  assert.equal(double.inputSchema.properties, { n: { type: 'integer' } });
  assert.equal(double.outputSchema.properties.outputs.properties, { twice: { type: 'number' } });
  assert.is(double.annotations.readOnlyHint, true);
  assert.is(tools.find(({ name }) => name === 'held').annotations.destructiveHint, true);
  const all = await names();
  for (const name of workflowsIn(join(ROOT, 'workflows')).keys()) assert.ok(all.includes(name), name);
  for (const name of all) assert.match(name, /^[\w-]{1,64}$/);
  assert.not(all.some((name) => /^private$|approve/.test(name)));
  assert.equal((await server.get('/api/status')).mcp.tools, all);
  const odd = all.find((name) => name.startsWith('odd_name'));
  assert.is((await call(client, odd)).data.workflow, 'odd name.v2');
});

test('the structured result is what --json prints, and the run and its receipt are resources', async () => {
  const { data } = await call(client, 'double', { n: '21' });
  assert.equal(data, await project.json('show', data.run));
  assert.equal(data.outputs, { twice: 42 });
  const uri = `tidegate://runs/${data.run}`;
  const read = async (uri) => JSON.parse((await client.readResource({ uri })).contents[0].text);
  assert.ok((await client.listResources()).resources.some((one) => one.uri === uri));
  assert.equal((await read(uri)).outputs, { twice: 42 });
  assert.equal(await read(`${uri}/receipt`), await project.json('receipt', data.run));
  const failed = await call(client, 'double', { n: -1 });
  assert.equal([failed.isError, failed.data.error.message], [true, 'No negatives.']);
});

test('absent values fit the output schema, which the client enforces', async () => {
  await client.listTools();
  assert.equal((await call(client, 'sparse')).data.outputs, { list: [null] });
});

test('a hidden or wrong input starts nothing', async () => {
  const before = (await server.get('/api/runs')).length;
  for (const args of [{ n: 1, factor: 3 }, { n: 'many' }, {}, { n: 1, facto: 3 }]) {
    const { isError, text } = await call(client, 'double', args);
    assert.ok(isError, text);
    if (!args.factor) assert.not.match(text, 'factor');
  }
  assert.is((await server.get('/api/runs')).length, before);
});

test('the runs of other workflows are out of reach', async () => {
  const { run } = await server.run('private');
  for (const tool of ['tidegate_status', 'tidegate_logs', 'tidegate_cancel'])
    assert.match((await call(client, tool, { run })).text, 'There is no run');
  assert.match(await client.readResource({ uri: `tidegate://runs/${run}` }).catch(String), 'no resource');
  assert.not.match(JSON.stringify(await client.listResources()), run);
  assert.match(await call(client, 'private').catch(String), 'no tool');
  assert.match((await call(client, 'tidegate_cancel', { run: await server.start('gate') })).text, 'No model started');
});

test('the list follows hot reload', async () => {
  let changes = 0;
  client.setNotificationHandler(ToolListChangedNotificationSchema, () => changes++);
  project.write({ 'workflows/fresh.yml': 'triggers: [{ mcp: {} }]\nsteps: [{ log: hi }]' });
  await until(() => changes > 0);
  assert.ok((await names()).includes('fresh'));
  await reconfigure('workflows: { fresh: { enabled: false } }');
  assert.not((await names()).includes('fresh'));
});

test('progress and output go to the calling client alone', async () => {
  const heard = { left: [], right: [] };
  const calls = Object.keys(heard).map(async (word) =>
    call(await overHttp(server), 'held', { word }, { onprogress: ({ message }) => heard[word].push(message) }),
  );
  await until(() => heard.left.includes('hold: left') && heard.right.includes('hold: right'));
  project.write({ go: '' });
  await Promise.all(calls);
  assert.equal(heard.left.slice(0, 3), ['hold running', 'hold: left', 'hold succeeded']);
  assert.not.match(heard.left.join(), 'right');
});

test('a cancel of the request ends the run, and a lost session does not', async () => {
  const cancel = new AbortController();
  call(client, 'held', {}, { signal: cancel.signal }).catch(() => {});
  await until(() => project.has('started'));
  cancel.abort();
  const newest = async () => (await server.get('/api/runs?workflow=held'))[0].run;
  assert.is((await server.reached(await newest())).status, 'cancelled');
  assert.ok(project.has('cleaned'));
  const leaving = await overHttp(server);
  call(leaving, 'held').catch(() => {});
  await until(() => project.lines('started').length === 2);
  await leaving.transport.terminateSession();
  await leaving.close();
  project.write({ go: '' });
  assert.is((await server.reached(await newest())).status, 'succeeded');
});

test('without a dialog, an approval waits for the command line', async () => {
  const { data, text, isError } = await call(client, 'gate');
  assert.equal([data.status, isError], ['waiting', false]);
  assert.match(text, `tidegate approve ${data.run}`);
  await project.cli('approve', data.run, 'count=3', '--by', 'ops');
  assert.is((await call(client, 'tidegate_status', { run: data.run, wait_seconds: 40 })).data.outputs.by, 'ops');
});

async function withDialog(answer) {
  const asked = newClient({ elicitation: {} });
  asked.setRequestHandler(ElicitRequestSchema, answer);
  return overHttp(server, asked);
}

test("an approval goes to the client's dialog, where only a plain yes approves", async () => {
  let [reply, form] = [];
  const asked = await withDialog(({ params }) => {
    form = params;
    return reply;
  });
  const answered = async (given) => {
    reply = given;
    return (await call(asked, 'gate')).data;
  };
  const approved = await answered({ action: 'accept', content: { approve: true, count: 2, tags: '["a"]' } });
  assert.equal(approved.outputs, { by: 'the user of test (MCP)', fields: { count: 2, tags: ['a'] } });
  assert.equal([form.message, form.requestedSchema.required], ['gate asks: Ship it?', ['approve', 'count']]);
  assert.is((await answered({ action: 'accept', content: { approve: false } })).error.code, 'rejected');
  assert.is((await answered({ action: 'decline' })).error.code, 'rejected');
  for (const unclear of [{ action: 'cancel' }, { action: 'accept' }, { action: 'accept', content: {} }])
    assert.is((await answered(unclear)).status, 'waiting');
  await reconfigure('mcp: { elicit: false }');
  assert.is((await answered({ action: 'decline' })).status, 'waiting');
  await reconfigure('mcp: {}');
});

test('a dialog comes again with the mistake in its answer, and an empty field takes its default', async () => {
  const messages: string[] = [];
  const asked = await withDialog(({ params }) => ({
    action: 'accept',
    content: { approve: true, count: 2, tags: messages.push(params.message) === 1 ? 'a, b' : '' },
  }));
  assert.equal((await call(asked, 'gate')).data.outputs.fields, { count: 2, tags: [] });
  assert.match(messages[1], /not taken.*"tags".*Ship it/s);
  const stubborn = await withDialog(() => ({ action: 'accept', content: { approve: true } }));
  assert.is((await call(stubborn, 'gate')).data.status, 'waiting');
});

test('an answer from elsewhere ends the wait on a dialog', async () => {
  let isOpen = false;
  const asked = await withDialog(() => {
    isOpen = true;
    return new Promise(() => {});
  });
  const calling = call(asked, 'gate');
  await until(() => isOpen);
  const [{ run }] = await server.get('/api/runs?workflow=gate');
  await server.api('POST', `/api/runs/${run}/approve`, { fields: { count: 1 } });
  assert.is((await calling).data.outputs.by, 'api');
});

test('a long run gives its id in time, and has tools for status, logs and cancel', async () => {
  await reconfigure('mcp: { wait: 300ms }');
  const { data, text } = await call(client, 'held', { word: 'slow' });
  assert.match(data.status, /running|queued/);
  assert.match(text, 'tidegate_status');
  const { run } = data;
  const log = await until(async () => (await call(client, 'tidegate_logs', { run })).data.lines[0]);
  assert.is(log.text, 'slow\n');
  assert.equal((await call(client, 'tidegate_logs', { run, after: log.seq })).data.lines, []);
  assert.is((await call(client, 'tidegate_status', { run, wait_seconds: 9999 })).data.status, 'running');
  await call(client, 'tidegate_cancel', { run });
  assert.is((await server.reached(run)).status, 'cancelled');
});

test('a dialog outlives its call', async () => {
  let answer: (reply: unknown) => void;
  const asked = await withDialog(() => new Promise((resolve) => (answer = resolve)));
  const { run } = (await call(asked, 'gate')).data;
  await until(async () => (await call(asked, 'tidegate_status', { run, wait_seconds: 1 })) && answer);
  answer({ action: 'accept', content: { approve: true, count: 1 } });
  assert.is((await server.reached(run)).status, 'succeeded');
});

const check = async (yaml: string) => (await call(client, 'tidegate_check', { yaml })).data;

test('a model can read about the steps and check its text, and nothing runs', async () => {
  await reconfigure('mcp: { wait: 2m }');
  const { text } = await call(client, 'tidegate_describe');
  assert.match(text, '- mcp.call (once)');
  const valid = { valid: true, diagnostics: [] };
  assert.equal(await check(/^description:.*?\n\n/ms.exec(text)[0]), valid);
  assert.match((await call(client, 'tidegate_describe', { name: 'http' })).text, '- url (string)');
  assert.match((await call(client, 'tidegate_describe', { name: 'htpp' })).text, 'Did you mean "http"');
  const uses = '{ shell: touch ran }, { ai.ask: { prompt: { file: prompts/ok.md } } }, { call: screenshot-cleanup }';
  assert.equal(await check(`steps: [${uses}]`), valid);
  const [{ file, line, message }] = (await check('steps:\n  - shell: touch ran\n  - shel: x')).diagnostics;
  assert.equal([file, line], ['workflows/draft.yml', 3]);
  assert.match(message, 'shell');
  assert.not(project.has('ran') || project.has('workflows/draft.yml'));
});

test('checked text reaches no file outside the project, and quotes none but workflows', async () => {
  const outside = join(scratch(), 'outside.txt');
  writeFileSync(outside, 'marker-outside ${{ marker_outside }}');
  symlinkSync(outside, project.path('workflows/prompts/link.md'));
  const paths = [outside, `${outside}.absent`, 'prompts/link.md', '../.env', '../notes.txt'];
  const steps = paths.map((path) => ({ 'ai.ask': { prompt: { file: path }, returns: { $ref: path } } }));
  const { diagnostics } = await check(JSON.stringify({ steps }, null, 1));
  assert.not.match(JSON.stringify(diagnostics), 'marker');
  assert.is(diagnostics.filter(({ message }) => message.includes('Only files in the project')).length, 8);
  assert.ok(diagnostics.some(({ file }) => file === 'notes.txt'));
});

test('a pattern that never ends is given up on, while the server goes on', async () => {
  await reconfigure('mcp: { wait: 1s }');
  const yaml = `inputs: { a: { pattern: "^(a+)+$", default: ${'a'.repeat(60)}b } }\nsteps: [{ log: x }]`;
  const checking = call(client, 'tidegate_check', { yaml });
  await client.ping();
  assert.match((await checking).text, 'took more than');
});

test.run();
