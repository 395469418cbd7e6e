import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { browserProject, codes, html, play, refOf, site } from './support.ts';

const used = new WeakSet();
const pages = await site({
  '/one': '<button onclick="document.title = `Hit`">Add</button><input aria-label=Note>',
  '/two': '<button>A</button><button>B</button>',
  '/shadow': `<button>Light</button><div id=host></div><script>host.attachShadow({ mode: 'open' }).innerHTML = '<button>Dark</button>'</script>`,
  '/shy': `<body onclick="document.title = event.target.textContent"><button hidden>Hidden</button><button>Shown</button>`,
  '/drops': (response) => {
    if (used.has(response.socket)) return response.destroy();
    used.add(response.socket);
    html(response, '<title>Kept</title>');
  },
});
const open = (path) => ({ 'browser.open': pages.url + path });

test("CSS, a snapshot and its refs load none of Playwright's scripts into the page, and a click by role loads them once", async () => {
  const steps = [
    ...[open('/one'), { 'browser.click': { selector: 'button' } }],
    ...[open('/one?2'), { 'browser.click': { role: 'button', name: 'Add' } }],
    ...[open('/one?3'), { id: 'all', 'browser.elements': {} }, { 'browser.click': { ref: refOf('all', 'Add') } }],
    { 'browser.type': { ref: refOf('all', 'Note'), text: 'tea' } },
  ];
  const project = browserProject({ 'workflows/w.yml': JSON.stringify({ steps }) }, {}, { DEBUG: 'pw:protocol' });
  const { stderr } = await project.cli('run', 'w');
  const [, ...visits] = stderr.split('"method":"Page.navigate"');
  const count = (text, part) => text.split(part).length - 1;
  assert.equal(
    visits.map((log) => [count(log, '"className":"InjectedScript"'), count(log, '"mousePressed"')]),
    [
      [0, 1],
      [1, 1],
      [0, 1],
    ],
  );
});

test('the short way to a click finds what the long way does', async () => {
  const click = (id, selector) => ({ id, 'browser.click': { selector } });
  const { out, errors } = await play([
    ...[open('/one'), click('css', 'button'), open('/one?2'), click('xpath', '//button'), click('wrong', 'button[[')],
    ...[open('/two'), click('two', 'button'), click('own', 'button:is(:first-child, :text("B"))')],
    ...[open('/shadow'), click('shadow', 'button'), open('/shy'), click('shy', 'button')],
  ]);
  assert.equal([out.css.title, out.xpath.title, out.shy.title], ['Hit', 'Hit', 'Shown']);
  const ambiguous = 'ambiguous_target';
  assert.equal(codes(errors), { wrong: 'invalid_arguments', two: ambiguous, own: ambiguous, shadow: ambiguous });
});

test('the guard keeps its connections to a site, and one that the site drops fails no page', async () => {
  let connections = 0;
  pages.server.on('connection', () => connections++);
  await play(Array.from({ length: 12 }, (_, at) => open(`/one?${at}`)));
  assert.ok(connections < 12, `${connections} connections`);
  const { out } = await play([open('/drops?1'), open('/drops?2'), { id: 'last', ...open('/drops?3') }]);
  assert.is(out.last.title, 'Kept');
});

test('the features that Tidegate turns off include all that Playwright does, whose list they replace', async () => {
  const files = { 'workflows/w.yml': JSON.stringify({ steps: [open('/one')] }) };
  const { stderr } = await browserProject(files, {}, { DEBUG: 'pw:browser' }).cli('run', 'w');
  const line = /<launching>.*/.exec(stderr)[0];
  const [theirs, ours] = [...line.matchAll(/--disable-features=(\S+)/g)].map(([, names]) => names.split(','));
  assert.equal(
    theirs.filter((name) => !ours.includes(name)),
    [],
  );
});

test.run();
