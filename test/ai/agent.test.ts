import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { isAlive } from '../../engine/system/alive.ts';
import { ROOT, until, workflow } from '../support/project.ts';

const KEY = 'the-key-of-the-model';
const TASK = `
  inputs: { task: { type: string }, note: { type: string, default: A note. } }
  steps:
    - { id: note, file.read: { path: note.txt, check: false } }
    - id: a
      ai.agent: { prompt: "\${{ inputs.task }}", cwd: work, data: { note: "\${{ inputs.note + steps.note.text }}" } }
  outputs: { text: "\${{ steps.a.text }}" }
`;
const COMMAND = `
  import { execSync, spawn } from 'node:child_process';
  import { writeFileSync } from 'node:fs';
  const task = process.argv.at(-1);
  let login = '';
  try { login = String(execSync('git credential fill', { input: 'url=http://127.0.0.1:1\\n', stdio: 'pipe' })); } catch {}
  writeFileSync('seen.json', JSON.stringify({ task, env: process.env, login }));
  if (task.startsWith('crash')) { console.error('Out of memory'); process.exit(1); }
  if (task.startsWith('leave')) {
    const server = spawn(process.execPath, ['-e', 'setTimeout(() => {}, 100000)'], { stdio: 'ignore', detached: true });
    server.unref();
    writeFileSync('pid', String(server.pid));
  }
  if (task.startsWith('hang')) {
    console.log('Thinking hard.');
    writeFileSync('pid', String(spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)']).pid));
  } else console.log('Done.');
`;

function setUp(kind: 'command' | 'acp', more = {}) {
  const script = kind === 'acp' ? join(ROOT, 'test/ai/acp-agent.mjs') : '../agent.mjs';
  const config = JSON.stringify({ agent: { [kind]: [process.execPath, script], ...more } });
  const env = {
    DEEPSEEK_API_KEY: KEY,
    DEEPSEEK_BASE_URL: 'http://127.0.0.1:1',
    GITHUB_TOKEN: 'a-forge-token',
    SSH_AUTH_SOCK: 'a-socket',
  };
  return workflow(TASK, { 'tidegate.yml': config, 'agent.mjs': COMMAND, 'work/.keep': '' }, env);
}

test("a command gets the task, the model's key and no forge credential", async () => {
  const project = setUp('command', { env: { OWN_KEY: 'its-own' } });
  const helper = '[credential]\nhelper = "!echo username=me; echo password=stored; :"\n';
  writeFileSync(join(String(project.env.HOME), '.gitconfig'), helper);
  assert.is((await project.run('w', 'task=--help me', 'note=$(touch x) "q"')).outputs.text, 'Done.');
  const { task, env, login } = JSON.parse(project.read('work/seen.json'));
  assert.match(task, /^Your task:\n--help me\n.*name="note">\n\$\(touch x\) "q"\n/s);
  assert.equal(
    [env.DEEPSEEK_API_KEY, env.OWN_KEY, env.GITHUB_TOKEN, env.SSH_AUTH_SOCK, login],
    [KEY, 'its-own', undefined, undefined, ''],
  );
});

test('what a command leaves running ends with its step', async () => {
  const project = setUp('command');
  project.write({ 'workflows/w.yml': 'steps: [{ ai.agent: { prompt: leave, cwd: work } }, { sleep: 100s }]' });
  const running = project.start('run', 'w');
  const pid = Number(await until(() => project.read('work/pid')));
  await until(() => !isAlive(pid)).finally(() => running.kill());
});

test('a task too long for an argument arrives in a file', async () => {
  const project = setUp('command');
  project.write({ 'note.txt': 'long '.repeat(60_000) });
  assert.is((await project.run('w', 'task=Go')).status, 'succeeded');
  assert.match(JSON.parse(project.read('work/seen.json')).task, /holds your task.*task-\w+\.md$/);
});

