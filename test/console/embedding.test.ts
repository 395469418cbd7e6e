import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { html, site } from '../browser/support.ts';
import { until, workflow } from '../support/project.ts';
import { serve, TOKEN } from '../support/server.ts';
import { browser, visitor } from './support.ts';

test.after(() => browser.close());

test('only a named origin can frame the console, theme it and open its views', async () => {
  let url = '';
  const parent = () =>
    site({
      '/': (response) =>
        html(
          response,
          `<script>onmessage = ({ source, origin }) => source.postMessage(
            { type: 'tidegate:theme', theme: 'dark', variables: { '--tg-bg': 'rgb(1, 2, 3)' } }, origin)</script>
          <iframe src="${url}/browser?owner=nobody&nav=0&token=${TOKEN}"></iframe>`,
        ),
    });
  const [named, other] = [await parent(), await parent()];
  const project = workflow('steps: [{ log: x }]', { '.env': `TIDEGATE_FRAME_ORIGINS="${named.url}/, *"` });
  const server = await serve(project);
  url = server.url;
  const { page, problems } = await visitor();
  await page.goto(named.url);
  const frame = page.frameLocator('iframe');
  await frame.getByText('That page is not open.').waitFor();
  const look = (body: Element) => `${getComputedStyle(body).backgroundColor} ${getComputedStyle(body).colorScheme}`;
  await until(async () => (await frame.locator('body').evaluate(look)) === 'rgb(1, 2, 3) dark');
  await page.evaluate((origin) => frames[0].postMessage({ type: 'tidegate:open', path: '/workflows/w' }, origin), url);
  await frame.getByText('Start a run').waitFor();
  assert.is(await frame.getByRole('navigation').count(), 0);
  assert.equal(problems, []);

  await page.goto(other.url);
  await until(() => problems.some((problem) => problem.includes('frame-ancestors')));
  assert.match(server.process.stderr, 'TIDEGATE_FRAME_ORIGINS takes origins');
  await server.stop();
});

test('a .env that has become unreadable leaves the page as it is, and lets nobody frame it', async () => {
  const project = workflow('steps: [{ log: x }]', { '.env': 'TIDEGATE_FRAME_ORIGINS=http://localhost:3080' });
  const server = await serve(project);
  project.write({ '.env': Buffer.from([0x41, 0x3d, 0xff, 0x80]) });
  await server.api('POST', '/api/reload');
  const { status, headers } = await fetch(`${server.url}/runs`);
  assert.is(status, 401);
  assert.match(headers.get('content-security-policy') ?? '', "frame-ancestors 'none'");
  await server.stop();
});

test.run();
