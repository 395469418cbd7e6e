import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { scratch } from '../support/project.ts';
import { browserProject, codes, html, play, refOf, site } from './support.ts';

const box = (top) => `style="position:absolute;left:0;top:${top}px;width:100px;height:40px"`;
const pages = await site({
  '/targets': `<script>log = []</script><body onclick="log.push(event.target.id)">
    <button id=point ${box(300)}>At</button><button id=save>Save</button><button id=as>Save as</button>
    <span id=words>Some words</span><button id=labelled aria-label="Close it">x</button>
    <button id=one>Twin</button><button id=two>Twin</button><button hidden>Save</button><button disabled>Off</button>`,
  '/covered': `<body onclick="document.title += event.target.id"><button id=under onmouseover="this.onmouseover = null; cover.hidden = false; setTimeout(() => cover.remove(), 300)">Under</button>
    <div id=cover hidden style="position:fixed;inset:0"></div>`,
  '/events': `<script>log = []; for (const type of ['mousedown', 'mouseup', 'dblclick', 'drop', 'keydown'])
      addEventListener(type, (e) => log.push([type, e.key ?? e.button, e.shiftKey ? 'shift' : '', e.target.id].join(':')))</script>
    <body style="height:5000px" oncontextmenu="return false"><div id=a ${box(0)}>a</div><div id=card draggable=true ${box(50)}>card</div>
    <div id=bin ondragover="return false" ${box(100)}>bin</div><input id=f ${box(200)}>`,
  '/form': `<form method=post action=/sent><label>Name <input name=name value=old required></label><input name=note placeholder=Note>
    <label>Password <input type=password name=pw></label><label><input type=checkbox name=news> News</label>
    <select name=size aria-label=Size><option value=s>Small<option value=l>Large</select><button>Send</button></form>`,
  '/sent': (response) => setTimeout(() => html(response, '<title>Sent</title>'), 200),
  '/dialogs': `<button onclick="alert('Hello')">Alert</button><a href=/targets>Leave</a>
    <button onclick="document.title = confirm('Delete it?')">Confirm</button>
    <button onclick="document.title = prompt('Name?')">Prompt</button><script>onbeforeunload = (e) => e.preventDefault()</script>`,
  '/late': `<button onclick="fetch('/sent').then(() => document.title = 'Fetched')">Fetch</button><p id=spin>Loading</p>
    <button onclick="setTimeout(() => { spin.remove(); document.body.append('All done'); history.pushState(0, '', '/item/7/view') }, 300)">Go</button>`,
  '/tabs':
    '<title>Main</title><a href=/popup target=_blank>Pop</a><button onclick="window.open(`/popup`)">Window</button>',
  '/popup': '<title>Popup</title><button onclick="window.close()">Done</button>',
  '/files': `<input type=file id=f multiple hidden><button onclick="f.click()">Attach</button><a href=/report>Report</a><a href=/broken>Broken</a>`,
  '/report': (response) =>
    response.writeHead(200, { 'content-disposition': 'attachment; filename="report.csv"' }).end('a,b\n'),
  '/broken': (response) => {
    response.writeHead(200, { 'content-disposition': 'attachment; filename="half.csv"', 'content-length': 90_000 });
    response.write('x'.repeat(5000), () => setTimeout(() => response.destroy(), 300));
  },
});
const open = (path) => ({ 'browser.open': pages.url + path });
const click = (text) => ({ 'browser.click': { text } });

test('a target is named by ref, role, label, text, selector or coordinates', async () => {
  const { out, errors } = await play([
    open('/targets'),
    { id: 'all', 'browser.elements': {} },
    ...[
      { ref: refOf('all', 'Save as') },
      { role: 'button', name: 'Save' },
      { label: 'Close it' },
      { text: 'some word' },
      { selector: '#one' },
      { x: 50, y: 320 },
      { text: 'Twin', nth: 1 },
    ].map((target) => ({ 'browser.click': target })),
    { id: 'twins', ...click('Twin') },
    { id: 'absent', 'browser.click': { text: 'Nothing', timeout: '200ms' } },
    { id: 'off', 'browser.click': { text: 'Off', timeout: '6s' } },
    { id: 'typo', 'browser.click': { selector: 'a[' } },
    { id: 'far', 'browser.click': { x: 5000, y: 1 } },
    { id: 'log', 'browser.eval': 'log' },
    open('/covered'),
    { id: 'covered', ...click('Under') },
  ]);
  assert.equal(out.log.value, ['as', 'save', 'labelled', 'words', 'one', 'point', 'two']);
  assert.equal(codes(errors), {
    twins: 'ambiguous_target',
    absent: 'not_found',
    off: 'timeout',
    typo: 'invalid_arguments',
    far: 'invalid_arguments',
  });
  assert.is(out.covered.title, 'under', 'what covers a target at the last moment gets no click');
  assert.match(errors.off.message, 'not enabled');
});

