import { request } from 'node:http';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { call, overHttp } from '../mcp/support.ts';
import { toolScript } from '../support/dsh.ts';
import { until } from '../support/project.ts';
import { TOKEN } from '../support/server.ts';
import { installed, web } from './harness.ts';

const dsh = await installed('web');
const echo = (name: string) =>
  `inputs: { idea: { type: string } }\nsteps: [{ log: hi }]\noutputs: { ${name}: "\${{ inputs.idea }}" }`;
dsh.write({
  'tidegate/workflows/echo.yml': `
    description: Gives its inputs back.
    inputs:
      text: { type: string }
      times: { type: integer, default: 1 }
      tags: { type: array, items: { type: string }, default: [] }
    triggers: [{ command: echo }, { command: plan }, { mcp: {} }]
    steps: [{ log: hi }]
    outputs: { all: "\${{ [inputs.text, inputs.times, inputs.tags] }}" }
  `,
  'tidegate/workflows/research-low.yml': echo('low'),
  'tidegate/workflows/research-medium.yml': echo('medium'),
  'tidegate/workflows/broken.yml': 'steps: [{ lgo: hi }]',
  'tidegate/workflows/slow.yml': 'steps: [{ ai.agent: Take your time. }]',
  'tidegate/workflows/frugal.yml': 'budget: { tokens: 100 }\nsteps: [{ ai.agent: Be brief. }]',
  'tidegate/workflows/ask.yml': `
    steps:
      - id: a
        ai.ask: { prompt: Count., returns: { type: object, required: [n], properties: { n: { type: integer } } } }
    outputs: { n: "\${{ steps.a.value.n }}", tokens: "\${{ steps.a.usage.total }}" }
  `,
});
const host = await web(dsh, { forges: { github: false, gitlab: false } });
const project = dsh.workspace({ '.env': 'SOME=thing' });
const chat = await host.chat(project.dir);
const echoed = async (line: string) => JSON.parse((await chat.type(line)).outputs[0][1]);
const connect = async () => overHttp({ url: await host.engineUrl(), token: TOKEN } as never);

test.after(() => host.stop());

test('/run lists the workflows, and asks the model nothing', async () => {
  const { text } = await chat.type('/run');
  for (const part of [
    'issue-autofix ISSUE',
    'echo TEXT (yours)\n  Gives its inputs back.',
    'It has mistakes',
    await host.engineUrl(),
  ])
    assert.match(text, part);
  assert.is(dsh.model.asked.length, 0);
});

test('inputs are read as people type them', async () => {
  assert.equal(await echoed("/run echo it's  x=1 at http://a.example/?times=2"), [
    "it's  x=1 at http://a.example/?times=2",
    1,
    [],
  ]);
  assert.equal(await echoed('/run echo times=3 two words tags=["a] b", "c"]'), ['two words', 3, ['a] b', 'c']]);
  assert.match((await chat.type(`/run echo nothing="${'x'.repeat(10e6)}"`)).text, 'There is no input "nothing"');
  assert.equal(await echoed('/run echo text=“two words” times=2'), ['two words', 2, []]);
  assert.equal(await echoed('/echo first\nsecond'), ['first\nsecond', 1, []]);
});

test('a mistake gets its cause, and a did-you-mean', async () => {
  const mistakes = {
    '/run isue-autofix 1': 'Did you mean "issue-autofix"?',
    '/run stauts': 'Did you mean "status"?',
    '/run echo hi tims=2': 'Did you mean "times"?',
    '/run echo hi times=many': 'times',
    '/run echo text=a b': 'It is not clear what "b" is for',
    '/run broken': 'broken.yml:1:11',
    '/run cancel': 'No run is going on',
  };
  for (const [line, part] of Object.entries(mistakes)) {
    const { ok, text } = await chat.type(line);
    assert.equal([ok, text.includes(part)], [false, true], text);
  }
});

test('/research picks the workflow of its depth', async () => {
  assert.equal((await chat.type('/research Low a parser')).outputs, [['low', 'a parser']]);
  assert.equal((await chat.type('/research lower the latency')).outputs, [['medium', 'lower the latency']]);
});

