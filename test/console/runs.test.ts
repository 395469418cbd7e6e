import { readFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { workflow } from '../support/project.ts';
import { serve } from '../support/server.ts';
import { browser, signedIn } from './support.ts';

test.after(() => browser.close());

const GATED = `
  inputs:
    who: { type: string }
    times: { type: integer, default: 2 }
    loud: { type: boolean, default: false }
    tags: { type: array, items: { type: string }, default: [] }
  steps:
    - { id: greet, log: "hello \${{ inputs.who }}" }
    - id: gate
      approval: { message: Ship it?, fields: { note: { type: string } } }
  outputs:
    report: "# Shipped\\n\\n**\${{ steps.gate.fields.note }}**"
`;

test('a person starts a run from its form, watches it, approves it and saves its receipt', async () => {
  const project = workflow(GATED);
  const server = await serve(project);
  const { page, region, press, problems, requests } = await signedIn(server);
  await region('Next on the schedule').getByText('Bundled.').waitFor();
  await region('Nothing has run yet').getByRole('link').click();
  await page.getByRole('heading', { name: 'w', exact: true }).click();
  await page.getByText(project.path('workflows/w.yml')).waitFor();
  await page.getByLabel('times').fill('3');
  await page.getByLabel('loud').selectOption('true');
  await page.getByLabel('tags').pressSequentially('a\nb');
  await page.getByLabel('who').fill('Ada');
  await page.keyboard.press('Enter');
  await region('Summary').getByText('Waiting').waitFor();
  await region('Details').getByText('hello Ada').waitFor();
  await region('Graph').getByRole('button', { name: 'waiting gate' }).waitFor();
  const id = new URL(page.url()).pathname.split('/')[2];
  assert.equal((await server.get(`/api/runs/${id}`)).inputs, { who: 'Ada', times: 3, loud: true, tags: ['a', 'b'] });

  await page.getByLabel('note').fill('fine');
  await press('Approve');
  await region('Details').getByRole('heading', { name: 'Shipped' }).waitFor();
  await page.getByRole('treeitem', { name: 'succeeded gate' }).waitFor();
  await page.getByRole('tree').press('End');
  await region('Step gate').getByText('console', { exact: true }).waitFor();

  await press('Receipt');
  const [saved] = await Promise.all([page.waitForEvent('download'), press('Download the receipt')]);
  project.write({ 'receipt.json': readFileSync(await saved.path()) });
  assert.is((await project.cli('verify', 'receipt.json')).code, 0);
  assert.equal(problems, []);
  assert.equal(
    requests.filter((url) => !url.includes(server.url)),
    [],
  );
  await server.stop();
});

test('a run is rejected from the overview, and another is cancelled and resumed', async () => {
  const server = await serve(workflow(GATED));
  const { page, region, press, problems } = await signedIn(server);
  await region('Recent runs').getByText('No runs.').waitFor();
  const rejected = await server.start('w', { who: 'a' });
  await press('Reject');
  await page.getByLabel('Reason').fill('not today');
  await page.keyboard.press('Enter');
  await region('Recent runs').getByText('not today').waitFor();
  assert.is((await server.reached(rejected)).error.code, 'rejected');

  const id = await server.start('w', { who: 'b' });
  await region('Waiting for you').getByRole('link', { name: id }).click();
  await press('Cancel');
  await press('Cancel the run');
  await region('Summary').getByText('Cancelled').waitFor();
  await press('Resume');
  await press('Resume the run');
  await region('Waiting for you').getByText('Ship it?').waitFor();
  assert.equal(problems, []);
  await server.stop();
});

test.run();
