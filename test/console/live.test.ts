import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { WebSocket } from 'ws';
import { browserProject, site } from '../browser/support.ts';
import { until } from '../support/project.ts';
import { serve } from '../support/server.ts';
import { browser, signedIn } from './support.ts';

const web = await site({
  '/': `<title>A form</title><body style="margin:0;background:#00f"><form action="/sent">
    <input name="q" style="position:absolute;left:600px;top:330px;width:80px;height:60px"></form>`,
  '/sent': '<title>Sent</title>',
  '/asks': `<title>Asks</title><script>setTimeout(() => fetch('/said?' + prompt('Who?')), 100)</script>`,
});
const hidden = await site({ '/': 'Private' }, '127.0.0.2');
const project = browserProject({
  'workflows/w.yml': `
    steps:
      - browser.open: { url: "${web.url}/" }
      - { id: shot, browser.screenshot: {} }
      - shell: while test -f tidegate.yml && ! test -f done; do sleep 1; done
  `,
});
const server = await serve(project);
const run = await server.start('w');
await until(async () => (await server.get(`/api/runs/${run}/steps`)).length === 3);
const [{ id }] = (await server.get('/api/live')).pages;
const address = `${server.url.replace('http', 'ws')}/api/live/${id}`;

test.after(async () => {
  await browser.close();
  project.write({ done: '' });
  await server.stop();
});

test('the WebSocket needs the token, checks Origin, and gives JPEG frames', async () => {
  const refusal = async (url: string, protocols: string[], origin?: string) =>
    (await once(new WebSocket(url, protocols, { origin }), 'error'))[0].message;
  const protocols = ['tidegate', `bearer.${server.token}`];
  assert.match(await refusal(address, ['tidegate', 'bearer.wrong']), '401');
  assert.match(await refusal(address, protocols, web.url), '403');
  assert.match(await refusal(`${address}0`, protocols), '404');
  const socket = new WebSocket(address, protocols.toReversed(), { origin: server.url });
  const [frame] = await once(socket, 'message');
  const start = 4 + frame.readUInt32BE(0);
  assert.is(socket.protocol, 'tidegate');
  assert.is(JSON.parse(frame.subarray(4, start)).width, 1280);
  assert.is(frame.readUInt16BE(start), 0xffd8);
  const errors: string[] = [];
  socket.on('message', (data, isBinary) => isBinary || errors.push(String(data)));
  socket.send('not JSON');
  socket.send('{"type":"dance"}');
  await until(() => errors.length === 2);
  socket.close();
});

test('a screenshot is shown only while its file is the one that the step made', async () => {
  const { page, region, context } = await signedIn(server, `/runs/${run}?step=shot`);
  const picture = region('Step shot').locator('img');
  await until(async () => (await picture.evaluate((image: HTMLImageElement) => image.naturalWidth)) === 1280);
  const [{ artifacts }] = await server.get(`/api/runs/${run}/steps?path=shot`);
  writeFileSync(artifacts[0].path, Buffer.alloc(artifacts[0].bytes));
  await page.reload();
  await page.getByText('The file has changed').waitFor();
  await context.close();
});

test('a person enlarges the thumbnail, takes the page over, types into it and steers it', async () => {
  const { page, region, press, problems } = await signedIn(server);
  const sockets = new Set();
  page.on('websocket', (socket) => sockets.add(socket.on('close', () => sockets.delete(socket))));
  await region('Browser').getByText('1 tab').waitFor();
  await region('Live browser').getByRole('link').click();
  const canvas = region('Live page').locator('canvas');
  const blueOf = (drawn: HTMLCanvasElement) => {
    const copy = new OffscreenCanvas(1, 1).getContext('2d');
    copy?.drawImage(drawn, 0, 0);
    return copy?.getImageData(0, 0, 1, 1).data[2] ?? 0;
  };
  await until(async () => (await canvas.evaluate(blueOf)) > 200);
  await page.locator('.veil').waitFor({ state: 'detached' });
  await press('Take over');
  await page.getByLabel('Input for the live page').click();
  await page.locator('.click').waitFor();
  await page.keyboard.type('wrong');
  await page.keyboard.press('ControlOrMeta+a');
  await page.keyboard.type('Hi + you!x');
  await page.keyboard.press('Backspace');
  await page.keyboard.insertText(' 你好');
  await page.keyboard.press('Enter');
  const { url } = await until(() => web.hits('/sent')[0]);
  assert.is(new URL(url, web.url).searchParams.get('q'), 'Hi + you! 你好');
  await page.keyboard.press('Shift+Escape');
  await page.getByLabel('Last click').uncheck();
  await page.locator('.click').waitFor({ state: 'detached' });

  await region('Visits in default').getByText('/sent').waitFor();
  await press('Take over');
  await page.getByLabel('Input for the live page').waitFor();
  await press('Reload');
  await until(() => web.hits('/sent').length === 2);
  const go = (to: string) =>
    page
      .getByLabel('Address')
      .fill(to)
      .then(() => page.keyboard.press('Enter'));
  await go(`${web.url}/asks`);
  await page.getByLabel('Answer').fill('Ada');
  await press('OK');
  await until(() => web.hits('/said?Ada')[0]);
  const place = async () => (await page.getByLabel('Input for the live page').boundingBox())?.y;
  await page.getByLabel('Answer').waitFor({ state: 'detached' });
  const before = await place();
  await go(hidden.url);
  await page.getByRole('alert').getByText('allow_hosts').waitFor();
  assert.equal([hidden.requests, problems, await place()], [[], [], before]);
  await page.getByRole('link', { name: 'Deliveries' }).click();
  await until(() => sockets.size === 0, 'the frames to stop');
});

test.run();
