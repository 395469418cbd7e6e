import { generateKeyPairSync } from 'node:crypto';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { now } from '../support/forge-world.ts';
import { until } from '../support/project.ts';
import { contract } from './contract.ts';
import { anchors, finding, github, numbered, setUp, summaries } from './forges.ts';

const forge = await github();
const usual = { ...forge.rules };
contract(forge);
test.after.each(() => void Object.assign(forge.rules, usual));

test('a diff of 301 files is split, and whatever is past a limit is named', async () => {
  const { steps, propose } = await setUp(forge);
  const files = Object.fromEntries(
    Array.from({ length: 301 }, (_, at) => [`src/${1000 + at}.js`, numbered(3, { 1: `file ${at}` })]),
  );
  const pr = await propose({ ...files, 'z.js': numbered(20_001) });
  const [whole, part] = await steps(
    { 'forge.diff': pr.url },
    { 'forge.diff': { pr: pr.url, chunk_size: 4000, max_chunks: 2 } },
  );
  const pathsIn = ({ chunks }: typeof whole) => new Set(chunks.flatMap(({ paths }: { paths: string[] }) => paths));
  assert.equal([pathsIn(whole).size, whole.skipped], [302, []]);
  assert.is(whole.chunks.flatMap(({ text }: { text: string }) => text.match(/^ *\d+ \+ /gm)).length, 903 + 20_001);
  assert.ok(part.chunks.every(({ text }: { text: string }) => text.length <= 4000));
  assert.is(pathsIn(part).size + part.skipped.length, 302);
  forge.rules.files = 100;
  assert.equal((await steps({ 'forge.diff': pr.url }))[0].skipped, [
    { path: '…', reason: 'the forge lists only 100 of the files', gap: true },
  ]);
});

test('a patch that is withheld is worked out from the two versions', async () => {
  const { name, steps, propose } = await setUp(forge, { a: numbered(60), b: numbered(9) });
  const pr = await propose({ a: numbered(60, { 30: 'x', 60: 'y\nz' }), b: '', c: 'new\n' });
  await forge.commit(name, 'main', { a: numbered(60, { 1: 'only on main' }) });
  const [given] = await steps({ 'forge.diff': pr.url });
  forge.rules.patches = 0;
  assert.equal((await steps({ 'forge.diff': pr.url }))[0], given);
});

test('a 406 for one file leaves a named gap, and one for the list of files fails the step', async () => {
  const { steps, attempt, propose } = await setUp(forge, { a: 'a\n', b: 'b\n' });
  const pr = await propose({ a: 'x\n', b: 'y\n' });
  forge.rules.patches = 1;
  for (const refused of [/compare/, /contents\/b/]) {
    forge.faults.refuse(refused, 406);
    const [{ chunks, skipped }] = await steps({ 'forge.diff': pr.url });
    assert.equal([chunks[0].paths, skipped.length, skipped[0].path, skipped[0].gap], [['a'], 1, 'b', true]);
  }
  forge.faults.refuse(/files/, 406);
  assert.match((await attempt({ 'forge.diff': pr.url })).error.message, 'answered 406');
});

test('files that can no longer fit are not fetched', async () => {
  const all = (text: string) => Object.fromEntries(Array.from({ length: 80 }, (_, at) => [`f${at}`, text]));
  const { steps, propose } = await setUp(forge, all('old\n'));
  const pr = await propose(all(numbered(40)));
  const before = forge.count(/contents|graphql/);
  const [{ chunks, skipped }] = await steps({ 'forge.diff': { pr: pr.url, chunk_size: 1000, max_chunks: 2 } });
  assert.equal([chunks.length, skipped.length], [2, 78]);
  assert.is(forge.count(/contents|graphql/) - before, 2);
});

test('a review lists the files only as far as its findings', async () => {
  const { steps, propose } = await setUp(forge);
  const pr = await propose(Object.fromEntries(Array.from({ length: 301 }, (_, at) => [`f${1000 + at}`, 'x\n'])));
  const before = forge.count(/\/files/);
  await steps({ 'forge.review': { pr: pr.url, findings: [finding('f1150', 1), finding('f1000', 1)] } });
  assert.equal([anchors(await pr.written()), forge.count(/\/files/) - before], [['f1000:1', 'f1150:1'], 2]);
});

test('writes are a second apart, also those of parallel steps and after a refused one', async () => {
  const { name, project } = await setUp(forge);
  const issue = await forge.issue(name);
  const times: number[] = [];
  forge.faults.on(/^POST/, (proceed) => (times.push(performance.now()) === 1 ? { status: 422 } : proceed()), 3);
  const comment = { 'forge.comment': { target: issue.url, body: 'No. ${{ item }}' } };
  const steps = [{ id: 'all', each: '${{ range(3) }}', limit: 3, continue_on_error: true, ...comment }];
  project.write({ 'workflows/w.yml': JSON.stringify({ steps }) });
  await project.run('w');
  assert.equal(
    times.slice(1).map((time, at) => time - times[at] > 950),
    [true, true],
  );
});

test('after a rebase, what came from the base branch is not new', async () => {
  const { name, steps, propose } = await setUp(forge, { a: numbered(90) });
  const pr = await propose({ a: numbered(90, { 50: 'mine' }) });
  const main = await forge.commit(name, 'main', { a: numbered(90, { 5: 'theirs\ntoo' }) });
  await forge.commit(name, 'change', { a: numbered(90, { 5: 'theirs\ntoo', 50: 'mine', 80: 'more' }) }, 'dev', main);
  const [{ chunks }] = await steps({ 'forge.diff': { pr: pr.url, since: pr.head, context: 0 } });
  assert.is(chunks[0].text, 'File "a" (changed)\n      - line 80\n   81 + more\n');
  await steps({ 'forge.review': { pr: pr.url, commit: pr.head, findings: [finding('a', 50)] } });
  assert.match(summaries(await pr.written())[0].body, `${pr.head}/a#L50`);
});

