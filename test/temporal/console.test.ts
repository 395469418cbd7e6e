import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { executable, site } from '../browser/support.ts';
import { browser, signedIn } from '../console/support.ts';
import { until } from '../support/project.ts';
import { cluster, outsideWorld, startTemporal, TestWorker } from '../support/temporal.ts';

const temporal = await startTemporal();
const { env, hold, started, go } = outsideWorld();
const web = await site({
  '/': `<title>A form</title><body style="margin:0;background:#00f"><form action="/sent">
    <input name="q" style="position:absolute;left:600px;top:330px;width:80px;height:60px"></form>`,
  '/sent': '<title>Sent</title>',
});
const json = JSON.stringify;
const typed = (name: string) => [
  { 'browser.open': { url: `${web.url}/` } },
  { 'browser.type': { selector: 'input', text: name } },
  { id: 'shot', 'browser.screenshot': {} },
  { idempotent: true, shell: hold(name) },
];
const project = temporal.project(
  {
    'workflows/ship.yml': json({
      steps: [
        { id: 'build', shell: `echo compiling; ${hold('ship')}` },
        { id: 'gate', approval: { message: 'Ship it?', fields: { note: { type: 'string' } } } },
      ],
      outputs: { report: '# Shipped ${{ steps.gate.fields.note }}' },
    }),
    'workflows/stuck.yml': json({ steps: [{ shell: hold('stuck') }] }),
    'workflows/watched.yml': json({
      steps: [...typed('watched'), { id: 'seen', 'browser.snapshot': {} }],
      outputs: { title: '${{ steps.seen.title }}' },
    }),
    'workflows/doomed.yml': json({ steps: [...typed('doomed'), { 'browser.keyboard': 'Enter' }] }),
  },
  {
    settings: { heartbeat_timeout: '15s', rejoin_timeout: '15s' },
    config: { allow_hosts: ['127.0.0.1'], browser: { executable, timeout: '60s' } },
  },
);
const all = await cluster(project, 1, env);
const { server, workers } = all;
const { page, region, press, problems } = await signedIn(server);

test("a person follows a worker's run from the list, reads its log as it comes, and approves it", async () => {
  const run = await server.start('ship');
  await region('Recent runs').locator(`a[href="/runs/${run}"]`).first().click();
  await region('Details').getByText('compiling').waitFor();
  await page.getByRole('treeitem', { name: 'running build' }).waitFor();
  go('ship');
  await page.getByLabel('note').fill('today');
  await press('Approve');
  await region('Summary').getByText('Succeeded').waitFor();
  await region('Details').getByText('Shipped today').waitFor();
  assert.ok(workers[0].took(run));
});

test('a person cancels a run that is in a command', async () => {
  await page.goto(`${server.url}/runs/${await server.start('stuck')}`);
  await started('stuck');
  await press('Cancel');
  await press('Cancel the run');
  await region('Summary').getByText('Cancelled').waitFor();
});

test("a person sees a worker's screenshot and its live page, and takes that over", async () => {
  const run = await server.start('watched');
  await started('watched');
  await page.goto(`${server.url}/runs/${run}?step=shot`);
  const picture = region('Step shot').locator('img');
  await until(async () => (await picture.evaluate((image: HTMLImageElement) => image.naturalWidth)) === 1280);
  await region('Live browser').getByRole('link').click();
  const blueOf = (drawn: HTMLCanvasElement) => {
    const copy = new OffscreenCanvas(1, 1).getContext('2d');
    copy?.drawImage(drawn, 0, 0);
    return copy?.getImageData(0, 0, 1, 1).data[2] ?? 0;
  };
  await until(async () => (await region('Live page').locator('canvas').evaluate(blueOf)) > 200);
  await page.locator('.veil').waitFor({ state: 'detached' });
  await press('Take over');
  await page.getByLabel('Input for the live page').click();
  await page.locator('.click').waitFor();
  await page.keyboard.press('End');
  await page.keyboard.type('-by-me');
  await page.keyboard.press('Enter');
  assert.is((await until(() => web.hits('/sent')[0])).url, '/sent?q=watched-by-me');
  await region('Visits in default').getByText('/sent').waitFor();
  go('watched');
  assert.equal((await server.reached(run)).outputs, { title: 'Sent' });
  await page.getByText('That page is not open.').waitFor();
  assert.equal(problems, []);
});

test('the live view outlasts a restart of serve, and a run whose page died with its worker goes on nowhere', async () => {
  const run = await server.start('doomed');
  await started('doomed');
  const other = await new TestWorker(project, server, env).ready();
  await server.kill();
  await all.restartServer();
  const owners = async () => (await server.get('/api/live')).pages.map(({ owner }) => owner);
  await until(async () => (await owners()).includes(run));
  await workers[0].kill();
  go('doomed');
  assert.is((await server.reached(run)).error.code, 'worker_lost');
  assert.equal([await owners(), web.hits('/sent').length], [[], 1]);
  // What was typed is gone with the page, so the worker that comes back does not send the form either.
  await workers[0].restart();
  assert.equal([(await project.json('resume', run)).error.code, web.hits('/sent').length], ['page_lost', 1]);
  await other.kill();
});

test.after(() => Promise.all([browser.close(), all.kill()]).then(temporal.stop));
test.run();