test('the mouse and the keyboard', async () => {
  const mouse = (args) => ({ 'browser.mouse': args });
  const keys = (action, value, more = {}) => ({ 'browser.keyboard': { action, value, ...more } });
  const { out } = await play([
    open('/events'),
    mouse({ selector: '#a', button: 'right' }),
    mouse({ action: 'down', x: 5, y: 5, button: 'middle' }),
    mouse({ action: 'move', selector: '#bin', steps: 3 }),
    mouse({ action: 'up', button: 'middle' }),
    mouse({ action: 'drag', text: 'card', to: { text: 'bin' } }),
    { id: 'mouse', 'browser.eval': 'log.splice(0)' },
    { 'browser.click': { selector: '#a', count: 2 } },
    keys('type', 'old', { selector: '#f' }),
    { 'browser.keyboard': 'ControlOrMeta+a' },
    keys('down', 'shift'),
    keys('press', 'KeyB'),
    keys('up', 'shift'),
    { 'browser.type': { selector: '#f', text: 'c', clear: false, delay: '1ms' } },
    { 'browser.type': { selector: '#f', text: 12, clear: false } },
    mouse({ action: 'wheel', dy: 400 }),
    { id: 'rest', 'browser.eval': '[f.value, scrollY, log.includes("dblclick:0::a")]' },
  ]);
  assert.equal(out.mouse.value, [
    'mousedown:2::a',
    'mouseup:2::a',
    'mousedown:1::a',
    'mouseup:1::bin',
    'mousedown:0::card',
    'drop:0::bin',
  ]);
  assert.equal(out.rest.value, ['Bc12', 400, true]);
});

test('a form is filled, saved without its password or refs, and replayed in another run', async () => {
  const password = { label: 'Password', value: '${{ secrets.PW }}' };
  const { out, errors, project } = await play(
    [
      open('/form'),
      { id: 'size', 'browser.select': { label: 'Size', value: 'Large' } },
      { 'browser.type': { label: 'Name', text: 'Bo', submit: true } },
      { id: 'again', 'browser.reload': {} },
      open('/form'),
      { id: 'all', 'browser.elements': {} },
      { id: 'empty', 'browser.form': { fields: [{ label: 'Name', value: '' }], submit: true } },
      {
        'browser.form': {
          fields: [
            { ref: refOf('all', 'Name'), value: 'Ann' },
            { label: 'Note', value: 1 },
            password,
            { label: 'News', value: true },
            { label: 'Size', value: 'l' },
          ],
        },
      },
      { 'browser.form': { action: 'save', name: 'join' } },
    ],
    { env: { PW: 'correct-horse' } },
  );
  assert.equal([out.size.selected, codes(errors)], [['l'], { again: 'invalid_arguments', empty: 'invalid_form' }]);
  const later = await play(
    [
      { id: 'list', 'browser.form': { action: 'list' } },
      open('/form'),
      { id: 'bare', 'browser.form': { action: 'replay', name: 'join', submit: true } },
      { id: 'sent', 'browser.form': { action: 'replay', name: 'join', fields: [password], submit: true } },
      { id: 'left', 'browser.form': { action: 'delete', name: 'join' } },
    ],
    { project },
  );
  assert.equal([later.out.list.forms[0].name, later.out.sent.title, later.out.left.forms], ['join', 'Sent', []]);
  assert.match(later.errors.bare.message, 'label "Password"');
  assert.equal(
    pages.hits('/sent').map(({ body }) => body),
    ['name=Bo&note=&pw=&size=l', 'name=Ann&note=1&pw=correct-horse&news=on&size=l'],
  );
  assert.not.match(project.stored(), 'correct-horse');
});

test('alert and beforeunload are accepted, and confirm and prompt block all else until answered', async () => {
  const { out, errors } = await play([
    open('/dialogs'),
    { id: 'alert', ...click('Alert') },
    { id: 'asks', ...click('Confirm') },
    { id: 'look', 'browser.snapshot': {} },
    { id: 'other', ...click('Alert') },
    { id: 'no', 'browser.dialog': 'dismiss' },
    click('Prompt'),
    { id: 'named', 'browser.dialog': { action: 'accept', text: 'Ann' } },
    { id: 'leave', ...click('Leave') },
  ]);
  assert.equal(out.alert.notes, ["Accepted the page's alert: Hello"]);
  assert.equal(out.asks.dialog, { type: 'confirm', message: 'Delete it?' });
  assert.equal(codes(errors), { look: 'dialog_open', other: 'dialog_open' });
  assert.match(errors.look.message, 'Delete it?');
  assert.equal([out.no.title, out.named.title, out.leave.url], ['false', 'Ann', `${pages.url}/targets`]);
  assert.equal(out.leave.notes, ["Accepted the page's beforeunload"]);
});

