import { existsSync, readFileSync, utimesSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { play, site } from './support.ts';

const pages = await site({
  '/': '<style>@font-face { font-family: late; src: url(/font); font-display: block } h1 { font-family: late }</style><h1>Shop</h1>',
  '/font': (response) => setTimeout(() => response.writeHead(404).end(), 1000),
});
const shot = (id) => ({ id, 'browser.screenshot': {} });

test('a screenshot waits for a font, without which the text is not drawn yet', async () => {
  const { out } = await play([
    { 'browser.open': pages.url },
    shot('first'),
    { 'browser.wait': { time: '1500ms' } },
    shot('later'),
  ]);
  assert.ok(readFileSync(out.first.path).equals(readFileSync(out.later.path)));
});

test('the hourly screenshot-cleanup knows the names that browser steps give', async () => {
  const { out, project } = await play([{ 'browser.open': pages.url }, shot('own')], {
    browser: { screenshots: { dir: 'shots' } },
    files: { 'shots/holiday.png': '', 'hour.json': '{"scheduled_at":"2027-01-31T09:00:00.000Z"}' },
  });
  const files = [out.own.path, project.path('shots/holiday.png')];
  for (const file of files) utimesSync(file, 0, 0);
  await project.run('screenshot-cleanup', '--event', 'hour.json');
  assert.equal(files.map(existsSync), [false, true]);
});

test.run();
