// With no watcher, only the command itself can notice an edit.
import { readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Agreement } from '../../engine/embed/agreement.ts';
import { foldersOf } from '../../engine/project/folders.ts';
import { until } from '../support/project.ts';
import { installed, web } from './harness.ts';

const dsh = await installed('web');
const config = (word: string) => `server: { reload: manual }\nvars: { word: ${word} }`;
const giving = (word: string, head = '') => `${head}\nsteps: [{ log: hi }]\noutputs: { word: "${word}" }`;
const step = (word: string) =>
  `export default { run: async (_, context) => ({ word: '${word} ' + (await context.setting('WORD')) }) };`;
dsh.write({
  'tidegate/tidegate.yml': config('old'),
  'tidegate/.env': 'WORD=old',
  'tidegate/steps/word.mjs': step('old'),
  'tidegate/workflows/inner.yml': giving('old', 'triggers: [{ command: inner }]'),
  'tidegate/workflows/outer.yml': `
    steps: [{ id: a, call: { workflow: inner } }, { id: b, word: {} }]
    outputs: { word: "\${{ steps.a.word }} \${{ config.vars.word }} \${{ steps.b.word }}" }
  `,
});
const workspace = dsh.workspace({ 'workflows/a.yml': giving('old') });
const host = await web(dsh, { forges: { github: false, gitlab: false } });
const chat = await host.chat(join(dsh.home, 'tidegate'));
const word = async (line: string) => {
  const card = await chat.type(line);
  return card.outputs?.[0]?.[1] ?? card.message ?? card.text;
};

test.after(() => host.stop());

test('a run takes each edit of what it depends on', async () => {
  assert.is(await word('/run outer'), 'old old old old');
  const edits = [
    ['workflows/inner.yml', giving('new', 'triggers: [{ command: inner }]'), 'new old old old'],
    ['tidegate.yml', config('new'), 'new new old old'],
    ['steps/word.mjs', step('new'), 'new new new old'],
    ['.env', 'WORD=new', 'new new new new'],
  ];
  for (const [file, text, expected] of edits) {
    dsh.write({ [`tidegate/${file}`]: text });
    assert.is(await word('/run outer'), expected);
  }
  dsh.write({ 'tidegate/workflows/inner.yml': giving('newer', 'triggers: [{ command: inner }]') });
  assert.is(await word('/inner'), 'newer');
  dsh.write({ 'tidegate/workflows/screenshot-cleanup.yml': giving('mine') });
  assert.is(await word('/run screenshot-cleanup'), 'mine');
});

test('a run reads no other workflow', async () => {
  const isReported = () => readFileSync(join(dsh.home, 'tidegate/engine.log'), 'utf8').includes('outer has mistakes');
  dsh.write({ 'tidegate/workflows/outer.yml': 'steps: [{ lgo: hi }]' });
  assert.equal([await word('/run inner'), await word('/inner'), isReported()], ['newer', 'newer', false]);
  assert.match(await word('/run outer'), 'lgo');
  assert.ok(isReported());
});

test('an edit that keeps the size and the time of a file is a change', async () => {
  const file = workspace.path('workflows/a.yml');
  utimesSync(file, 1000, 1000);
  await until(() => Date.now() - statSync(file).ctimeMs > 3000);
  const agreement = new Agreement(foldersOf(workspace.dir, dsh.env.TIDEGATE_HOME));
  agreement.agree(agreement.review().content);
  writeFileSync(file, giving('new'));
  utimesSync(file, 1000, 1000);
  assert.equal(agreement.review().changed, ['workflows/a.yml']);
});

test.run();