test('an action waits for its own requests, and wait for text, an element, a URL or a time', async () => {
  const { out, errors } = await play(
    [
      open('/late'),
      { id: 'fetched', ...click('Fetch') },
      { id: 'never', 'browser.wait': { text: 'All done', timeout: '100ms' } },
      click('Go'),
      { id: 'url', 'browser.wait': { url: '/item/*/view' } },
      { 'browser.wait': { text: 'All done' } },
      { 'browser.wait': { selector: '#spin', gone: true, time: '10ms' } },
      { id: 'back', 'browser.back': {} },
      { id: 'first', 'browser.back': {} },
      { id: 'fresh', 'browser.reload': {} },
      { id: 'missing', ...open('/missing') },
      { id: 'seen', 'browser.open': { url: `${pages.url}/missing`, check: false } },
    ],
    { browser: { settle: '30s' } },
  );
  assert.equal(
    [out.fetched.title, out.url.url, out.back.url, out.fresh.title],
    ['Fetched', `${pages.url}/item/7/view`, `${pages.url}/late`, ''],
  );
  assert.equal(
    [codes(errors), out.seen.status],
    [{ never: 'timeout', first: 'no_history', missing: 'http_status' }, 404],
  );
});

test('eval takes data only as args, and a script that hangs costs only its tab', async () => {
  const text = '"); throw 1; //\u2028</script>';
  const { out, errors, project } = await play([
    open('/tabs'),
    { id: 'body', 'browser.eval': { script: 'const t = await args.text;\nreturn { t };', args: { text } } },
    { id: 'thrown', 'browser.eval': 'nothing.here' },
    { id: 'typed', 'browser.eval': { script: '"7"', returns: { type: 'number' } } },
    { id: 'hangs', 'browser.eval': { script: 'new Promise(() => {})', timeout: '100ms' } },
    { id: 'next', ...open('/tabs') },
  ]);
  assert.equal([out.body.value, out.next.title], [{ t: text }, 'Main']);
  assert.equal(codes(errors), { thrown: 'script', typed: 'script', hangs: 'timeout' });
  project.write({ 'workflows/w.yml': 'steps:\n  - browser.eval: go("${{ run.id }}")' });
  assert.is((await project.json('check', 'w'))[0].code, 'expression_in_source');
});

test('tabs and popups', async () => {
  const { out, errors } = await play([
    open('/tabs'),
    { id: 'all', 'browser.elements': {} },
    click('Pop'),
    { id: 'popup', 'browser.tabs': 'switch' },
    { 'browser.snapshot': {} },
    { id: 'foreign', 'browser.click': { ref: refOf('all', 'Pop') } },
    { id: 'closed', 'browser.tabs': 'close' },
    click('Window'),
    { 'browser.tabs': { action: 'switch', url: '/popup' } },
    click('Done'),
    { 'browser.wait': { text: 'Window' } },
    { id: 'added', 'browser.tabs': { action: 'new', url: `${pages.url}/form` } },
    { id: 'first', 'browser.tabs': { action: 'switch', id: 1 } },
  ]);
  assert.equal(
    out.popup.tabs.map(({ title, active }) => [title, active]),
    [
      ['Main', false],
      ['Popup', true],
    ],
  );
  assert.equal([codes(errors), out.closed.title, out.first.title], [{ foreign: 'stale_ref' }, 'Main', 'Main']);
  assert.equal(
    out.added.tabs.map(({ id }) => id),
    [1, 4],
  );
});

test('uploads come only from the project and the run, and a broken download leaves no file', async () => {
  const project = browserProject({ 'a.txt': 'A', '.env': 'X=1' });
  const outside = join(scratch(), 'outside.txt');
  writeFileSync(outside, 'private');
  symlinkSync(outside, project.path('link.txt'));
  const upload = (id, path) => ({ id, 'browser.upload': { selector: '#f', path } });
  const { out, errors } = await play(
    [
      { id: 'direct', 'browser.download': { url: `${pages.url}/report`, path: 'out/' } },
      open('/files'),
      { id: 'report', 'browser.download': { text: 'Report' } },
      click('Report'),
      { id: 'latest', 'browser.download': { path: 'out/' } },
      { id: 'broken', 'browser.download': { text: 'Broken', path: 'half.csv' } },
      { id: 'away', 'browser.download': { text: 'Report', path: outside } },
      ...[upload('outside', outside), upload('link', 'link.txt'), upload('env', '.env'), upload('hidden', 'a.txt')],
      { 'browser.upload': { text: 'Attach', path: ['a.txt', '${{ steps.?report.path.orValue("") }}'] } },
      { id: 'got', 'browser.eval': 'Promise.all([...f.files].map((file) => file.text()))' },
    ],
    { project },
  );
  assert.equal(codes(errors), {
    broken: 'download_failed',
    away: 'unsafe_path',
    outside: 'unsafe_path',
    link: 'unsafe_path',
    env: 'unsafe_path',
  });
  assert.equal(
    [out.got.value, out.report.filename, out.latest.path],
    [['A', 'a,b\n'], 'report.csv', project.path('out/report-2.csv')],
  );
  assert.equal(
    [project.read('out/report.csv'), project.has('half.csv'), readFileSync(outside, 'utf8')],
    ['a,b\n', false, 'private'],
  );
});

test.run();
