import { chmodSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { stringify } from 'yaml';
import { isAlive } from '../../engine/system/alive.ts';
import { until } from '../support/project.ts';
import { browserProject, codes, executable, html, play, redirect, refOf, site } from './support.ts';

let isMoved = false;
let isGateOpen = false;
const pages = await site({
  '/page': (response, { url }) =>
    html(
      response,
      `<title>${url}</title><input aria-label=Note><button onclick="fetch('/bought?' + document.querySelector('input').value)">Buy</button><a href=/page?next>Next</a>`,
    ),
  '/login': (response) => html(response, 'In', { 'set-cookie': 'sid=1; HttpOnly' }),
  '/who': (response, { headers }) => html(response, `<title>${headers.cookie ?? 'nobody'}</title>`),
  '/moves': (response) => (isMoved ? redirect(response, '/page') : html(response, '<button>Buy</button>')),
  '/gate': async (response) => html(response, String(await until(() => isGateOpen))),
});
const open = (path, more = {}) => ({ 'browser.open': { url: pages.url + path, ...more } });
const buy = { 'browser.click': { text: 'Buy' } };
const approval = { approval: 'Go on?' };
const profiles = { profiles: { work: {} } };

/** A project whose browser writes down its process id at each start. */
function tracked(browser = {}) {
  const project = browserProject(
    { 'browser.sh': `#!/bin/sh\necho $$ >> "$(dirname "$0")/pids"\nexec "${executable}" "$@"\n` },
    { ...browser, executable: './browser.sh' },
  );
  chmodSync(project.path('browser.sh'), 0o755);
  return project;
}
const crash = { shell: 'kill -9 $(tail -n 1 pids)' };

/** Runs steps up to their approval, and gives the function that approves in a new process. */
async function paused(steps, browser = {}) {
  const project = browserProject({ 'workflows/w.yml': stringify({ steps }) }, browser);
  const { run, status } = await project.run('w');
  assert.is(status, 'waiting');
  return { project, run, approve: () => project.json('approve', run) };
}

test('one browser serves a run, concurrent branches have their own tabs, and status starts nothing', async () => {
  const project = tracked();
  const idle = await play(
    [
      { id: 'status', 'browser.status': {} },
      { id: 'early', 'browser.snapshot': {} },
    ],
    { project },
  );
  assert.equal([idle.out.status.open, codes(idle.errors), project.has('pids')], [false, { early: 'no_page' }, false]);
  const item = [
    open('/page?${{ item }}'),
    { 'browser.wait': { time: '50ms' } },
    { id: 'seen', 'browser.snapshot': {} },
  ];
  const { out, errors } = await play(
    [
      open('/page?outer'),
      { id: 'many', each: [1, 2, 3, 4, 5], limit: 2, steps: item },
      { id: 'status', 'browser.status': { visits: true } },
      { 'browser.close': {} },
      { id: 'closed', 'browser.snapshot': {} },
    ],
    { project },
  );
  assert.equal(
    out.many.map(({ seen }) => seen.title),
    [1, 2, 3, 4, 5].map((n) => `/page?${n}`),
  );
  assert.equal(
    [out.status.url, out.status.visits.length, codes(errors)],
    [`${pages.url}/page?outer`, 6, { closed: 'no_page' }],
  );
  assert.ok(out.status.tabs.length <= 4);
  assert.is(project.lines('pids').length, 1);
  await until(() => !isAlive(Number(project.lines('pids')[0])));
});

test('after a crash the next step is at the last URL with its cookies, and acts on no page that lost input', async () => {
  const { out, errors } = await play(
    [
      open('/login'),
      open('/page?a'),
      { id: 'all', 'browser.elements': {} },
      crash,
      { id: 'back', 'browser.snapshot': {} },
      { id: 'ref', 'browser.click': { ref: refOf('all', 'Buy') } },
      { 'browser.type': { label: 'Note', text: 'two' } },
      crash,
      { id: 'look', 'browser.snapshot': {} },
      { id: 'acts', ...buy },
      { id: 'who', ...open('/who') },
    ],
    { project: tracked() },
  );
  assert.equal([out.back.title, out.look.title, out.who.title], ['/page?a', '/page?a', 'sid=1']);
  assert.match(out.look.notes.join(), 'what was typed');
  assert.equal([codes(errors), pages.hits('/bought')], [{ ref: 'stale_ref', acts: 'page_lost' }, []]);
});

test('a run that waited goes on at its page, unless that would be another page', async () => {
  const clean = await paused([open('/login', { profile: 'work' }), open('/page'), approval, buy], profiles);
  assert.is((await clean.approve()).status, 'succeeded');
  assert.equal(
    pages.hits('/bought').map(({ headers }) => headers.cookie),
    ['sid=1'],
  );

  const moved = await paused([open('/moves'), approval, buy]);
  isMoved = true;
  assert.match((await moved.approve()).error.message, `now leads to ${pages.url}/page`);
  const signedIn = await paused([open('/login'), open('/page'), approval, buy]);
  assert.match((await signedIn.approve()).error.message, 'login');
  assert.is(pages.hits('/bought').length, 1);
});

test('a resume never submits a form that has lost its input, and --from starts at the page of that step', async () => {
  const steps = [
    open('/page?first'),
    { id: 'look', 'browser.snapshot': {} },
    { 'browser.click': { text: 'Next' } },
    { 'browser.type': { label: 'Note', text: 'typed' } },
    { shell: 'test -e ready' },
    buy,
  ];
  const project = browserProject({
    'workflows/w.yml': stringify({ steps, outputs: { title: '${{ steps.look.title }}' } }),
  });
  const { run } = await project.run('w');
  project.write({ ready: '' });
  const before = pages.hits('/bought').length;
  const { error } = await project.json('resume', run);
  assert.equal([error.code, pages.hits('/bought').length], ['page_lost', before]);
  assert.equal((await project.json('resume', run, '--from', 'look')).outputs, { title: '/page?first' });
  const advised = /--from (\S+)"/.exec(error.message)[1];
  assert.is((await project.json('resume', run, '--from', advised)).status, 'succeeded');
  assert.equal(
    pages
      .hits('/bought')
      .slice(before)
      .map(({ url }) => url),
    ['/bought?typed', '/bought?typed'],
  );
});

test('a profile keeps its login and queues another process; a killed holder leaves no browser and no lock', async () => {
  const project = tracked(profiles);
  const first = await play(
    [
      open('/login'),
      { id: 'typo', 'browser.profiles': 'wrok' },
      { id: 'all', 'browser.profiles': 'work' },
      { id: 'apart', ...open('/who') },
      open('/login'),
    ],
    { project },
  );
  assert.equal([first.out.all.profile, first.out.all.profiles.length, first.out.apart.title], ['work', 2, 'nobody']);
  assert.match(first.errors.typo.message, '"work"');
  project.write({
    'workflows/hold.yml': stringify({ steps: [open('/gate', { profile: 'work', timeout: '10m' })] }),
    'workflows/next.yml': stringify({
      steps: [
        { id: 'kept', ...open('/who', { profile: 'work' }) },
        { id: 'fresh', ...open('/who', { profile: 'default' }) },
      ],
      outputs: { titles: '${{ [steps.kept.title, steps.fresh.title] }}' },
    }),
  });
  const holder = project.start('run', 'hold');
  await until(() => pages.hits('/gate').length);
  const pid = Number(project.lines('pids').at(-1));
  const next = project.start('run', 'next', '--json');
  await until(async () => {
    const [{ run }] = await project.json('runs');
    return (await project.cli('logs', run)).stdout.includes(`in process ${holder.child.pid}.`);
  });
  await holder.kill();
  isGateOpen = true;
  await until(() => !isAlive(pid));
  assert.equal((await next.done).json.outputs, { titles: ['sid=1', 'nobody'] });
});

test('without a browser or a display, the error says what to do', async () => {
  const project = browserProject({ 'workflows/w.yml': stringify({ steps: [open('/page')] }) }, { headless: false });
  if (process.platform === 'linux') assert.match((await project.run('w')).error.message, 'headless: true');
  project.write({ 'tidegate.yml': 'browser: { executable: ./absent }' });
  assert.match((await project.run('w')).error.message, 'browser.executable');
  project.write({ 'tidegate.yml': '' });
  project.env.PATH = project.dir;
  if (process.platform === 'linux') assert.match((await project.run('w')).error.message, 'Install one');
});

test.run();
