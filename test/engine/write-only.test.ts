import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { workflow } from '../support/project.ts';

const enter = `import { appendFileSync } from 'node:fs';
export default {
  effect: 'once',
  input: { type: 'object', properties: { door: { type: 'string' }, code: { type: 'string', writeOnly: true } } },
  run: ({ code }) => (appendFileSync('entered', code + '\\n'), {}),
};`;
const text = (code) => `steps:\n  - enter: { door: front, code: ${code} }\n  - fail: Not yet.`;

test('a writeOnly argument is not journaled, and a resume still notices its change', async () => {
  const project = workflow(text('open-sesame'), { 'steps/enter.mjs': enter });
  const { run } = await project.run('w');
  assert.match((await project.cli('show', run, '--steps')).stdout, /"door":"front","code":"\[hidden\]"/);
  assert.not.match((await project.cli('run', 'w', '--dry-run')).stdout, 'open-sesame');
  await project.cli('resume', run, '--reload');
  project.write({ 'workflows/w.yml': text('open-barley') });
  await project.cli('resume', run, '--reload');
  assert.equal(project.lines('entered'), ['open-sesame', 'open-barley']);
});

test.run();
