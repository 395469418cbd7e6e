import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { workflow } from '../support/project.ts';
import { serve } from '../support/server.ts';
import { browser, signedIn } from './support.ts';

test.after(() => browser.close());

const server = await serve(
  workflow(`
    inputs:
      id: { type: integer, default: 1 }
      ids: { type: object, default: {} }
    triggers: [{ cron: "0 0 1 1 *" }, { mcp: {} }]
    steps: [{ log: x }]
  `),
);
test.after(() => server.stop());

test('a long number in a form is never rounded', async () => {
  const { page, press } = await signedIn(server, '/workflows/w');
  await page.getByLabel('ids', { exact: true }).fill('{"order": 9007199254740993}');
  await press('Run');
  await page.waitForURL(/\/runs\//);
  assert.equal((await server.get(`/api${new URL(page.url()).pathname}`)).inputs.ids, { order: '9007199254740993' });

  await page.goBack();
  await page.getByLabel('id', { exact: true }).fill('9007199254740993');
  await press('Run');
  await page.getByRole('alert').getByText('9007199254740993').waitFor();
});

test('each trigger has its own status where the host arms only some kinds', async () => {
  const { page, region } = await signedIn(server, '/deliveries');
  const status = await server.get('/api/status');
  const triggers = status.triggers.filter(({ kind }: { kind: string }) => kind === 'mcp');
  await page.route('**/api/status', (route) => route.fulfill({ json: { ...status, triggers } }));
  await page.goto(`${server.url}/workflows/w`);
  await region('Triggers').getByText('Not armed').waitFor();
  assert.match(await region('Triggers').innerText(), /cron.*Not armed\s+mcp\s+Armed/s);
});

test.run();
