import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { installDsh, toolScript } from '../support/dsh.ts';
import { modelServer } from '../support/model.ts';
import { workflow } from '../support/project.ts';
import { needs } from '../support/tools.ts';

const dsh = await needs('DSH', installDsh);
const TASK = 'steps: [{ id: a, ai.agent: Write a note. }]\noutputs: { text: "${{ steps.a.text }}" }';

test('with no config, the agent is DSH in headless mode', async () => {
  const write = { name: 'write', arguments: { file_path: 'note.txt', content: 'A note.' } };
  const model = await modelServer(toolScript([write], 'I wrote it.'));
  const project = workflow(TASK, {}, { ...dsh.env(model), PATH: dsh.path });
  assert.is((await project.run('w')).outputs.text, 'I wrote it.');
  assert.is(project.read('note.txt'), 'A note.');
  assert.match((await project.cli('doctor')).stdout, /agent.*\.bin.dsh/);
});

test("a model error in DSH fails the step with DSH's message", async () => {
  const model = await modelServer([{ status: 402, text: 'Insufficient Balance' }]);
  const { error } = await workflow(TASK, {}, { ...dsh.env(model), PATH: dsh.path }).run('w');
  assert.equal([error.code, error.message.includes('Insufficient Balance')], ['agent_failed', true]);
});

test.run();
