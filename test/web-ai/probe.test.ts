import { chmodSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { until } from '../support/project.ts';
import { chromium, needs } from '../support/tools.ts';
import { consented } from './chat.ts';

const browser = await needs('Chromium', chromium);

test('probe tells the layouts and the walls apart, and sends nothing', async () => {
  const { chat, project } = await consented(browser);
  const ready = await project.cli('probe', '--json');
  assert.equal([ready.code, ready.json.state, ready.json.layout, ready.json.model], [0, 'ready', 'A', 'Model Five']);
  chat.settings.layout = 'B';
  assert.is((await project.json('probe')).layout, 'B');
  const states = { login: 'needs_login', challenge: 'challenge', banner: 'rate_limited', status: 'rate_limited' };
  for (const [wall, state] of Object.entries(states)) {
    Object.assign(chat.settings, { wall });
    const { code, json } = await project.cli('probe', '--json');
    assert.equal([code, json.state], [1, state]);
  }
  assert.equal([chat.count('/click'), chat.count('/touched')], [0, 0]);
});

test('probe names the selector that failed, and an override mends it', async () => {
  const { chat, project } = await consented(browser, { wall: 'redesign' }, { site: 'patience: 3s' });
  assert.match((await project.cli('probe')).stdout, /^selector_failed: .*"composer".*#prompt-textarea/);
  chat.settings.wall = undefined;
  const withSend = (send: string) => {
    const layouts = [{ name: 'mine', composer: ['.field'], send: [send], answer: ['.markdown'] }];
    project.write({ 'chat-sites/chatgpt.yml': JSON.stringify({ url: chat.url, patience: '3s', layouts }) });
    return project.cli('probe');
  };
  assert.match((await withSend('#gone')).stdout, /"send": #gone/);
  assert.match((await withSend('[[')).stderr, 'no CSS selector');
  assert.match((await withSend('#control button')).stdout, 'ready, in layout mine');
});

test("arena's optional login and idle reCAPTCHA do not stand in the way", async () => {
  const { project } = await consented(browser, { layout: 'arena' });
  assert.is((await project.json('probe')).state, 'ready');
});

test('signing in asks for a window, and ends once the person is through', async () => {
  const { chat, project } = await consented('./browser.sh', { wall: 'login' });
  // There may be no display here, so this notes how it was started and then does without one.
  project.write({
    'browser.sh': `#!/bin/sh\necho "$@" > '${project.path('args')}'\nexec '${browser}' --headless "$@"\n`,
  });
  chmodSync(project.path('browser.sh'), 0o755);
  const signingIn = project.json('probe', '--sign-in');
  await until(() => chat.count('/wall') > 25, 'the login wall to be shown for a while');
  chat.settings.wall = undefined;
  assert.is((await signingIn).state, 'ready');
  assert.not.match(project.read('args'), '--headless');
});

test.run();
