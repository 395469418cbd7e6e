import { existsSync, readdirSync, readFileSync, utimesSync } from 'node:fs';
import { basename } from 'node:path';
import { PNG } from 'pngjs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { browserProject, codes, html, play, refOf, site } from './support.ts';

const framed = await site({
  '/': `<div style="cursor:pointer" onclick="this.textContent = 'Div hit'">Framed div</div>
    <button id=inner onclick="this.textContent += '!'">Framed button</button><input type=password value=framed-pass>`,
});
const rows = Array.from(
  { length: 2000 },
  (_, n) => `<tr><td><a href=/item/${n}>Item ${n}</a><td><button onclick="document.title = ${n}">Buy</button>`,
);
const pages = await site({
  '/long': `<table>${rows.join('')}</table>`,
  '/prose': `<p>${'word 😀 '.repeat(150)}END</p>`,
  '/nested': `<iframe src="${framed.url}"></iframe><div id=host></div>
    <script>host.attachShadow({ mode: 'open' }).innerHTML = '<button onclick="document.title = 1">Shadow</button><input type=password value=shadow-pass>'</script>`,
  '/three': `<body onclick="document.title = event.target.textContent"><button>A</button><button>B</button><button>C</button><a href=/three?2>Next</a>`,
  '/login': `<table><tr><td>Pin <input type=password value=q7z></table><label>Secret <input type=password id=p></label><input aria-label=User value=ann>
    <button onclick="p.type = 'text'">Show</button><script>p.value = 'typed  by "a' + ' person"'</script>`,
  '/data': `<table id=t><thead><tr><th>Product<th>Unit price<th>In stock<th>Left</thead>
    <tr><td rowspan=2><a href=/p/1>Tea</a><td>$1,299.50<td>yes<td>3 boxes<tr><td>−$2.00<td>No<td>—<tr hidden><td>Ghost<td>1<td>no<td>1
    <tfoot><tr><td colspan=4>Total</table><ul id=l><li><b>One</b> <i>1.234,5 €</i><li><b>Two</b></ul><ul id=none></ul><p>1,5</p>`,
  '/get': '<form><input type=password name=pw></form>',
  '/tall': `<body style="margin:0;height:2000px"><div id=low style="position:absolute;left:100px;top:1500px;width:200px;height:100px"></div>`,
  '/cookie': (response) => html(response, 'Hi', { 'set-cookie': 'sid=cookie-value; HttpOnly' }),
});
const open = (path) => ({ 'browser.open': pages.url + path });

