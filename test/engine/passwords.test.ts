import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { workflow } from '../support/project.ts';
import { serve } from '../support/server.ts';

const PASSWORD = 'hunter2';
const LOGIN = `
  inputs:
    pass: { type: string, format: password, minLength: 5 }
    pin: { type: string, writeOnly: true, default: null }
  triggers:
    - webhook: { secret: "\${{ secrets.HOOK }}" }
      if: event.body.go
      inputs: { pass: "\${{ event.body.pass }}" }
  steps:
    - approval: Go on?
    - shell: { script: 'echo "$PASS" | tee used', env: { PASS: "is \${{ inputs.pass }}" } }
    - id: inner
      call: { workflow: inner, inputs: { key: "\${{ inputs.pass }}" } }
    - { id: later, shell: cat used }
  outputs:
    got: \${{ [inputs, has(inputs.pin), steps.later.stdout] }}
`;
const INNER = `
  inputs: { key: { type: string, format: password, pattern: "^h" } }
  steps:
    - file.write: { path: inner, text: "\${{ inputs.key }}" }
`;
const login = () => workflow(LOGIN, { 'workflows/inner.yml': INNER }, { HOOK: 'a-hook-secret' });

test('a password input reaches its steps after a wait, and nothing shows it', async () => {
  const project = login();
  const dry = await project.cli('run', 'w', `pass=${PASSWORD}`, '--dry-run');
  const { run } = await project.run('w', `pass=${PASSWORD}`);
  const approved = await project.cli('approve', run, '--json');
  assert.equal(approved.json.outputs.got, [{ pass: '[masked:pass]', pin: null }, false, 'is [masked:pass]']);
  assert.equal([project.read('used'), project.read('inner')], [`is ${PASSWORD}\n`, PASSWORD]);
  const said = [dry, approved];
  for (const words of [['show', '--steps'], ['logs'], ['receipt']]) said.push(await project.cli(...words, run));
  for (const { stdout, stderr } of said) assert.not.match(stdout + stderr, PASSWORD);
  await project.cli('test', '--from-run', run);
  assert.match(project.read('workflows/w.test.yml'), 'pass: not-recorded');
});

test('no file holds a password, and a run that has succeeded must be given it again', async () => {
  const project = login();
  const keys = (run: string) => readdirSync(join(project.stateDir, 'runs', run)).filter((name) => /^key/.test(name));
  const { run } = await project.run('w', `pass=${PASSWORD}`);
  assert.not.match(project.stored(), PASSWORD);
  assert.is((await project.json('resume', run, '--reload')).status, 'waiting');
  assert.is(keys(run).length, 1);
  await project.cli('approve', run);
  assert.equal([project.read('inner'), keys(run)], [PASSWORD, []]);
  assert.not.match(project.stored(), new RegExp(`${PASSWORD}|hidden:`));
  assert.is((await project.cli('resume', run)).code, 0);
  const refused = await project.cli('resume', run, '--from', 'inner');
  assert.equal([refused.code, refused.stderr.includes('add pass=VALUE')], [2, true]);
  assert.match((await project.cli('resume', run, '--from', 'inner', 'other=1')).stderr, 'is no password');
  assert.is((await project.json('resume', run, '--from', 'inner', 'pass=hunter3')).status, 'succeeded');
  assert.equal([project.read('inner'), keys(run)], ['hunter3', []]);
});

test('a failed run keeps its password, and one that has lost its key runs nothing', async () => {
  const project = workflow(`
    inputs: { pass: { type: string, format: password } }
    steps: [{ shell: { script: 'echo "$PASS" >> used; false', env: { PASS: "\${{ inputs.pass }}" } } }, { approval: Sure? }]
  `);
  const { run } = await project.run('w', `pass=${PASSWORD}`);
  await project.cli('resume', run);
  project.write({ 'workflows/w.yml': project.read('workflows/w.yml').replace('false', 'true') });
  await project.cli('resume', run, '--reload', 'pass=hunter3');
  assert.equal(project.lines('used'), [PASSWORD, PASSWORD, 'hunter3']);
  rmSync(join(project.stateDir, 'runs', run), { recursive: true });
  assert.is((await project.json('approve', run)).error.code, 'missing_secret');
  assert.is((await project.json('resume', run, 'pass=hunter3')).status, 'succeeded');
});

test('a damaged key counts as lost, and a run without one can be cancelled', async () => {
  const project = login();
  const damaged = async (content: string) => {
    const { run } = await project.run('w', `pass=${PASSWORD}`);
    const dir = join(project.stateDir, 'runs', run);
    for (const name of readdirSync(dir)) writeFileSync(join(dir, name), content);
    return run;
  };
  const { run, error } = await project.json('approve', await damaged(''));
  assert.is(error.code, 'missing_secret');
  assert.is((await project.json('resume', run, 'pass=hunter3')).status, 'succeeded');
  assert.is((await project.json('cancel', await damaged('x'.repeat(32)))).status, 'cancelled');
});

test('an edit does not turn the password of a run into a plain input', async () => {
  const project = workflow('inputs: { pass: { type: string, format: password } }\nsteps: [{ approval: Sure? }]');
  const { run } = await project.run('w', `pass=${PASSWORD}`);
  project.write({ 'workflows/w.yml': project.read('workflows/w.yml').replace(', format: password', '') });
  assert.match((await project.cli('resume', run, '--reload')).stderr, 'as a password');
  assert.not.match(project.stored(), PASSWORD);
});

test('a receipt does not depend on the password, and a refusal does not quote it', async () => {
  const project = login();
  const hashFor = async (pass: string) =>
    (await project.json('receipt', (await project.run('w', `pass=${pass}`)).run)).inputs_sha256;
  assert.is(await hashFor(PASSWORD), await hashFor('hunter3'));
  const { code, stderr } = await project.cli('run', 'w', 'pass=abcd');
  assert.equal([code, stderr.includes('fewer than 5'), stderr.includes('abcd')], [2, true, false]);
});

test('the API and a recorded event have only the mask, which starts no run', async () => {
  const project = login();
  const server = await serve(project);
  const hook = (go: boolean) =>
    fetch(`${server.url}/hooks/w`, {
      method: 'POST',
      headers: { authorization: 'Bearer a-hook-secret', 'content-type': 'application/json' },
      body: JSON.stringify({ go, pass: go ? PASSWORD : 'filtered-out' }),
    }).then((response) => response.json());
  await hook(false);
  const { run } = await hook(true);
  assert.is((await server.get(`/api/runs/${run}`)).inputs.pass, '[masked:pass]');
  await server.stop();
  assert.not.match(project.stored(), 'filtered-out');
  assert.match((await project.cli('run', 'w', '--delivery', '2')).stderr, 'Give the password again');
});

test('check refuses every use that would journal a password', async () => {
  const { json } = await workflow(`
    inputs:
      pass: { type: string, format: password }
      given: { type: string, format: password, default: in-the-file }
      pin: { type: integer, writeOnly: true }
      nested: { type: object, properties: { pass: { type: string, writeOnly: true } } }
    concurrency: { key: "\${{ inputs.pass }}" }
    steps:
      - log: \${{ inputs.pass }}
      - file.write: { path: a, text: "\${{ inputs.pass.upper() }}" }
      - approval: { message: Code?, fields: { code: { type: string, format: password } } }
  `).cli('check', '--json');
  assert.equal(
    json.map(({ line, code }) => `${line} ${code}`),
    [3, 4, 5, 6, 8, 9, 10].map((line) => `${line} misplaced_secret`),
  );
});

test.run();
