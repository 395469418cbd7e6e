import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { executable, play, redirect, site } from './support.ts';

const form = (action, more = '') =>
  `<form action="${action}" ${more}><input name=user value=ann><label>Key <input type=password name=k></label><button>Go</button></form>`;
const elsewhere = await site(
  {
    '/': (response, { url }) =>
      response.writeHead(200, { 'content-type': 'text/html' }).end(form(url.split('?')[1], 'target=_top')),
  },
  '127.0.0.2',
);
const pages = await site({
  '/plain': form('/in'),
  '/reset': `<form action=/in><input type=password name=k aria-label=Key><input type=hidden name=password_mode value=change>
    <input type=submit id=password-send value=Continue></form>`,
  '/bounce': form('/out'),
  '/out': (response, { url }) => redirect(response, `/in?next=${encodeURIComponent(url)}`),
  '/latin': form('/in', 'accept-charset=windows-1252'),
  '/script': `<label>Key <input type=password onchange="history.pushState(0, '', '/in?x=' + encodeURIComponent(value))"></label>`,
  '/filled': `${form('/in')}<script>document.forms[0].k.value = 'zq' + '-filled'</script>`,
  '/framed': (response) =>
    response
      .writeHead(200, { 'content-type': 'text/html' })
      .end(`<iframe src="${elsewhere.url}/?${pages.url}/in"></iframe>`),
  '/written': `<script>onload = () => document.write('${form('/in')}')</script>`,
  '/in': '<title>In</title><button onclick="confirm(location.href)">Ask</button>',
});
const open = (path) => ({ 'browser.open': pages.url + path });
// Computed, since a run keeps the text of its workflow.
const typed = (rest) => `\${{ "z" + "q${rest}" }}`;

test('a password that a form sends by GET is in no URL, error, log or visit, however it is spelt there', async () => {
  const cases = {
    plain: '1',
    bounce: ' a&b c',
    latin: 'é-long',
    script: ' a b c',
    framed: '-frame',
    written: '-wrote',
  };
  const steps = Object.entries(cases).flatMap(([id, rest]) => [
    open(`/${id}`),
    { 'browser.type': { label: 'Key', text: typed(rest), submit: true } },
    { id, 'browser.wait': { url: '/in?' } },
  ]);
  const files = {
    'tidegate.yml': JSON.stringify({
      allow_hosts: ['127.0.0.1', '127.0.0.2'],
      browser: { executable, timeout: '60s' },
    }),
  };
  const { out, errors, project } = await play(
    [
      ...steps,
      { id: 'late', 'browser.wait': { url: '/never', timeout: '100ms' } },
      open('/filled'),
      { id: 'filled', 'browser.click': { text: 'Go' } },
      { 'browser.click': { text: 'Ask' } },
      { id: 'status', 'browser.status': { visits: true } },
      { 'browser.dialog': 'dismiss' },
      { id: 'other', ...open('/in?k=2') },
    ],
    { files },
  );
  assert.equal(JSON.stringify([out, errors]).match(/.{0,30}zq.{0,20}/g), null);
  assert.not.match(project.stored(), /[=D]zq/);
  assert.equal([out.plain.url, out.other.url], [`${pages.url}/in?user=ann&k=[hidden]`, `${pages.url}/in?k=2`]);
  assert.match(errors.late.message, 'k=[hidden]');
  assert.is(pages.hits('/in?user=ann&k=zq1').length, 1);
});

test('neither the start of a password nor the rest of its form is hidden', async () => {
  const { out } = await play([
    open('/reset'),
    { 'browser.type': { label: 'Key', text: 'orange-tree-78', delay: '1ms' } },
    ...['Backspace', 'Enter'].map((key) => ({ 'browser.keyboard': key })),
    { id: 'read', 'browser.eval': '["orange", "orange-" + "tree-7", "Continue", "change"]' },
  ]);
  assert.equal(out.read.value, ['orange', '[hidden]', 'Continue', 'change']);
});

test.run();