test('a snapshot of 2,000 rows is capped, and find and paging reach the last', async () => {
  const { out } = await play([
    open('/long'),
    { id: 'first', 'browser.snapshot': {} },
    { id: 'last', 'browser.snapshot': { page: '${{ steps.?first.pages.orValue(0) }}' } },
    { id: 'found', 'browser.snapshot': { find: 'item 1999' } },
    { id: 'listed', 'browser.elements': { find: 'button', offset: 1999 } },
    { id: 'bought', 'browser.click': { ref: refOf('listed', 'Buy') } },
    open('/prose'),
    ...[1, 2, 3].map((page) => ({ id: `p${page}`, 'browser.snapshot': { page, max_chars: 700 } })),
  ]);
  assert.ok(out.first.truncated && out.first.text.length <= 20_000 && out.first.text.length > 19_000);
  assert.match(out.first.text, /\[Page 1 of \d+: \d+ characters are left out.*"find"\.\]$/);
  assert.match(out.last.text, 'Item 1999');
  assert.match(out.found.text, /link "Item 1999"[\s\S]*button "Buy" \[ref=e\d+\]/);
  assert.ok(out.found.text.length < 600);
  assert.equal([out.listed.total, out.bought.title], [2000, '1999']);
  const parts = [out.p1, out.p2, out.p3].map(({ text }) => text.replace(/\n\[Page.*/, ''));
  assert.match(parts.join(''), `${'word 😀 '.repeat(150)}END`);
});

test('refs and selectors reach into a frame of another origin and into shadow DOM', async () => {
  const { out } = await play([
    { 'browser.open': { url: `${pages.url}/nested`, wait_until: 'load' } },
    { id: 'all', 'browser.elements': {} },
    ...['Framed div', 'Framed button', 'Shadow'].map((name) => ({ 'browser.click': { ref: refOf('all', name) } })),
    { 'browser.click': { selector: '#inner' } },
    { id: 'after', 'browser.snapshot': {} },
  ]);
  assert.match(out.after.text, /Div hit[\s\S]*Framed button!!/);
  assert.is(out.after.title, '1');
  assert.not.match(JSON.stringify(out), '-pass');
});

test('a ref reaches its own element or fails at once as stale', async () => {
  const { out, errors } = await play([
    open('/three'),
    { id: 'all', 'browser.elements': {} },
    { 'browser.eval': 'document.body.insertAdjacentHTML("afterbegin", "<button>New</button>")' },
    { 'browser.snapshot': {} },
    { id: 'same', 'browser.click': { ref: refOf('all', 'B') } },
    { 'browser.eval': 'document.querySelectorAll("button")[3].remove()' },
    { id: 'removed', 'browser.click': { ref: refOf('all', 'C'), timeout: '1h' } },
    { 'browser.click': { text: 'Next' } },
    { id: 'old', 'browser.click': { ref: refOf('all', 'A'), timeout: '1h' } },
    { 'browser.snapshot': {} },
    { id: 'older', 'browser.click': { ref: refOf('all', 'A'), timeout: '1h' } },
  ]);
  assert.equal([out.same.title, codes(errors)], ['B', { removed: 'stale_ref', old: 'stale_ref', older: 'stale_ref' }]);
  assert.match(errors.old.message, 'browser.snapshot');
});

test('a password is in no snapshot, log or journal, whoever typed it', async () => {
  const { out, project } = await play([
    open('/login'),
    { id: 'before', 'browser.snapshot': {} },
    { 'browser.click': { text: 'Show' } },
    { id: 'shown', 'browser.snapshot': {} },
    { id: 'listed', 'browser.elements': {} },
    { id: 'guess', 'browser.snapshot': { find: 'by "a' } },
    { id: 'read', 'browser.eval': 'p.value' },
  ]);
  assert.match(out.shown.text, /textbox "Secret" \[ref=e\d+\]: \[hidden\][\s\S]*: ann/);
  assert.match(out.guess.text, 'Nothing on the page');
  assert.not.match(project.stored(), /q7z|a person/);
});

test('what a step types is in no argument, output or receipt, though it is no secret', async () => {
  const { out, project, run } = await play([
    open('/login'),
    { 'browser.type': { label: 'Secret', text: 'first-literal' } },
    { 'browser.form': { fields: [{ label: 'Secret', value: '${{ "second-" + "computed" }}' }] } },
    { 'browser.keyboard': 'Control+A' },
    { 'browser.keyboard': { action: 'type', value: 'third-keyed' } },
    { id: 'moved', 'browser.eval': 'document.title = p.value; return p.value.length' },
    { 'browser.cookies': { action: 'set', name: 'sid', value: 'fourth-cookie' } },
  ]);
  assert.is(out.moved.value, 'third-keyed'.length);
  const shown = (await project.cli('show', run, '--steps')).stdout;
  assert.match(shown, '"label":"Secret"');
  assert.not.match(shown, /first-literal|second-computed|third-keyed|fourth-cookie/);
  assert.not.match(project.stored(), 'second-computed');
});

test('a password that is keyed in with no target stays out of the URL that its form goes to', async () => {
  const { out } = await play([
    open('/get'),
    { 'browser.click': { selector: 'input' } },
    { 'browser.keyboard': { action: 'type', value: 'keyed-blind' } },
    { id: 'sent', 'browser.keyboard': 'Enter' },
  ]);
  assert.match(out.sent.url, 'pw=[hidden]');
});

test('extract gives typed records, and refuses what it would have to guess', async () => {
  const extract = (id, selector, fields, more = {}) => ({ id, 'browser.extract': { selector, fields, ...more } });
  const fields = {
    product: {},
    link: { column: 'Product', selector: 'a', attribute: 'href' },
    unit_price: { type: 'number' },
    stocked: { column: 'In stock', type: 'boolean' },
    left: { type: 'integer', default: 0 },
  };
  const { out, errors, project } = await play([
    open('/data'),
    extract('table', '#t', fields),
    extract(
      'items',
      '#l',
      { name: { selector: 'b' }, price: { selector: 'i', type: 'number', default: null } },
      { decimal: ',' },
    ),
    { id: 'links', 'browser.elements': {} },
    { id: 'one', 'browser.extract': { ref: refOf('links', 'Tea'), fields: { name: {} } } },
    extract('empty', '#none', { name: {} }),
    extract('column', '#t', { cost: {} }),
    extract('missing', '#l', { price: { selector: 'i' } }),
    extract('comma', 'p', { price: { type: 'number' } }),
  ]);
  const tea = { product: 'Tea', link: `${pages.url}/p/1` };
  assert.equal(out.table.records, [
    { ...tea, unit_price: 1299.5, stocked: true, left: 3 },
    { ...tea, unit_price: -2, stocked: false, left: 0 },
  ]);
  assert.equal(
    [out.items.records, out.empty.records],
    [
      [
        { name: 'One', price: 1234.5 },
        { name: 'Two', price: null },
      ],
      [],
    ],
  );
  assert.equal(codes(errors), { column: 'invalid_arguments', missing: 'invalid_record', comma: 'invalid_record' });
  assert.equal(out.one.records, [{ name: 'Tea' }]);
  assert.match(errors.column.message, 'Product, Unit price');
  project.write({
    'workflows/w.yml': `
      steps: [{ id: a, browser.extract: { selector: ul, fields: { price: { type: number } } } }]
      outputs: { sum: "\${{ steps.a.records.map(r, r.price).sum() }}", typo: "\${{ steps.a.records[0].prise }}" }`,
  });
  const problems = await project.json('check', 'w');
  assert.is(problems.length, 1);
  assert.match(problems[0].message, 'prise');
});

test('screenshots are marked in the image, linked, pruned, and kept for a failed step', async () => {
  const old = 'shots/shot-19700101T000001000Z-0a1b.png';
  const files = { [old]: '', 'shots/holiday.png': '' };
  const project = browserProject(files, {
    viewport: { width: 800, height: 600 },
    screenshots: { dir: 'shots', max_count: 4 },
  });
  for (const name of Object.keys(files)) utimesSync(project.path(name), 1, 1);
  const { out, run } = await play(
    [
      open('/tall'),
      { id: 'first', 'browser.screenshot': '../a b' },
      { 'browser.click': { selector: '#low' } },
      { id: 'full', 'browser.screenshot': { full: true, marker_color: '#00ff00', marker_size: 10 } },
      { id: 'part', 'browser.screenshot': { selector: '#low', marker: true } },
      { id: 'plain', 'browser.screenshot': { selector: '#low' } },
      { id: 'fails', 'browser.click': { text: 'Nothing', timeout: '1ms' } },
    ],
    { project },
  );
  const colour = ({ path }, x, y) => {
    const { data, width } = PNG.sync.read(readFileSync(path));
    return data.toString('hex', 4 * (y * width + x), 4 * (y * width + x) + 3);
  };
  assert.equal(
    [out.first, out.full, out.part].map(({ width, height }) => [width, height]),
    [
      [800, 600],
      [800, 2000],
      [200, 100],
    ],
  );
  assert.equal(
    [colour(out.full, 204, 1554), colour(out.full, 206, 1550), colour(out.part, 100, 50), colour(out.plain, 100, 50)],
    ['00ff00', 'ffffff', 'ff0000', 'ffffff'],
  );
  assert.is(project.path(`shots/${basename(out.first.path)}`), out.first.path);
  const left = readdirSync(project.path('shots'));
  assert.equal([left.length, left.includes('holiday.png'), existsSync(out.first.path)], [5, true, false]);
  const { steps } = await project.json('show', run, '--steps');
  const linked = steps.flatMap(({ artifacts = [] }) => artifacts.map(({ path }) => basename(path)));
  for (const name of [basename(out.full.path), left.find((one) => one.startsWith('failed-'))])
    assert.ok(linked.includes(name), name);
});

test('cookie values are hidden unless asked for', async () => {
  const { out } = await play([
    { 'browser.cookies': { action: 'set', url: `${pages.url}/deep/path`, name: 'lang', value: 'de' } },
    open('/cookie'),
    { id: 'hidden', 'browser.cookies': {} },
    { id: 'left', 'browser.cookies': { action: 'clear', name: 'lang', show_values: true } },
  ]);
  assert.is(pages.hits('/cookie')[0].headers.cookie, 'lang=de');
  assert.equal(
    out.hidden.cookies.map(({ value }) => value),
    ['[hidden]', '[hidden]'],
  );
  assert.equal(
    out.left.cookies.map(({ name, value, http_only }) => [name, value, http_only]),
    [['sid', 'cookie-value', true]],
  );
});

test.run();
