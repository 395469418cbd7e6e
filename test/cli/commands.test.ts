import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parse } from 'yaml';
import { CLI, ROOT, Started, TestProject, until, workflow } from '../support/project.ts';

function inTerminal(project: TestProject) {
  const pty = 'import pty, sys; pty.spawn(["sh", "-c", \'stty cols 100 rows 30; exec "$@"\', "sh"] + sys.argv[1:])';
  return new Started('python3', ['-c', pty, process.execPath, CLI, 'run', 'w'], {
    cwd: project.dir,
    env: { ...project.env, NO_COLOR: '1' },
    stdio: 'pipe',
  });
}

test('init gives a project that checks, tests and runs, and replaces nothing', async () => {
  const project = new TestProject({ '.gitignore': 'dist', 'tidegate.yml': 'vars: { mine: 1 }' });
  await project.cli('init');
  assert.equal([project.read('.gitignore'), project.read('tidegate.yml')], ['dist\n.env\n', 'vars: { mine: 1 }']);
  for (const command of ['check', 'test', 'list', 'init']) assert.is((await project.cli(command)).code, 0, command);
  assert.is((await project.cli('run', 'hello', 'name=you')).stdout, 'greeting: Hello, you!\ncount: 1\n');
  assert.match((await project.cli('doctor')).stdout, /ok +store +1 run/);
});

test('doctor says that a proxy is not used, and keeps its login to itself', async () => {
  const { stdout } = await new TestProject({}, { https_proxy: 'http://me:hunter2@127.0.0.1:9' }).cli('doctor');
  assert.match(stdout, /note +network +https_proxy is set/);
  assert.not.match(stdout, 'hunter2');
});

test('every bundled workflow can be copied with all that it needs, and passes its tests', async () => {
  const names = (await new TestProject().json('list')).map(({ name }) => name);
  assert.ok(names.includes('screenshot-cleanup'));
  for (const name of names) {
    const project = new TestProject();
    assert.is((await project.cli('copy', name)).code, 0, name);
    assert.ok(project.has(join('workflows', /\$schema=(\S+)/.exec(project.read(`workflows/${name}.yml`))[1])));
    const tested = await project.cli('test', name);
    assert.is(tested.code, 0, tested.stdout + tested.stderr);
    assert.is((await project.cli('copy', name)).code, 2);
  }
});

test('the examples check, and the editor schema accepts them, the bundled workflows and their tests', async () => {
  const config = { 'tidegate.yml': 'mcp_servers: { everything: { command: [everything] } }' };
  const checked = await new TestProject(config).cli('check', join(ROOT, 'examples'));
  assert.is(checked.code, 0, checked.stderr);
  const schemaOf = (name: string) => JSON.parse(readFileSync(join(ROOT, 'schemas', `${name}.schema.json`), 'utf8'));
  const [isWorkflow, isTest] = ['workflow', 'test'].map((name) =>
    new Ajv({ strict: false, validateFormats: false }).compile(schemaOf(name)),
  );
  for (const dir of ['examples', 'workflows']) {
    for (const name of readdirSync(join(ROOT, dir)).filter((file) => /(?<!schema|tidegate)\.yml$/.test(file))) {
      const validate = name.endsWith('.test.yml') ? isTest : isWorkflow;
      assert.ok(
        validate(parse(readFileSync(join(ROOT, dir, name), 'utf8'), { merge: true })),
        `${name}: ${JSON.stringify(validate.errors?.[0])}`,
      );
    }
  }
  for (const step of [{ shel: 'x' }, { http: { ulr: 'x' } }, { log: 'x', shell: 'y' }, { sleep: 5 }])
    assert.not.ok(isWorkflow({ steps: [step] }));
  const hints = schemaOf('workflow').definitions.step.properties;
  for (const { name } of await new TestProject().json('steps')) assert.ok(hints[name].description, name);
});

test('a mistake in a command exits with 2 and says how to mend it', async () => {
  const project = workflow('inputs: { count: { type: integer } }\nsteps: [{ log: x }]');
  const cases = [
    [['chek'], 'Did you mean "check"?'],
    [['run'], 'Usage: tidegate run'],
    [['run', 'screenshot-cleenup'], 'Did you mean "screenshot-cleanup"?'],
    [['run', 'w'], '"count" is missing'],
    [['run', 'w', 'cuont=1'], 'Did you mean "count"?'],
    [['run', 'w', 'count=1.5'], 'whole number'],
    [['run', 'w', '12'], 'key=value'],
    [['run', 'w', '--count', '1'], 'count=VALUE'],
    [['run', 'w', '--dryrun'], 'Did you mean "--dry-run"?'],
    [['show', 'nothing'], 'There is no run'],
    [['steps', 'file.raed'], 'Did you mean "file.read"?'],
    [['list', '--project', 'absent'], 'does not exist'],
  ] as const;
  for (const [args, message] of cases) {
    const { code, stdout, stderr } = await project.cli(...args);
    assert.equal([code, stdout, stderr.includes(message)], [2, '', true], `${args}: ${stderr}`);
  }
  assert.equal(await project.json('runs'), []);
});

