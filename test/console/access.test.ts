import { request } from 'node:http';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { site } from '../browser/support.ts';
import { until, workflow } from '../support/project.ts';
import { serve, TestServer } from '../support/server.ts';
import { browser, signedIn, visitor } from './support.ts';

test.after(() => browser.close());

const PLAIN = 'steps: [{ log: x }]';

test('the printed link signs in, and leaves nothing in the address, the log or at other ports', async () => {
  const project = workflow(PLAIN, {}, { TIDEGATE_TOKEN: 'a token+with&odd=signs' });
  const server = await serve(project);
  const neighbour = await site({ '/': 'Another program' });
  const { page, context, region } = await visitor();
  await page.goto(await until(() => /console: (\S+)/.exec(server.process.stdout)?.[1]));
  await region('Recent runs').waitFor();
  assert.is(page.url(), `${server.url}/`);
  await page.goto(neighbour.url);
  assert.is(neighbour.requests[0].headers.cookie, undefined);
  assert.equal(await context.cookies(), []);

  await page.goto(`${server.url}/runs`);
  await page.getByText('No runs.').waitFor();
  const key = await page.evaluate(() => localStorage.getItem('tidegate.session') ?? '');
  const asSession = new TestServer(server.process, server.url, key);
  assert.is((await asSession.api('GET', '/api/runs')).status, 200);
  assert.is((await asSession.api('POST', '/api/session')).status, 401);
  for (const secret of [key, 'odd=signs', 'odd%3Dsigns']) assert.not.ok(server.process.stderr.includes(secret));
  assert.not.ok(project.stored().includes(key));
  await page.getByRole('button', { name: 'Sign out' }).click();
  await page.getByRole('heading', { name: 'Sign in' }).waitFor();
  assert.is((await asSession.api('GET', '/api/runs')).status, 401);
  await server.stop();
});

test('a wrong link asks for the token; a session outlasts a restart, and ends with a new token', async () => {
  const project = workflow(PLAIN);
  let server = await serve(project);
  const { port } = new URL(server.url);
  const { page } = await visitor();
  assert.is((await page.goto(`${server.url}/runs?token=wrong`))?.status(), 401);
  await page.getByText('That is not the token').waitFor();
  await page.getByLabel('Token').fill(` ${server.token} `);
  await page.keyboard.press('Enter');
  await page.getByText('No runs.').waitFor();
  await server.stop();
  await page.getByText('This page catches up').waitFor();
  server = await serve(project, '--port', port);
  await page.getByText(await server.start('w')).waitFor();
  await server.stop();
  project.env.TIDEGATE_TOKEN = 'another-token-for-tests';
  server = await serve(project, '--port', port);
  await page.getByRole('heading', { name: 'Sign in' }).waitFor();
  await server.stop();
});

test('markup from a run or a webhook stays text, and Markdown fetches nothing', async () => {
  const outside = await site({});
  const markup = `<img src="${outside.url}/a" onerror="document.title='ran'">`;
  const text = `# Title\n\n${markup}\n\n![picture](${outside.url}/b) [bad](javascript:alert(1)) [good](${outside.url}/c)`;
  const project = workflow(`
    inputs: { text: { type: string } }
    triggers: [{ webhook: { secret: "\${{ secrets.HOOK }}" }, inputs: { text: "\${{ event.body.text }}" } }]
    steps: [{ log: "\${{ inputs.text }}" }, { approval: "\${{ inputs.text }}" }]
    outputs: { text: "\${{ inputs.text }}" }
  `);
  project.env.HOOK = 'the-secret-of-the-hook';
  const server = await serve(project);
  const { page, region, press, problems } = await signedIn(server);
  await server.api(
    'POST',
    '/hooks/w',
    { text },
    { authorization: `Bearer ${project.env.HOOK}`, 'content-type': 'application/json' },
  );
  await region('Waiting for you').getByText(markup).waitFor();
  await press('Approve');
  await region('Recent deliveries').getByText('Succeeded').waitFor();
  await region('Recent deliveries').getByRole('link', { name: 'POST /hooks/w' }).click();
  await page.locator('.markdown').getByText(markup).waitFor();
  assert.equal(await page.locator('.markdown a').allTextContents(), ['picture', 'good']);
  assert.is(await page.locator('main img').count(), 0);
  assert.equal([outside.requests, problems], [[], []]);
  const policy = (await server.request('/')).headers.get('content-security-policy');
  assert.match(policy ?? '', /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'$/);
  await server.stop();
});

test('a request that offers HTTP/2 keeps its body', async () => {
  const server = await serve(workflow('inputs: { n: { type: integer } }\nsteps: [{ log: x }]'));
  const headers = { authorization: `Bearer ${server.token}`, connection: 'Upgrade', upgrade: 'h2c' };
  const status = await new Promise((resolve) =>
    request(`${server.url}/api/workflows/w/runs`, { method: 'POST', headers }, (reply) =>
      resolve(reply.resume().statusCode),
    ).end('{"inputs":{"n":1}}'),
  );
  assert.is(status, 202);
  await server.stop();
});

test.run();
