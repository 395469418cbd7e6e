import { createHmac } from 'node:crypto';
import { utimesSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { until } from '../support/project.ts';
import { needs } from '../support/tools.ts';
import { windowsProjects } from '../support/windows.ts';

const project = await needs('Node for Windows, and Wine', windowsProjects);
const LONG_MS = 180_000;

test('a copied workflow passes its tests, and prunes a folder', async () => {
  const p = project({ 'my shots/old.png': 'x', 'my shots/new.png': 'x' });
  utimesSync(p.path('my shots/old.png'), 0, 0);
  assert.is((await p.cli('copy', 'screenshot-cleanup')).code, 0);
  assert.match((await p.cli('test')).stdout, /[1-9] passed, 0 failed/);
  assert.is((await p.run('screenshot-cleanup', 'dir=my shots')).outputs.deleted, 1);
  assert.equal([p.has('my shots/old.png'), p.has('my shots/new.png')], [false, true]);
});

test("a user's step, a list of files and a guarded path work with backslashes", async () => {
  const p = project({
    'steps/four.mjs': `const schema = { type: 'object' };
      export default { name: 'four', description: '', effect: 'pure', input: schema, output: schema, run: () => ({ n: 4 }) };`,
    'workflows/w.yml': `
      inputs: { name: { type: string } }
      steps:
        - { id: four, four: {} }
        - file.write: { path: "out/\${{ inputs.name }}", text: "\${{ toJson(steps.four) }}" }
        - { id: found, file.list: { dir: out, glob: "**/*.txt" } }
      outputs: { names: "\${{ steps.found.files.map(f, f.name) }}" }`,
  });
  assert.equal((await p.run('w', 'name=deep\\a.txt')).outputs, { names: ['deep/a.txt'] });
  assert.is(p.read('out/deep/a.txt'), '{"n":4}');
  assert.is((await p.run('w', 'name=..\\up.txt')).error.code, 'unsafe_path');
});

test('a program in the working folder is not taken for the one on the PATH', async () => {
  const p = project({
    'clone/node.cmd': '@echo planted',
    'clone/tool.cmd': '@echo on purpose',
    'workflows/w.yml': `
      steps:
        - { id: real, exec: { command: [node, -p, 1 + 1], cwd: clone } }
        - { id: named, exec: { command: [./tool], cwd: clone } }
        - { id: bare, continue_on_error: true, exec: { command: [tool], cwd: clone } }
      outputs:
        all: \${{ [steps.real.stdout, steps.named.stdout, run.errors.?bare.code.orValue("")] }}`,
  });
  assert.equal((await p.run('w')).outputs.all, ['2', 'on purpose', 'not_found']);
});

test('env replaces an inherited variable however its name is cased', async () => {
  const p = project({
    'workflows/w.yml': `
      steps: [{ id: a, exec: { command: [node, -p, process.env.COLOUR], env: { colour: new } } }]
      outputs: { colour: "\${{ steps.a.stdout }}" }`,
  });
  p.env.COLOUR = 'old';
  assert.is((await p.run('w')).outputs.colour, 'new');
});

test('a timeout ends the command even where taskkill fails', async () => {
  const p = project({
    'workflows/w.yml': 'steps: [{ timeout: 2s, exec: [node, -e, "setTimeout(() => {}, 600000)"] }]',
  });
  const run = p.start('run', 'w', '--json');
  await until(() => run.code !== null, 'the run to end', LONG_MS);
  assert.is(run.json.error.code, 'timeout');
});

test('the server takes webhooks and files, and a run outlives its killed process', async () => {
  const p = project({
    '.env': 'HOOK=a-secret-for-the-hook\r\n',
    'inbox/.keep': '',
    'workflows/hook.yml': `
      triggers: [{ webhook: { secret: "\${{ secrets.HOOK }}" } }]
      steps:
        - file.write: { path: marks.txt, append: true, text: "before\\n" }
        - approval: Go on?
        - file.write: { path: marks.txt, append: true, text: "after\\n" }`,
    'workflows/inbox.yml': `
      inputs: { path: { type: string } }
      triggers: [{ files: ["inbox/*.csv"], inputs: { path: "\${{ event.path }}" } }]
      steps:
        - { id: read, file.read: "\${{ inputs.path }}" }
        - file.write: { path: copy.txt, text: "\${{ steps.read.text }}" }`,
  });
  const server = p.start('serve', '--port', '0');
  const url = await until(() => /listening on (\S+)/.exec(server.stdout)?.[1], 'the server', LONG_MS);
  p.write({ 'inbox/a.csv': 'a,b' });
  await until(() => p.read('copy.txt') === 'a,b', 'the file trigger', LONG_MS);
  const signature = `sha256=${createHmac('sha256', 'a-secret-for-the-hook').update('{}').digest('hex')}`;
  const headers = { 'x-hub-signature-256': signature, 'content-type': 'application/json' };
  const { run } = await (await fetch(`${url}/hooks/hook`, { method: 'POST', headers, body: '{}' })).json();
  await until(async () => (await p.json('show', run)).status === 'waiting', 'the approval', LONG_MS);
  await server.kill();
  assert.is((await p.json('approve', run)).status, 'succeeded');
  assert.equal(p.lines('marks.txt'), ['before', 'after']);
});

test.run();
