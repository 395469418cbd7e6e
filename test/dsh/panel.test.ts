import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { toolScript } from '../support/dsh.ts';
import { localServer } from '../support/http.ts';
import { until } from '../support/project.ts';
import { chromium, needs } from '../support/tools.ts';
import { installed, visit, web } from './harness.ts';

const PAGE = `<title>Shop</title><body style="background: rgb(0, 128, 255); font: 40px sans-serif"><h1>The shop</h1>
  <button style="font: inherit" onclick="document.body.style.background = 'rgb(0, 200, 0)'">Buy</button>`;
const site = await localServer((_, response) => response.writeHead(200, { 'content-type': 'text/html' }).end(PAGE));
const dsh = await installed('web');
const config = { allow_hosts: [new URL(site.url).host], browser: { executable: await needs('Chromium', chromium) } };
dsh.write({
  'tidegate/tidegate.yml': JSON.stringify(config),
  'tidegate/workflows/hello.yml': 'steps: [{ id: greet, shell: echo hello }]',
});
const host = await web(dsh, { forges: { github: false, gitlab: false } });
const ui = await visit(host, dsh.workspace().dir);
const { page } = ui;
const frame = page.frameLocator('.tg-panel iframe');
const share = async () => Math.round((100 * ((await page.locator('.tg-panel').boundingBox())?.width ?? 0)) / 1440);
const isFolded = async () => (await page.locator('[data-sidebar-collapsed]').count()) > 0;

/** The colour in the middle of the live view, to the nearest 50. */
const colour = () =>
  frame.locator('[aria-label="Live page"] canvas').evaluate((canvas: HTMLCanvasElement) => {
    const copy = new OffscreenCanvas(3, 3).getContext('2d');
    copy?.drawImage(canvas, 0, 0, 3, 3);
    const pixel = copy?.getImageData(1, 1, 1, 1).data ?? [];
    return [...pixel]
      .slice(0, 3)
      .map((part) => Math.round(part / 50) * 50)
      .join();
  });

async function dragTo(x: number) {
  await page.locator('.tg-panel > hr').hover();
  await page.mouse.down();
  await page.mouse.move(x, 400, { steps: 4 });
  await page.mouse.up();
}

test.after(async () => {
  await ui.shot('panel-end');
  await ui.close();
  await host.stop();
});

test('the model browses a local page while the panel shows it', async () => {
  let isSeen = false;
  const script = toolScript(
    [
      { name: 'tidegate_browser_open', arguments: { url: site.url } },
      { name: 'tidegate_browser_snapshot', arguments: {} },
      { name: 'tidegate_browser_click', arguments: { role: 'button', name: 'Buy' } },
      { name: 'tidegate_browser_screenshot', arguments: {} },
    ],
    'I bought it.',
  );
  dsh.model.script = async (asked) => {
    if (asked.toolResults.length === 2) await until(() => isSeen, 'the panel', 180_000);
    return script(asked);
  };
  await ui.type('Buy it.');
  await until(() => dsh.model.asked.some(({ toolResults }) => toolResults.length === 2));
  await page.getByRole('button', { name: 'Open Tidegate' }).click();
  await frame.getByText('1 tab').waitFor();
  await ui.shot('panel-overview');
  await page.getByRole('button', { name: "This chat's page" }).click();
  await until(async () => (await colour()) === '0,150,250');
  isSeen = true;
  await until(async () => (await colour()) === '0,200,0');
  await page.getByText('I bought it.').first().waitFor();
  await ui.shot('panel-browser');
  const results = dsh.model.asked.findLast(({ tools }) => tools.length > 0)?.toolResults ?? [];
  assert.match(results[1], /button "Buy"/);
  assert.match(results[3], 'This model takes no images');
});

test('the divider moves between 10% and 80%, and a wide panel folds the session list', async () => {
  await dragTo(20);
  await until(async () => (await share()) === 80 && (await isFolded()));
  await ui.shot('panel-wide');
  await dragTo(1430);
  await until(async () => (await share()) === 10 && !(await isFolded()));
  await dragTo(720);
  await until(async () => (await share()) === 50 && (await isFolded()));
  const composer = await page.locator('textarea').first().boundingBox();
  assert.ok(composer && composer.x + composer.width <= 720, 'the chat is beside the panel');
  await page.getByRole('button', { name: 'Close Tidegate' }).click();
  await until(async () => !(await isFolded()));
});

test("a card opens its run in the panel, which follows DSH's theme", async () => {
  await ui.type('/run hello');
  await ui.card.getByRole('button', { name: 'Details' }).click();
  await frame.getByText('greet').first().waitFor();
  await page.emulateMedia({ colorScheme: 'dark' });
  await page.locator('body[data-ds-dark-theme]').waitFor();
  const variable = (body: Element, name: string) => getComputedStyle(body).getPropertyValue(name).trim();
  const wanted = await page.locator('body').evaluate(variable, '--dsw-alias-bg-base');
  await until(async () => (await frame.locator('body').evaluate(variable, '--tg-bg')) === wanted);
  await ui.type('/run list');
  await ui.card.getByText('issue-autofix').waitFor();
  await ui.shot('panel-dark');
  await page.getByLabel('Project').selectOption('user');
  await frame.getByText(/^tidegate · /).waitFor();
});

test.run();