test('an empty pending review is left alone, and the review becomes a comment', async () => {
  const { name, steps, propose } = await setUp(forge);
  const pr = await propose({ a: 'a\n' });
  const { reviews, remarks } = forge.world.item(forge.world.named(name), pr.number);
  reviews.push({ id: 1, author: 'bot', body: '', at: now(), commit: pr.head, state: 'PENDING' });
  const review = { 'forge.review': { pr: pr.url, key: 'k', findings: [finding('a', 1)] } };
  await steps(review, review);
  assert.equal([reviews.length, remarks.length, anchors(remarks)], [1, 1, []]);
});

test('search sends qualifiers and plus signs as they are, and reads page after page', async () => {
  const { steps, attempt } = await setUp(forge);
  const { repos } = forge.world;
  for (let at = 0; at < 130; at++) {
    const extra = {
      description: 'A c++ parser',
      language: at < 120 ? 'Common Lisp' : 'Go',
      stargazers_count: at,
      license: { spdx_id: 'MIT' },
    };
    repos.push({ ...repos[0], id: at + 5000, name: `lab/r${at}`, extra });
  }
  const [found] = await steps({
    'forge.search': {
      query: 'c++ stars:>4',
      qualifiers: { language: 'Common Lisp', topic: '' },
      sort: 'stars',
      limit: 110,
    },
  });
  assert.equal([found.total, found.repos.length, found.repos.at(-1).stars], [115, 110, 10]);
  assert.equal([found.repos[0].license, found.repos[0].last_activity], ['MIT', '2027-01-01T00:00:00.000Z']);
  assert.match((await attempt({ 'forge.search': 'word '.repeat(60) })).error.message, 'at most 256 characters');
});

test('the 31st search in a minute is held back', async () => {
  const own = await github();
  const { project } = await setUp(own);
  const steps = [{ each: '${{ range(31) }}', limit: 31, 'forge.search': 'shop ${{ item }}' }];
  project.write({ 'workflows/w.yml': JSON.stringify({ steps }) });
  const running = project.start('run', 'w');
  await until(() => own.count(/search/) >= 30);
  const [{ run }] = await project.json('runs');
  await until(async () => (await project.cli('logs', run)).stdout.includes('to stay within the searches'));
  await running.kill();
});

test('a long rate limit fails the step and says when to come back, and a short one is waited out', async () => {
  const { name, steps, attempt } = await setUp(forge);
  const spent = (seconds: number) => () => ({
    status: 403,
    headers: { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': String(Math.floor(Date.now() / 1000) + seconds) },
  });
  forge.faults.on(/^GET/, spent(1));
  await steps({ 'forge.issues': name });
  forge.faults.on(/^GET/, spent(3000));
  const { error } = await attempt({ 'forge.issues': name });
  assert.equal([error.code, /next (49|50)m/.test(error.message)], ['rate_limited', true]);
});

test('a second run asks with the ETag, and a truncated tree is walked', async () => {
  const { name, steps, project, token } = await setUp(forge, { 'a/b/c': '1', 'a/d': '2', 'e/f': '3', g: '4' });
  forge.rules.tree = 2;
  const [first] = await steps({ 'forge.tree': name });
  assert.equal(
    first.files.map(({ path }: { path: string }) => path),
    ['g', 'a/d', 'e/f', 'a/b/c'],
  );
  const before = forge.requests.length;
  assert.equal((await steps({ 'forge.tree': name }))[0], first);
  assert.ok(forge.requests.slice(before).some(({ headers }) => headers['if-none-match']));
  assert.not.match(project.stored(), token);
});

test('an App finds its own comment again, and replaces a token that is about to run out', async () => {
  const { privateKey, publicKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const { name, steps, configure, project } = await setUp(forge, undefined, {
    APP_KEY: privateKey.export({ type: 'pkcs1', format: 'pem' }),
  });
  configure({ token: undefined, app: { id: 1, private_key: '${{ secrets.APP_KEY }}' } });
  const issue = await forge.issue(name);
  const comment = { 'forge.comment': { target: issue.url, body: 'Hi', key: 'k' } };
  for (const [tokenMs, tokens] of [
    [3_600_000, 1],
    [60_000, 2],
  ]) {
    Object.assign(forge.rules, { appKey: publicKey, tokenMs });
    const before = forge.count(/access_tokens/);
    await steps(comment, comment);
    assert.is(forge.count(/access_tokens/) - before, tokens);
  }
  assert.not.match(project.stored(), 'ghs_1_');
  // The same bot, through a token that was issued elsewhere, as in Actions.
  project.env.FORGE_TOKEN = await forge.user('reviewer[bot]');
  configure();
  await steps(comment);
  assert.is((await forge.written(name, issue.number, 'issue')).length, 1);
});

test("an App's key that is cut off or another's gets advice for an App", async () => {
  const pair = () => generateKeyPairSync('rsa', { modulusLength: 2048 });
  const pem = pair().privateKey.export({ type: 'pkcs1', format: 'pem' });
  forge.rules.appKey = pair().publicKey;
  const { configure, project } = await setUp(forge);
  configure({ token: undefined, app: { id: 1, private_key: '${{ secrets.APP_KEY }}' } });
  for (const [written, advice] of [
    [pem, 'in double quotes'],
    [`"${pem}"`, 'belong together'],
  ]) {
    project.write({ '.env': `APP_KEY=${written}` });
    assert.match((await project.cli('doctor')).stdout, advice);
  }
});

test.run();