test("ai.ask uses DSH's model, with a repair, and reports its errors", async () => {
  dsh.model.script = ({ text }) => (text.includes('not JSON') ? '{"n": 3}' : 'Three.');
  assert.equal((await chat.type('/run ask')).outputs, [
    ['n', '3'],
    ['tokens', '240'],
  ]);
  assert.is(dsh.model.asked.at(-1)?.body.model, 'deepseek-v4-flash');
  dsh.model.script = [{ status: 402, text: 'Insufficient Balance' }];
  assert.match((await chat.type('/run ask')).message, 'Insufficient Balance');
});

test("/run cancel ends a run and DSH's agent, and /run resume takes it up", async () => {
  dsh.model.script = [{ hang: true }];
  const client = await connect();
  const working = async () =>
    (await call(client, 'dsh_agents_status')).data.agents.some(({ unattended }) => unattended);
  const { id } = await chat.type('/run slow', 'running');
  await until(working);
  assert.is((await chat.type('/run cancel')).status, 'cancelled');
  await until(async () => !(await working()));
  assert.match((await chat.type('/run status')).text, new RegExp(`${id} +slow +cancelled`));
  dsh.model.script = ['Done.'];
  assert.is((await chat.type('/run screenshot-cleanup')).status, 'succeeded');
  const resumed = await chat.type('/run resume');
  assert.equal([resumed.id, resumed.status], [id, 'succeeded']);
  await client.close();
});

test("the tokens of DSH's agent count against the budget", async () => {
  dsh.model.script = ['Done.'];
  assert.match((await chat.type('/run frugal')).message, 'used 120 tokens');
});

test('/run copy puts a workflow into the workspace, which then needs no confirmation', async () => {
  const other = dsh.workspace();
  const { type } = await host.chat(other.dir);
  assert.match((await type('/run copy pr-review')).text, 'replaces the bundled pr-review');
  assert.ok(other.has('workflows/prompts/pr-review-find.md'));
  assert.match((await type('/run')).text, 'pr-review PR (workspace)');
});

test("an MCP client runs an agent, and lists, reads and searches DSH's sessions", async () => {
  const client = await connect();
  assert.ok((await client.listTools()).tools.some(({ name }) => name === 'echo'));
  dsh.model.script = toolScript(
    [{ name: 'write', arguments: { file_path: 'note.txt', content: 'A note.' } }],
    'The heron has landed.',
  );
  let streamed = '';
  const onprogress = ({ message }) => (streamed += message);
  const { data } = await call(client, 'dsh_run_agent', { prompt: 'Write a note.', cwd: project.dir }, { onprogress });
  assert.equal([data.text, project.read('note.txt')], ['The heron has landed.', 'A note.']);
  assert.match(streamed, /\[write\].*heron/s);
  const { sessions } = (await call(client, 'dsh_list_sessions')).data;
  assert.is(sessions[0].id, data.session);
  assert.ok(sessions.some(({ id, cwd }) => id === chat.id && cwd === project.dir));
  const { messages } = (await call(client, 'dsh_read_session', { id: data.session })).data;
  assert.equal(
    messages.map(({ role, text }) => `${role}: ${text}`),
    ['user: Write a note.', 'assistant: The heron has landed.'],
  );
  const found = (await call(client, 'dsh_search_sessions', { query: 'HERON' })).data;
  assert.equal([found.sessions.map(({ id }) => id), found.unreadable], [[data.session], []]);
  dsh.model.script = [{ hang: true }];
  const late = await call(client, 'dsh_run_agent', { prompt: 'Wait.', cwd: project.dir, timeout_seconds: 1 });
  assert.match(late.text, 'was stopped after 1 s');
  assert.ok((await call(client, 'dsh_run_agent', { prompt: 'Go.', cwd: 'relative' })).isError);
  assert.ok((await call(client, 'dsh_list_sessions', { limit: 'all' })).isError);
  await client.close();
});

test("the plugin's routes answer only DSH's own page", async () => {
  const status = (headers: Record<string, string>) =>
    new Promise((resolve) =>
      request(`${host.url}/tidegate/console`, { method: 'POST', headers }, (reply) =>
        resolve(reply.resume().statusCode),
      ).end(),
    );
  const statuses = [
    { origin: host.url },
    {},
    { origin: 'http://other.example' },
    { host: 'other.example', origin: 'http://other.example' },
  ].map(status);
  assert.equal(await Promise.all(statuses), [200, 403, 403, 403]);
});

test.run();
