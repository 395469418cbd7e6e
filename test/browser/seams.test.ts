// What the family offers to other code: `api.ts` and the live view, on a real runtime in this process.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Project } from '../../engine/project/project.ts';
import { Runtime } from '../../engine/run/runtime.ts';
import { openProfile } from '../../steps/browser/api.ts';
import family from '../../steps/browser/index.ts';
import { ROOT, until } from '../support/project.ts';
import { browserProject, html, redirect, site } from './support.ts';

// The build supplies these two to the bundle.
Object.assign(globalThis, { __BUILD__: { version: '0', id: 'source' } });
const catalog = JSON.parse(readFileSync(join(ROOT, 'dist/catalog.json'), 'utf8'));

const folders = browserProject();
const project = Object.defineProperty(new Project(folders.dir, folders.home), 'catalog', { value: catalog });
const runtime = new Runtime(project, await project.config());
const { context } = runtime;
const { live } = family;
test.after(() => runtime.close());

const forbidden = await site({ '/': 'secret' }, '127.0.0.2');
const pages = await site({
  '/': `<title>Home</title><input style="position:fixed;left:0;top:0;width:200px;height:50px">
    <button style="position:fixed;left:0;top:100px;width:200px;height:50px" onclick="document.title = confirm('Sure?')">Ask</button>`,
  '/login': (response) => html(response, 'Welcome', { 'set-cookie': 'sid=1; HttpOnly' }),
  '/get': '<form action=/login><input type=password name=k autofocus></form>',
  '/away': (response) => redirect(response, forbidden.url),
});
const failure = (work) =>
  work.then(
    () => assert.unreachable('It should have failed.'),
    (error) => error,
  );

test('the status starts no browser', async () => {
  assert.ok(catalog.families.browser.live);
  assert.equal(await live.status(context), { pages: [], visits: {} });
  assert.not(existsSync(join(project.stateDir, 'browser')));
});

test('a profile is guarded, queues its next user, and keeps a login', async () => {
  const first = await openProfile(context, { profile: 'site', owner: 'first' });
  assert.is(await first.open(`${pages.url}/login`), 200);
  const blocked = await failure(first.open(`${pages.url}/away`));
  assert.is(blocked.code, 'blocked_host');
  assert.match(blocked.message, forbidden.address);
  assert.is((await failure(first.open('file:///nothing.html'))).code, 'invalid_url');
  const holders = [];
  const next = openProfile(context, { profile: 'site', owner: 'second', onWait: (holder) => holders.push(holder) });
  await until(() => holders.length);
  await first.close();
  await first.closed;
  const second = await next;
  await second.open(`${pages.url}/?again`);
  await second.close();
  assert.equal(holders, ['first']);
  assert.is(pages.hits('/?again')[0].headers.cookie, 'sid=1');
  assert.equal(forbidden.requests, []);
});

test('a person watches and operates the same page, under the same guard', async () => {
  const { page, open, close } = await openProfile(context, { profile: 'watched', owner: 'run-1', headless: true });
  await open(pages.url);
  const [shown] = (await live.status(context)).pages;
  assert.equal([shown.owner, shown.profile, shown.url, shown.title], ['run-1', 'watched', `${pages.url}/`, 'Home']);
  const watch = async () => {
    const seen = { frames: [], ended: false, stop: () => {} };
    const watcher = { frame: (frame) => seen.frames.push(frame), end: () => (seen.ended = true) };
    seen.stop = await live.watch(shown.id, watcher, context);
    return seen;
  };
  const one = await watch();
  const { jpeg, width, height } = await until(() => one.frames[0]);
  assert.equal([jpeg[0], jpeg[1], width, height], [0xff, 0xd8, 1280, 720]);
  const two = await watch();
  assert.is(two.frames.length, 1, 'a second watcher gets the last frame at once');
  one.stop();
  const before = one.frames.length;

  const send = (input) => live.input(shown.id, input, context);
  await Promise.all([
    send({ type: 'mouse', action: 'click', x: 20, y: 20 }),
    ...[...'aé'].flatMap((key) => ['down', 'up'].map((action) => send({ type: 'key', action, key }))),
    send({ type: 'text', text: '你好' }),
  ]);
  assert.is(await page.inputValue('input'), 'aé你好');
  assert.equal((await live.status(context)).pages[0].lastClick, { x: 20, y: 20 });
  await until(() => two.frames.length > 1);
  assert.is(one.frames.length, before);
  await send({ type: 'reload' });
  assert.is(await page.inputValue('input'), '');

  assert.is((await failure(send({ type: 'navigate', url: forbidden.url }))).code, 'forbidden');
  assert.is((await failure(send({ type: 'navigate', url: 'file:///nothing.html' }))).code, 'invalid');
  assert.is((await failure(send({ type: 'mouse', action: 'click', x: 'left' }))).code, 'invalid');
  assert.equal(forbidden.requests, []);

  await send({ type: 'navigate', url: pages.url });
  await page.waitForLoadState();
  await page.evaluate('for (let n = 1; n <= 60; n++) history.pushState(0, "", "?" + n)');
  await until(async () => (await live.status(context)).visits.watched[0].url.endsWith('?60'));
  await close();
  const after = await live.status(context);
  assert.equal([after.pages, after.visits.watched.length, two.ended], [[], 50, true]);
  assert.is((await failure(send({ type: 'reload' }))).code, 'not_found');
});

test('a password that a person types stays out of the URL that is shown and of the visits', async () => {
  const { page, open, close } = await openProfile(context, { profile: 'typed', owner: 'run-2', headless: true });
  await open(`${pages.url}/get`);
  await page.focus('input');
  const [{ id }] = (await live.status(context)).pages;
  for (const key of [...'by-hand', 'Enter']) await live.input(id, { type: 'key', action: 'press', key }, context);
  await page.waitForURL(/k=by-hand/);
  const status = await live.status(context);
  await open(`${pages.url.replace('//', '//ann:by-url@')}/login`);
  const later = await live.status(context);
  await close();
  const hidden = `${pages.url}/login?k=[hidden]`;
  assert.equal([status.pages[0].url, status.visits.typed[0].url], [hidden, hidden]);
  assert.not.match(JSON.stringify(later), /by-hand|by-url/);
});

test.run();
