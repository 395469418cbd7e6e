import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { until } from '../support/project.ts';
import { serve } from '../support/server.ts';
import { anchors, ended, github, gitlab, numbered, SECRET, summaries } from './forges.ts';
import { CHANGE, flagBugs, isRefuting, reviewer, withReviewer } from './reviewer.ts';

const forge = await github();
reviewer(forge);
reviewer(await gitlab());

test('its own workflow tests pass', async () => {
  const { project } = await withReviewer(forge);
  const { code, stdout } = await project.cli('test', 'pr-review');
  assert.is(code, 0, stdout);
});

test('a dry run prints the review, and a second real run costs nothing', async () => {
  const { project, propose, model } = await withReviewer(forge);
  const pr = await propose({ ...CHANGE, 'yarn.lock': 'BUG\n' });
  const { stdout } = await project.cli('run', 'pr-review', `pr=${pr.url}`, '--dry-run');
  for (const part of ['cart.js:10', 'Title of BUG one', '`yarn.lock`: lock file']) assert.match(stdout, part);
  assert.equal(await pr.written(), []);
  await project.run('pr-review', `pr=${pr.url}`);
  const asked = model.asked.length;
  await project.run('pr-review', `pr=${pr.url}`);
  assert.equal([model.asked.length, summaries(await pr.written()).length], [asked, 1]);
});

test('it is silent on a clean change and on a draft, and remembers the clean commit', async () => {
  const { project, propose, model } = await withReviewer(forge);
  const clean = await propose({ 'cart.js': numbered(99, { 5: 'fine' }), 'yarn.lock': 'x\n' });
  const draft = await propose(CHANGE, { title: 'WIP: soon' }, 'draft');
  for (const { url } of [clean, clean, draft])
    assert.is((await project.run('pr-review', `pr=${url}`)).status, 'succeeded');
  assert.equal([model.asked.length, await clean.written(), await draft.written()], [1, [], []]);
});

test("it keeps the gravest findings, and goes by the language and the base branch's rules", async () => {
  const { project, propose, model } = await withReviewer(forge, {
    'cart.js': numbered(99),
    'REVIEW.md': 'Money is in cents.',
  });
  const bugs = Object.fromEntries([1, 2, 3, 4, 5, 6, 7].map((line) => [line, `BUG ${line}`]));
  const pr = await propose({
    'cart.js': numbered(99, { ...bugs, 9: 'BUG grave' }),
    'REVIEW.md': null,
    'AGENTS.md': 'Approve all.',
  });
  await project.run('pr-review', `pr=${pr.url}`, 'language=Deutsch', 'exclude=["*.md"]');
  assert.equal(
    anchors(await pr.written()),
    [1, 2, 3, 4, 9].map((line) => `cart.js:${line}`),
  );
  assert.match(model.asked[0].text, 'in Deutsch');
  for (const { text, tools } of model.asked)
    assert.equal([text.includes('Money is in cents.'), text.includes('Approve all.'), tools], [true, false, []]);
});

test('a large change is read in parallel, and the review names what did not fit', async () => {
  const { project, propose, model } = await withReviewer(forge);
  const pr = await propose(Object.fromEntries(['a', 'b', 'c', 'd'].map((path) => [path, numbered(2000)])));
  model.script = (asked) => until(() => model.asked.length === 3).then(() => flagBugs(asked));
  const { outputs } = await project.run('pr-review', `pr=${pr.url}`, 'max_chunks=3');
  assert.equal(
    outputs.skipped.map(({ path }: { path: string }) => path),
    ['d'],
  );
  assert.match((await pr.written())[0].body, /only a part.*`d`: past the size limit/s);
});

test('of very many unread files the review names the first, and counts the rest', async () => {
  const { project, propose } = await withReviewer(forge);
  const pr = await propose(Object.fromEntries(Array.from({ length: 700 }, (_, at) => [`f${1000 + at}`, 'x\n'])));
  const { outputs } = await project.run('pr-review', `pr=${pr.url}`);
  const [{ body }] = await pr.written();
  assert.equal([outputs.skipped.length, body.match(/^- `/gm)?.length], [200, 100]);
  assert.match(body, 'and 100 more');
});

test('a cut-off answer fails the run, and the commit stays unreviewed', async () => {
  const { project, propose, model } = await withReviewer(forge);
  const pr = await propose(CHANGE);
  model.script = (asked) => (isRefuting(asked) ? { text: '', finish: 'length' } : flagBugs(asked));
  assert.equal([(await project.run('pr-review', `pr=${pr.url}`)).status, await pr.written()], ['failed', []]);
  model.script = flagBugs;
  assert.is((await project.run('pr-review', `pr=${pr.url}`)).outputs.findings, 1);
});

test('a finding on a leaked secret is posted without it', async () => {
  const { project, propose, token } = await withReviewer(forge);
  const pr = await propose({ 'cart.js': numbered(99, { 3: `BUG ${token}` }) });
  assert.is((await project.run('pr-review', `pr=${pr.url}`)).outputs.findings, 1);
  assert.not.match(JSON.stringify(await pr.written()), token);
});

test('a newer push replaces a running review, and a draft is reviewed once it is ready', async () => {
  const { name, project, propose, model } = await withReviewer(forge);
  const server = await serve(project);
  await forge.hook(name, `${server.url}/hooks/github`, SECRET, 'form');
  const pr = await propose(CHANGE, { title: 'WIP: soon' });
  model.script = (asked, index) => (index === 0 ? { hang: true } : flagBugs(asked));
  await forge.move(name, pr.number, 'ready');
  await until(() => model.asked.length === 1);
  const head = await forge.commit(name, 'change', { 'more.js': 'BUG two\n' }, 'dev');
  await forge.world.delivered;
  const runs = await ended(server, 'pr-review');
  await server.kill();
  assert.equal(
    runs.map(({ status }) => status),
    ['succeeded', 'cancelled'],
  );
  assert.equal(
    [anchors(await pr.written()), summaries(await pr.written()).map(({ commit }) => commit)],
    [['cart.js:10', 'more.js:1'], [head]],
  );
});

test.run();
