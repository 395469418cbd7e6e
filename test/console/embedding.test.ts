import { cpSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { bundleForNode } from '../../scripts/bundle.ts';
import { html, site } from '../browser/support.ts';
import { ROOT, Started, scratch, until, workflow } from '../support/project.ts';
import { TOKEN } from '../support/server.ts';
import { browser, visitor } from './support.ts';

test.after(() => browser.close());

/** A program that calls `startServer`, in a copy of `dist`, where the engine looks for its files. */
async function host(origin: string): Promise<string> {
  const dir = scratch();
  cpSync(join(ROOT, 'dist'), join(dir, 'dist'), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), join(dir, 'node_modules'), 'junction');
  const source = (file: string) => JSON.stringify(join(ROOT, 'engine', file));
  writeFileSync(
    join(dir, 'host.mjs'),
    `import { Project } from ${source('project/project.ts')};
    import { startServer } from ${source('server/server.ts')};
    startServer(new Project('.'), { port: 0, write() {}, frameOrigins: ['${origin}'] }).then(({ url }) => console.log(url));`,
  );
  await bundleForNode({ host: join(dir, 'host.mjs') }, join(dir, 'dist'), { version: '0', id: '0' });
  return join(dir, 'dist', 'host.cjs');
}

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
  const project = workflow('steps: [{ log: x }]', {}, { TIDEGATE_TOKEN: TOKEN });
  const server = new Started(process.execPath, [await host(named.url)], { cwd: project.dir, env: project.env });
  url = await until(() => {
    assert.is(server.child.exitCode, null, server.stderr);
    return /(\S+)\n/.exec(server.stdout)?.[1];
  });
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
  await server.kill();
});

test.run();
