import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { MODEL_KEY, modelServer } from '../support/model.ts';
import { until, workflow } from '../support/project.ts';
import { serve } from '../support/server.ts';
import { browser, signedIn } from './support.ts';

test.after(() => browser.close());

test('a step shows its attempts, arguments, log and tokens', async () => {
  const model = await modelServer(['An answer.']);
  const steps = `
    steps:
      - { id: flaky, retry: { max: 1, delay: 10ms }, shell: "test -f tried || { touch tried; echo first try; exit 3; }" }
      - { id: ask, ai.ask: { prompt: A question. } }
  `;
  const server = await serve(workflow(steps, {}, { DEEPSEEK_BASE_URL: model.url, DEEPSEEK_API_KEY: MODEL_KEY }));
  const { run } = await server.run('w');
  const { page, region, press, problems } = await signedIn(server, `/runs/${run}`);
  await region('Graph').getByRole('button', { name: 'succeeded flaky' }).click();
  await region('Step flaky@2').getByText('touch tried').waitFor();
  await press('failed Attempt 1');
  await region('Step flaky').locator('.log').getByText('first try').waitFor();
  await page.getByRole('treeitem', { name: 'ask' }).click();
  for (const text of ['120 tokens', 'A question.', 'An answer.'])
    await region('Step ask').getByText(text).first().waitFor();
  assert.equal(problems, []);
  await server.stop();
});

test('of 10,000 items only those in sight are drawn, and the one that failed can be found', async () => {
  const server = await serve(
    workflow(`
      inputs: { items: { type: array, items: { type: integer } } }
      steps:
        - { id: all, each: "\${{ inputs.items }}", continue_on_error: true, set: { n: "\${{ 1 / (item - 7777) }}" } }
    `),
  );
  const { run } = await server.run('w', { items: [...Array(10_000).keys()] });
  const { page, region } = await signedIn(server, `/runs/${run}`);
  await region('Graph').getByText('10,000 times, 1 failed').waitFor();
  await page.getByRole('treeitem').click();
  await region('Step all').waitFor();
  await page.keyboard.press('ArrowRight');
  await page.getByRole('treeitem', { name: '#0' }).waitFor();
  await page.keyboard.press('End');
  await page.getByRole('treeitem', { name: '#9999', selected: true }).waitFor();
  assert.ok((await page.getByRole('treeitem').count()) < 50);
  await page.getByRole('searchbox').fill('failed');
  await page.getByRole('treeitem', { name: 'all/7777' }).click();
  await region('Step all/7777').getByRole('alert').waitFor();
  await server.stop();
});

test("a run's error leads to the step that failed", async () => {
  const server = await serve(workflow('steps: [{ id: copy, name: Copy the notes, shell: exit 3 }]'));
  const { page, region } = await signedIn(server, `/runs/${(await server.run('w')).run}`);
  await page.getByRole('alert').getByRole('link', { name: 'Show the step' }).click();
  await region('Step copy').getByText('exit 3').waitFor();
  await server.stop();
});

test('steps that a resume forgets leave the timeline', async () => {
  const project = workflow('steps: [{ id: gate, approval: Go? }, { id: after, fail: No. }]');
  const server = await serve(project);
  const id = await server.start('w');
  const { page, press } = await signedIn(server, `/runs/${id}`);
  await press('Approve');
  await page.getByRole('treeitem', { name: 'failed after' }).waitFor();
  await server.reached(id);
  await server.api('POST', `/api/runs/${id}/resume`, { from: 'gate' });
  await page.getByRole('treeitem', { name: 'waiting gate' }).waitFor();
  await until(async () => (await page.getByRole('treeitem').count()) === 1);
  await server.stop();
});

test('a workflow shows its mistakes, and then the mended file', async () => {
  const project = workflow('steps: [{ shel: x }]');
  const server = await serve(project);
  const { page, region } = await signedIn(server, '/workflows/w');
  await page.getByRole('alert').getByText('w.yml:1:').waitFor();
  project.write({ 'workflows/w.yml': 'steps: [{ id: mended, log: x }]' });
  await region('Graph').getByText('mended').waitFor();
  await server.stop();
});

test.run();
