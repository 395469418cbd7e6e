// Pages as sites really build them.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { ROOT } from '../support/project.ts';
import { browserProject, codes, html, play, site } from './support.ts';

let sid = 0;
const pages = await site({
  '/invoices': `<table><thead><tr><th>Amount<tbody id=rows></table><button id=next>Next ›</button><script>
    let page = 0;
    (next.onclick = async () => {
      rows.innerHTML = await (await fetch('/rows?' + ++page)).text();
      next.disabled = page === 3;
    })()</script>`,
  '/rows': (response, { url }) => setTimeout(() => response.end(`<tr><td>${url.at(-1)}`), 1500),
  '/stream': '<ul><li>Here</ul><script>fetch("/never")</script>',
  '/never': (response) => response.write('.'),
  '/claim': `<form action=/sent><label for=p>Password *</label><input id=p type=password name=p>
    <button type=button aria-label="Show password">o</button><label>Kind <select><option>Travel<option>Meals</select></label>
    <label><input type=checkbox name=terms hidden>I accept <a href=/terms>the very long terms</a></label>
    <label><input type=checkbox name=news checked style="position:absolute;z-index:-1"><b style="background:#fff">Newsletter</b></label>
    <p hidden><label><input type=checkbox name=trap>Folded away</label></p></form>`,
  '/sent': 'Thanks',
  '/rotate': (response, { headers }) =>
    html(response, `<title>${headers.cookie ?? 'nobody'}</title>`, { 'set-cookie': `sid=${++sid}; HttpOnly` }),
});
const open = (path) => ({ 'browser.open': pages.url + path });

test("the manual's way to page through a table gets each row once, though rows come after their page", async () => {
  const manual = readFileSync(join(ROOT, 'docs/browser.md'), 'utf8');
  const workflow = manual.split(/```(?:yaml)?/).find((block) => block.includes('repeat:'));
  const project = browserProject({ 'workflows/w.yml': workflow.replace('https://shop.example', pages.url) });
  assert.equal((await project.run('w')).outputs.invoices, [{ amount: 1 }, { amount: 2 }, { amount: 3 }]);
});

test('a request that never ends does not stop a read', async () => {
  const { out } = await play([
    open('/stream'),
    { id: 'list', 'browser.extract': { role: 'list', fields: { text: {} } } },
  ]);
  assert.equal(out.list.records, [{ text: 'Here' }]);
});

test('a form with starred labels and boxes that are drawn by their labels', async () => {
  const fields = Object.entries({ Password: 'pw', 'I accept': true, Newsletter: false }).map(([label, value]) => ({
    label,
    value,
  }));
  const { errors } = await play([
    open('/claim'),
    { id: 'option', 'browser.select': { label: 'Kind', value: 'Trips', timeout: '6s' } },
    { id: 'folded', 'browser.form': { fields: [{ label: 'Folded away', value: true }], timeout: '1s' } },
    { 'browser.form': { fields, submit: true } },
  ]);
  assert.equal(codes(errors), { option: 'not_found', folded: 'not_found' });
  assert.match(errors.option.message, '"Travel", "Meals"');
  assert.is(pages.hits('/sent')[0].url, '/sent?p=pw&terms=on');
});

test("a cookie that the site rotates stays its profile's own, and the latest is kept", async () => {
  const visit = (id, profile) => ({ id, 'browser.open': { url: `${pages.url}/rotate`, profile } });
  const { out } = await play([visit('a', 'one'), visit('b', 'one'), visit('other', 'two'), visit('back', 'one')], {
    browser: { profiles: { one: {}, two: {} } },
  });
  assert.equal([out.b.title, out.other.title, out.back.title], ['sid=1', 'nobody', 'sid=2']);
});

test.run();
