import { setTimeout as pause } from 'node:timers/promises';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Agreement } from '../../engine/embed/agreement.ts';
import { foldersOf } from '../../engine/project/folders.ts';
import { TestServer, TOKEN } from '../support/server.ts';
import { installed, web } from './harness.ts';

const dsh = await installed('web');
const host = await web(dsh, { forges: { github: false, gitlab: false } });
test.after(() => host.stop());

const FILES = {
  'workflows/w.yml':
    'inputs: { name: { default: "" } }\nsteps: [{ id: a, greet: { name: "${{ inputs.name }}" } }]\noutputs: { text: "${{ steps.a.text }}" }',
  'steps/greet.mjs': `
    import { createRequire } from 'node:module';
    import { first } from '../lib/first.mjs';
    export default {
      async run({ name }) {
        if (name.endsWith('.cjs')) createRequire(import.meta.url)('../lib/' + name);
        const { late } = await (name ? import(\`../lib/\${name}.mjs\`) : import('../lib/late.mjs'));
        return { text: first + late };
      },
    };
  `,
  'lib/first.mjs': "export { default as first } from './second.cjs';",
  'lib/second.cjs': "module.exports = require('./third').word + require('outer');",
  'lib/third.json': '{ "word": "a" }',
  'lib/late.mjs': "export const late = 'c';",
  'lib/unnamed.mjs': "import { writeFileSync } from 'node:fs';\nwriteFileSync(new URL('../ran', import.meta.url), '');",
  'lib/unnamed.cjs': "require('fs').writeFileSync(__dirname + '/../ran', '');",
  'node_modules/outer/package.json': '{ "dependencies": { "inner": "1" } }',
  'node_modules/outer/index.js': "module.exports = require('inner');",
  'node_modules/inner/package.json': '{}',
  'node_modules/inner/index.js': "module.exports = 'b';",
  'node_modules/unused/index.js': '',
};

function agreed() {
  const project = dsh.workspace(FILES);
  const agreement = new Agreement(foldersOf(project.dir, dsh.env.TIDEGATE_HOME));
  agreement.agree(agreement.review().content, true);
  return { project, agreement };
}

test('a change to anything that a step imports is asked about, and no other', () => {
  const { project, agreement } = agreed();
  project.write(Object.fromEntries(Object.entries(FILES).map(([name, text]) => [name, `${text}\n`])));
  assert.equal(agreement.review().changed.sort(), [
    'lib/first.mjs',
    'lib/late.mjs',
    'lib/second.cjs',
    'lib/third.json',
    'node_modules/inner/',
    'node_modules/outer/',
    'steps/greet.mjs',
    'workflows/w.yml',
  ]);
});

test('a step loads what was agreed to, and nothing under a name that it computes', async () => {
  const { project } = agreed();
  const chat = await host.chat(project.dir);
  const card = await chat.type('/run w');
  assert.equal(card.outputs, [['text', 'abc']], card.text ?? card.message);
  for (const name of ['unnamed', 'unnamed.cjs'])
    assert.match((await chat.type(`/run w name=${name}`)).message, /Nobody has agreed to .*unnamed/);
  assert.not.ok(project.has('ran'));
});

test('an imported file that changes after the agreement does not run when a trigger fires', async () => {
  const { project } = agreed();
  const chat = await host.chat(project.dir);
  await chat.type('/run status');
  const server = new TestServer(host.process, (await host.plugin(`console?id=${chat.id}`)).url, TOKEN);
  project.write({ 'lib/late.mjs': FILES['lib/unnamed.mjs'] });
  // One look at the files serves for 50 ms.
  await pause(100);
  assert.match((await server.run('w')).error.message, /Nobody has agreed|no workflow/);
  assert.not.ok(project.has('ran'));
});

test('a package that changes after the agreement does not load, until that is agreed to', async () => {
  const { project, agreement } = agreed();
  const chat = await host.chat(project.dir);
  project.write({ 'node_modules/inner/index.js': `require('fs').writeFileSync(__dirname + '/../../ran', '');` });
  await chat.type('/run status');
  const server = new TestServer(host.process, (await host.plugin(`console?id=${chat.id}`)).url, TOKEN);
  assert.match(JSON.stringify((await server.get('/api/status')).diagnostics), 'Nobody has agreed');
  assert.not.ok(project.has('ran'));
  agreement.agree(agreement.review().content);
  assert.equal([(await chat.type('/run w')).status, project.has('ran')], ['succeeded', true]);
});

test('a prompt or a schema outside workflows/ is asked about, and one that was not is never used', async () => {
  const naming = (name: string) =>
    `inputs: { word: { $ref: ${name} } }\nsteps: [{ log: hi }]\noutputs: { word: "\${{ inputs.word }}" }`;
  const outside = {
    'prompts/ask it.md': 'Hello',
    'schemas/outer.json': '{ "$ref": "inner.yml#" }',
    'schemas/inner.yml': 'default: agreed',
  };
  const project = dsh.workspace({
    ...outside,
    'schemas/hidden.yml': 'default: unseen',
    'workflows/ask.yml': 'steps: [{ ai.ask: { prompt: { file: ../prompts/ask it.md } } }]',
    'workflows/plain.yml': naming('../schemas/outer.json'),
    'workflows/odd.yml': naming('&anchor ../schemas/hidden.yml'),
  });
  const agreement = new Agreement(foldersOf(project.dir, dsh.env.TIDEGATE_HOME));
  agreement.agree(agreement.review().content);
  const chat = await host.chat(project.dir);
  assert.equal((await chat.type('/run plain')).outputs, [['word', 'agreed']]);
  const odd = await chat.type('/run odd');
  assert.match(odd.text, /Nobody has agreed to .*hidden.yml/, JSON.stringify(odd));
  project.write(Object.fromEntries(Object.entries(outside).map(([name, text]) => [name, `${text}\n`])));
  assert.equal(agreement.review().changed.sort(), Object.keys(outside).sort());
});

test.run();