test('a pipe gets plain progress on stderr, and the same JSON from run, show and runs', async () => {
  const project = workflow('steps: [{ id: a, exec: [echo, "\\e[31mred"] }, { noisy: }]\noutputs: { n: 1 }', {
    'steps/noisy.mjs': 'export default { run() { console.log("noise"); setInterval(() => {}, 1000); } };',
  });
  const { json, stderr } = await project.cli('run', 'w', '--json');
  assert.equal(json, { run: json.run, workflow: 'w', status: 'succeeded', outputs: { n: 1 }, error: null });
  assert.match(stderr, /\[a\] red\nok +a +\d/);
  assert.not.match(stderr, /Warning/);
  assert.equal([await project.json('show', json.run), await project.json('runs')], [json, [json]]);
});

test('a terminal is asked for a missing input and an approval, and gets the step tree', async () => {
  const project = workflow(`
    inputs: { n: { type: integer, description: How many. } }
    steps:
      - { id: all, each: "\${{ range(inputs.n) }}", shell: sleep 0.5 }
      - approval: Ship?
  `);
  const terminal = inTerminal(project);
  for (const [prompt, reply] of [
    ['How many;', '2\r'],
    ['Approve?', 'y\r'],
  ]) {
    await until(() => terminal.stdout.includes(prompt), prompt);
    terminal.child.stdin.write(reply);
  }
  await until(() => terminal.stdout.includes('succeeded'));
  for (const part of [/● all/, /✓ all +shell +\S+s\r\n {2}✓ 0 +\S+s\r\n {2}✓ 1/]) assert.match(terminal.stdout, part);
  await terminal.kill();
});

test('pasted lines answer one question each, and a password among them is not echoed', async () => {
  const project = workflow(`
    inputs: { user: { type: string }, pass: { type: string, format: password } }
    steps: [{ file.write: { path: got, text: "\${{ inputs.user }} \${{ inputs.pass }}" } }]
  `);
  const terminal = inTerminal(project);
  await until(() => terminal.stdout.includes('user (text)'));
  terminal.child.stdin.write('ann\rhunter2\r');
  await until(() => terminal.stdout.includes('succeeded'));
  assert.equal([project.read('got'), terminal.stdout.includes('hunter2')], ['ann hunter2', false]);
  await terminal.kill();
  assert.match((await project.cli('run', 'w', 'user=ann', 'pass=')).stderr, /pass.*required|needs.*pass|missing/);
});

test("a user's step is checked and typed like ours", async () => {
  const step = `export default {
    name: 'acme.double', description: 'Doubles.', effect: 'read',
    input: { type: 'object', properties: { n: { type: 'number' }, by: { type: 'number', default: 2 } }, required: ['n'] },
    output: { type: 'object', properties: { result: { type: 'number' } }, required: ['result'] },
    run({ n, by }) {
      if (n < 0) throw Object.assign(new Error('Too low.'), { code: 'negative' });
      return { result: n === 0 ? 'zero' : n * by, at: new Date(0) };
    } };`;
  const text = (args: string, field: string) =>
    `inputs: { n: { type: number } }\nsteps: [{ id: a, acme.double: ${args} }]\noutputs: { v: "\${{ steps.a${field} }}" }`;
  const project = workflow(text('{ n: "${{ inputs.n }}" }', ''), {
    'steps/double.mjs': step,
    'workflows/bad.yml': text('{ n: x, extra: 1 }', '.reslt'),
    'steps/broken.mjs': 'export default { efect: 1 }',
  });
  assert.equal(
    (await project.json('check')).map(({ code }) => code),
    ['invalid_step', 'wrong_type', 'unknown_key', 'unknown_field'],
  );
  project.write({ 'steps/broken.mjs': 'export const helper = 1;' });
  assert.equal((await project.run('w', 'n=4')).outputs.v, { result: 8, at: '1970-01-01T00:00:00.000Z' });
  assert.equal(
    [(await project.run('w', 'n=0')).error.code, (await project.run('w', 'n=-1')).error.code],
    ['invalid_output', 'negative'],
  );
  assert.match((await project.cli('steps', 'acme.double')).stdout, /by +number +Default: 2/);
});

test('--event goes through the filter and the mapping', async () => {
  const project = workflow(
    'inputs: { n: { type: integer } }\ntriggers: [{ webhook: { secret: "${{ secrets.S }}" }, if: event.body.n > 0, inputs: { n: "${{ event.body.n }}" } }]\nsteps: [{ log: x }]\noutputs: { got: "${{ [inputs.n, run.trigger] }}" }',
    { 'yes.json': '\ufeff{"n": 2}', 'no.json': '{"body": {"n": 0}}' },
  );
  assert.equal((await project.run('w', '--event', 'yes.json')).outputs.got, [2, 'webhook']);
  assert.equal((await project.run('w', '--event', 'yes.json', 'n=9')).outputs.got, [9, 'webhook']);
  assert.match((await project.cli('run', 'w', '--event', 'no.json')).stderr, '"event.body.n > 0" is false');
});

test('after a rollback, the hint on resuming asks for a step', async () => {
  const hint = async (cleanup: string) =>
    (await workflow(`steps: [{ fail: no }]\nfinally: [${cleanup}]`).cli('run', 'w')).stderr;
  assert.match(await hint('{ file.write: { path: undone, text: x } }'), /Resume it with: .* --from STEP\n/);
  assert.not.match(await hint('{ log: bye }'), '--from');
  const inner = 'steps: [{ fail: no }]\nfinally: [{ file.write: { path: undone, text: x } }]';
  const calling = workflow('steps: [{ call: { workflow: inner } }]', { 'workflows/inner.yml': inner });
  assert.match((await calling.cli('run', 'w')).stderr, '--from STEP');
});

test.run();
