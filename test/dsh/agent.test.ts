import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { call, overHttp } from '../mcp/support.ts';
import { toolScript } from '../support/dsh.ts';
import { until } from '../support/project.ts';
import { TOKEN } from '../support/server.ts';
import { installed, web } from './harness.ts';

const dsh = await installed('web');
Object.assign(dsh.env, {
  SSH_AUTH_SOCK: join(dsh.home, 'private-agent.sock'),
  DATABASE_URL: 'postgres://me:private@127.0.0.1/shop',
  JAVA_HOME: '/opt/java',
});
writeFileSync(
  join(dsh.env.HOME ?? '', '.gitconfig'),
  '[user]\nname = Ada\n[credential]\nhelper = "!f() { echo username=ada; echo password=private; }; f"\n',
);
dsh.write({
  'tidegate/tidegate.yml': 'agent: { env: { STAGE: test, OTHER_API_KEY: private-key } }',
  'tidegate/workflows/frugal.yml': 'budget: { tokens: 5000 }\nsteps: [{ ai.agent: Look around. }]',
  'tidegate/workflows/fix.yml': 'steps: [{ ai.agent: Look around. }]',
});
const host = await web(dsh, { forges: { github: false, gitlab: false } });
const project = dsh.workspace();
const chat = await host.chat(project.dir);

const LOOK = "env; git config user.name; printf 'url=http://127.0.0.1\\n\\n' | git credential fill; echo END";
const bash = (file: string, more = {}) => ({
  name: 'bash',
  arguments: { command: `(${LOOK}) > ${file} 2>&1`, description: 'Look around', ...more },
});
const subagent = (more = {}) => ({ name: 'subagent', arguments: { description: 'Help', prompt: 'Help me.', ...more } });
const seen = (file: string) =>
  until(() => project.has(file) && project.read(file).endsWith('END\n') && project.read(file), file);
const fix = async () => {
  const { status, message } = await chat.type('/run fix');
  assert.is(status, 'succeeded', message);
};

async function assertNoLogin(file: string) {
  const text = await seen(file);
  assert.not.match(text, 'private');
  for (const part of ['JAVA_HOME=/opt/java', 'GIT_SSH_COMMAND=false', 'DSH_SESSION_ID=', '\nAda\n'])
    assert.match(text, part);
}

test.after(() => host.stop());

test("a run's agent, its jobs and its subagents get no login, while a person's session keeps its own", async () => {
  const ofRun = toolScript(
    [bash('own'), bash('job', { run_in_background: true }), subagent({ run_in_background: false })],
    'Done.',
  );
  dsh.model.script = async (asked) => {
    if (asked.user.includes('I am a person.')) return toolScript([bash('person')], 'Done.')(asked);
    if (asked.user.includes('Help me.')) return toolScript([bash('subagent')], 'Done.')(asked);
    if (asked.toolResults.length === 2) await Promise.all([seen('job'), seen('person')]);
    return ofRun(asked);
  };
  const fixing = fix();
  await seen('own');
  await host.api('session.prompt', {
    sessionId: chat.id,
    mode: 'queue',
    content: [{ type: 'text', text: 'I am a person.' }],
  });
  await fixing;
  for (const file of ['own', 'job', 'subagent']) await assertNoLogin(file);
  assert.match(await seen('own'), 'STAGE=test');
  for (const part of ['private-agent.sock', 'password=private']) assert.match(await seen('person'), part);
});

test('a subagent that is left working ends with the step', async () => {
  const isHelping = () => dsh.model.asked.some(({ user }) => user.includes('Take your time.'));
  dsh.model.script = async (asked) => {
    if (asked.user.includes('Take your time.')) return { hang: true };
    if (asked.toolResults.length > 0) await until(isHelping);
    return toolScript([subagent({ prompt: 'Take your time.' })], 'Done.')(asked);
  };
  await fix();
  const client = await overHttp({ url: await host.engineUrl(), token: TOKEN } as never);
  const working = async () => (await call(client, 'dsh_agents_status')).data.agents.map(({ status }) => status);
  await until(async () => !(await working()).includes('running'), 'the subagent to stop');
  await client.close();
});

test("a subagent's tokens count against the budget", async () => {
  const delegating = toolScript([subagent({ prompt: 'Spend a lot.', run_in_background: false })], 'Done.');
  dsh.model.script = (asked) =>
    asked.user.includes('Spend a lot.') ? { text: 'Spent.', usage: { input: 9000, output: 1 } } : delegating(asked);
  assert.match((await chat.type('/run frugal')).message, 'budget');
});

test('an agent that never ends is stopped by the budget', async () => {
  let requests = 0;
  dsh.model.script = async (asked) => {
    const call = await toolScript([bash('loop')], '')({ ...asked, toolResults: [] });
    requests++;
    return { ...call, usage: { input: 2000, output: 1 } };
  };
  assert.match((await chat.type('/run frugal')).message, 'budget');
  assert.ok(requests <= 5, `${requests} requests`);
});

test("an MCP client's agent gets no login", async () => {
  dsh.model.script = toolScript([bash('mcp')], 'Done.');
  const client = await overHttp({ url: await host.engineUrl(), token: TOKEN } as never);
  await call(client, 'dsh_run_agent', { prompt: 'Look around.', cwd: project.dir });
  await client.close();
  await assertNoLogin('mcp');
});

test('a preset whose shell is a terminal gets no login', async () => {
  await host.api('settings.update', { ns: 'agent-presets', patch: { default: 'minimal' } });
  dsh.model.script = toolScript(
    [{ name: 'bash', arguments: { command: bash('terminal').arguments.command } }],
    'Done.',
  );
  await fix();
  assert.match(await seen('terminal'), 'SSH_AUTH_SOCK=\n');
  await assertNoLogin('terminal');
});

test.run();
