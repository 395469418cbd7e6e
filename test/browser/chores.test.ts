// Pages as sites really build them.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { ROOT } from '../support/project.ts';
import { browserProject, codes, html, play, refOf, site } from './support.ts';

let sid = 0;
const pages = await site({
  '/invoices': `<table><thead><tr><th>Amount<tbody id=rows></table><button id=next>Next ›</button><script>
    let page = 0;
    (next.onclick = async () => {
      rows.innerHTML = await (await fetch('/rows?' + ++page)).text();
      next.disabled = page === 3;
    })()</script>`,
  '/rows': (response, { url }) => setTimeout(() => response.end(`<tr><td>${url.at(-1)}`), 1500),
  '/late': `<ul id=list></ul><script>fetch('/slow').then((reply) => reply.text()).then((text) => list.innerHTML = text)</script>`,
  '/slow': (response) => setTimeout(() => response.end('<li>At last'), 7000),
  '/filter': `<ul id=list><li>Old</ul><button onclick="fetch('/slow').then((reply) => reply.text()).then((text) => list.innerHTML = text)">Filter</button>
    <button onclick="fetch('/silent?key=1')">Listen</button>`,
  '/silent': () => {},
  '/grid': `<style>table { display: grid } tbody, tr, a { display: contents }</style>
    <table><tr><th>Item<tr><td>Tea<tr style="display:none"><td>Gone</table><a href=/sent><b>Card</b></a>`,
  '/feed': `<style>li { content-visibility: auto; margin-top: 5000px }</style>
    <ul><li><b>One</b><i hidden>gone</i><li style="color:red"><b>Two</b></ul>`,
  '/totals': '<label>PIN <input type=password></label><table><tr><th>Total<tr><td>1234567</table>',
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

test('rows from before a click are never given for those that it asked for', async () => {
  const list = (id, timeout = '60s') => ({ id, 'browser.extract': { selector: 'ul', fields: { text: {} }, timeout } });
  const { out, errors } = await play([
    ...[open('/filter'), { 'browser.click': { text: 'Filter' } }, list('late')],
    ...[{ 'browser.click': { text: 'Listen' } }, list('unanswered', '2s')],
    ...[{ 'browser.wait': { text: 'At last' } }, list('ready')],
  ]);
  assert.equal([out.late.records, out.ready.records], [[{ text: 'At last' }], [{ text: 'At last' }]]);
  assert.equal(codes(errors), { unanswered: 'timeout' });
  assert.match(errors.unanswered.message, `${pages.url}/silent, which had no reply within 2s`);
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

test('a list is not taken for empty while its request is under way', async () => {
  const { out } = await play([
    open('/late'),
    { id: 'list', 'browser.extract': { selector: 'ul', fields: { text: {} } } },
  ]);
  assert.equal(out.list.records, [{ text: 'At last' }]);
});

test('rows and links that have no box of their own, and items that are drawn only on screen', async () => {
  const { out, errors } = await play([
    open('/grid'),
    { id: 'rows', 'browser.extract': { role: 'table', fields: { item: {} } } },
    { id: 'links', 'browser.elements': 'link' },
    { id: 'card', 'browser.click': { ref: refOf('links', 'Card') } },
    open('/feed'),
    { id: 'feed', 'browser.extract': { role: 'list', fields: { all: {}, bold: { selector: 'b' } } } },
    { id: 'after', 'browser.eval': '[...document.querySelectorAll("li")].map((one) => one.getAttribute("style"))' },
  ]);
  assert.equal([out.rows.records, errors, out.card?.url], [[{ item: 'Tea' }], {}, `${pages.url}/sent`]);
  assert.equal(
    out.feed.records,
    ['One', 'Two'].map((text) => ({ all: text, bold: text })),
  );
  assert.equal(out.after.value, [null, 'color:red']);
});

test('what a hidden password leaves of a number is not read as the number', async () => {
  const { errors } = await play([
    open('/totals'),
    { 'browser.type': { label: 'PIN', text: '123456' } },
    { id: 'rows', 'browser.extract': { role: 'table', fields: { total: { type: 'number' } } } },
  ]);
  assert.equal(codes(errors), { rows: 'invalid_record' });
});

test.run();