test('an ACP agent works inside its folder only, and its fragments are logged as masked lines', async () => {
  const project = setUp('acp');
  const { run, outputs } = await project.run('w', 'task=write');
  assert.is(outputs.text, 'allow_once,reject_once with [masked:DEEPSEEK_API_KEY]');
  assert.equal([project.has('work/made.txt'), project.has('other.txt')], [true, false]);
  assert.match((await project.cli('logs', run)).stdout, /Let me look.*> Write a file.*reject_once with \[masked/s);
  assert.not.match(project.stored(), KEY);
});

test('an ACP agent that refuses fails the step', async () => {
  assert.match((await setUp('acp').run('w', 'task=refuse')).error.message, 'stopped early (refusal)');
});

test('an ACP agent that halts at a refused call is told to go on, and fails if it keeps halting', async () => {
  const project = setUp('acp');
  assert.is((await project.run('w', 'task=halt')).outputs.text, 'Done without it.');
  assert.match((await project.run('w', 'task=insist')).error?.message, 'keeps reaching outside');
});

test("another endpoint's key goes to DSH, and to no agent that might take it for DeepSeek's", async () => {
  const project = setUp('command');
  const model = { base_url: 'http://127.0.0.1:2', api_key: 'the-key-of-another' };
  for (const [script, key] of [
    ['agent.mjs', undefined],
    ['dsh/another.mjs', undefined],
    ['dsh.mjs', model.api_key],
    ['@deepseek-ai/dsh/bin.mjs', model.api_key],
  ]) {
    const agent = { command: [process.execPath, `../${script}`] };
    project.write({ [script]: COMMAND, 'tidegate.yml': JSON.stringify({ model, agent }) });
    await project.run('w', 'task=Go');
    assert.is(JSON.parse(project.read('work/seen.json')).env.DEEPSEEK_API_KEY, key);
  }
});

function budgeted(...tasks: string[]) {
  const project = setUp('acp', { timeout: '40s' });
  const steps = tasks.map((prompt) => ({ 'ai.agent': { prompt, cwd: 'work' } }));
  project.write({ 'workflows/w.yml': JSON.stringify({ budget: { tokens: 1000 }, steps }) });
  return project.run('w');
}

test('the tokens that an ACP agent reports count once against the budget', async () => {
  assert.match((await budgeted('spend', 'spend')).error?.message, 'used 1200 tokens');
});

test('an ACP agent is stopped in the middle of its task when the budget is spent', async () => {
  const { error } = await budgeted('loop');
  assert.equal([error.code, error.message.includes('used 1100 tokens')], ['budget', true]);
});

test('the requests of an ACP agent that reports only its last one are counted from its calls', async () => {
  assert.is((await budgeted('silent')).error?.code, 'budget');
});

for (const kind of ['command', 'acp'] as const) {
  test(`${kind}: a crash fails the step with the agent's words`, async () => {
    const { error } = await setUp(kind).run('w', 'task=crash');
    assert.equal([error.code, error.message.includes('Out of memory')], ['agent_failed', true]);
  });

  test(`${kind}: the log is live, and cancel ends the whole process tree`, async () => {
    const project = setUp(kind);
    const running = project.start('run', 'w', 'task=hang', '--json');
    const pid = Number(await until(() => project.read('work/pid')));
    const [{ run }] = await project.json('runs');
    await until(async () => (await project.cli('logs', run)).stdout.includes('Thinking hard.'));
    await project.cli('cancel', run);
    assert.is((await running.done).json.status, 'cancelled');
    await until(() => !isAlive(pid));
  });

  test(`${kind}: the deadline is real`, async () => {
    assert.is((await setUp(kind, { timeout: '1s' }).run('w', 'task=hang')).error.code, 'timeout');
  });

  test(`${kind}: a missing program names the setting`, async () => {
    const project = setUp(kind, { [kind]: ['no-such-agent'] });
    assert.match((await project.run('w', 'task=Go')).error.message, /no-such-agent.*agent\.command/);
  });
}

test.run();
