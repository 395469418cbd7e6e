import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Started, until } from '../support/project.ts';
import { debianPackage, needs } from '../support/tools.ts';
import { browserProject, play, site } from './support.ts';

await needs('an X server', () => debianPackage('xvfb').then(() => debianPackage('xdotool')));
const screen = new Started('Xvfb', ['-displayfd', '1', '-nolisten', 'tcp']);
await until(() => screen.stdout.endsWith('\n'), 'the X server');
const DISPLAY = `:${screen.stdout.trim()}`;

const { url } = await site({
  '/login': `<input type=password autofocus onkeydown="document.cookie = 'key=1'; document.body.append('Pressed')">`,
  '/home': '<body><script>document.write(document.cookie)</script>',
});

// Shift types nothing, so an address bar that got it would ask no search engine.
const signIn = (profile: string) => [
  { 'browser.open': { url: `${url}/login`, profile } },
  { exec: ['xdotool', 'mousemove', '300', '300', 'sleep', '0.5', 'key', 'Shift_L'] },
  { 'browser.wait': { text: 'Pressed', timeout: '20s' } },
];

test('what a person types in a window goes to the page, not the address bar, and the profile keeps the login', async () => {
  const project = browserProject({}, { profiles: { bank: { headless: false } } }, { DISPLAY });
  await play(signIn('bank'), { project });
  const later = [{ 'browser.open': { url: `${url}/home`, profile: 'bank' } }, { id: 'page', 'browser.snapshot': {} }];
  assert.match((await play(later, { project })).out.page.text, 'key=1');
});

test('so it does in a window with no profile', async () => {
  const steps = [...signIn('default'), { id: 'page', 'browser.snapshot': {} }];
  assert.match((await play(steps, { browser: { headless: false }, env: { DISPLAY } })).out.page.text, 'Pressed');
});

test.after(() => screen.kill('SIGTERM'));
test.run();
