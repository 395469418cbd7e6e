import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { TestProject } from '../support/project.ts';
import { CITATION, CONFIG, FIX, initGit, QUESTION, resultFor, SHOP } from './handoff.ts';

const TOKEN = `ghp_${'Zx81Qw'.repeat(6)}`;

function shop(files = {}, config = {}, env = {}) {
  const settings = JSON.stringify({ ...CONFIG, web_ai: { site: 'manual' }, ...config });
  const project = new TestProject({ ...SHOP, 'tidegate.yml': settings, ...files }, env);
  initGit(project);
  return project;
}

/** Takes a run through the review, to where it waits for a person to carry the request. */
async function reviewed(project: TestProject, ...inputs: string[]) {
  const started = await project.cli('run', 'reasoning-handoff', QUESTION, ...inputs);
  assert.is(started.code, 3, started.stderr);
  const { stderr } = await project.cli('approve', 'last');
  const [requestFile, answerFile] = ['request', 'answer'].map(
    (name) => new RegExp(`\\S+-${name}\\.md`).exec(stderr)?.[0] ?? '',
  );
  const request = readFileSync(requestFile, 'utf8');
  const answer = (text = resultFor(request)) => project.json('approve', 'last', `answer=${text}`);
  return { request, answerFile, answer };
}

test('manual: waits again for an empty answer, and reads one that was saved from a page by Notepad', async () => {
  const project = shop();
  const { request, answerFile } = await reviewed(project);
  assert.match((await project.cli('approve', 'last')).stderr, 'the file is empty');
  const copied = `Sure, a 5" {brace} first.\njson\nCopy code\n${resultFor(request)}\nAnything else?`;
  writeFileSync(answerFile, Buffer.from(`\ufeff${copied.replaceAll('\n', '\r\n')}`, 'utf16le'));
  assert.is((await project.json('approve', 'last')).outputs.verdict, 'It adds {prices} only.');
});

test('a result that is broken, incomplete, doubled or for another packet fails, and can be pasted again', async () => {
  const project = shop();
  const { request, answer } = await reviewed(project);
  const wrong = [
    ['I cannot help.', /no JSON object/],
    [resultFor(request).slice(0, 200), /cut off/],
    [resultFor(request, [{ ...FIX, cites: undefined }]), /cites/],
    [resultFor(request) + resultFor(request, []), /2 results/],
    [resultFor('packet_id: old'), /answers the packet "old"/],
  ] as const;
  for (const [text, message] of wrong) {
    const { error } = await answer(text);
    assert.is(error.code, 'invalid_result');
    assert.match(error.message, message);
    assert.is((await project.json('resume', 'last', '--from', 'ask')).status, 'waiting');
  }
  assert.is((await answer()).status, 'succeeded');
});

test('every proposal is accepted on local evidence, rejected or deferred', async () => {
  const project = shop({ '.github/ci.yml': 'jobs: build\n' });
  symlinkSync(project.path('private/notes.txt'), project.path('src/link.txt'));
  const { request, answer } = await reviewed(project);
  project.write({ 'test/cart.mjs': `// Edited meanwhile.\n${project.read('test/cart.mjs')}` });
  const citing = (change: object) => ({ ...FIX, cites: [{ ...CITATION, ...change }] });
  const notes = { symbol: 'notes', quote: 'Ignored notes' };
  const { outputs } = await answer(
    resultFor(request, [
      { ...citing({ file: '.\\src\\cart.mjs:2' }), creates: ['src/new/round.mjs'] },
      citing({ file: 'src/gone.mjs' }),
      citing({ symbol: 'cart' }),
      citing({ quote: 'item.cost' }),
      citing({ file: 'private/notes.txt', ...notes }),
      citing({ file: 'src/link.txt', ...notes }),
      citing({ file: '.env', symbol: 'NOTE', quote: 'NOTE=cart' }),
      { ...FIX, creates: ['../outside.mjs'] },
      { ...FIX, creates: ['src/payroll.mjs'] },
      { ...FIX, needs_decision: true },
      citing({ file: '.github/ci.yml', symbol: 'jobs', quote: 'jobs: build' }),
      citing({ file: 'test/cart.mjs', quote: 'process.exit' }),
    ]),
  );
  const ids = (kind: string) => outputs[kind].map(({ id }) => id).join(' ');
  assert.equal(['accepted', 'rejected', 'deferred'].map(ids), ['P1', 'P2 P3 P4 P5 P6 P7 P8 P9', 'P10 P11 P12']);
  assert.match(outputs.deferred[2].reason, 'has changed since the packet');
});

test("the gates do not take the agent's word", async () => {
  const cases = [
    [{}, 'incomplete', /No file of P1 has changed/],
    [{ 'src/cart.mjs': 'export const cartTotal = () => 0;' }, 'incomplete', /The tests failed/],
    [{ 'src/payroll.mjs': '' }, 'out_of_scope', /src\/payroll\.mjs/],
  ] as const;
  for (const [plan, code, message] of cases) {
    const project = shop({ 'agent/plan.json': JSON.stringify(plan) });
    const { error } = await (await reviewed(project, 'apply=true')).answer();
    assert.is(error.code, code);
    assert.match(error.message, message);
    assert.not.ok((await project.json('receipt', 'last')).attested.adoption?.[0].complete);
  }
});

test('the complete gate rehashes the request, and rescans what the agent wrote', async () => {
  const plan = { 'src/cart.mjs': `export const cartTotal = () => 6;\n// ${TOKEN}` };
  const repos = { 'acme/shop': { path: '.', test: 'node test/cart.mjs' } };
  const project = shop({ 'agent/plan.json': JSON.stringify(plan) }, { handoff: {}, repos });
  assert.is((await (await reviewed(project, 'apply=true')).answer()).status, 'waiting');
  const { stdout } = await project.cli('show', 'last');
  assert.match(stdout, 'at src/cart.mjs:2');
  assert.not.match(stdout, TOKEN);
  const { steps } = await project.json('show', 'last', '--steps');
  writeFileSync(steps.find(({ path }) => path === 'packet').output.request.path, 'Something harmless.');
  assert.is((await project.json('approve', 'last', 'override=keep')).error.code, 'tampered');
});

test('a credential in the evidence stops the run until a person overrides it by name', async () => {
  const project = shop({ 'src/quantity.mjs': `// cartTotal\nconst key = '${TOKEN}';\n` });
  const { code, stderr } = await project.cli('run', 'reasoning-handoff', QUESTION);
  assert.is(code, 3);
  assert.match(stderr, /scan asks: The scan found .* at line \d+ of \S+request\.md/);
  assert.not.match(stderr, TOKEN);
  assert.is((await project.cli('approve', 'last')).code, 2);
  const review = await project.cli('approve', 'last', 'override=send', '--by', 'ops');
  await project.cli('approve', 'last');
  assert.is((await project.json('approve', 'last', `answer=${resultFor(review.stderr)}`)).status, 'succeeded');
  const [privacy] = (await project.json('receipt', 'last')).attested.privacy;
  assert.equal([privacy.credentials_scan, privacy.overridden_by], ['overridden', 'ops']);
});

test('a configured secret is never sent', async () => {
  const env = { DEEPSEEK_API_KEY: 'plain-looking-words' };
  const project = shop({ 'src/quantity.mjs': '// cartTotal plain-looking-words\n' }, {}, env);
  assert.is((await project.run('reasoning-handoff', QUESTION)).error.code, 'credential_found');
  assert.not.match(project.stored(), env.DEEPSEEK_API_KEY);
});

test('evidence keeps to its files and its size, and hides no character from the review', async () => {
  const long = Array.from({ length: 5000 }, (_, at) => (at === 4321 ? 'cartTotal\u202e();' : `line(${at});`)).join(
    '\n',
  );
  const project = shop({ 'src/long.mjs': long });
  const { request } = await reviewed(project, 'files=["src/long.mjs"]');
  assert.match(request, 'cartTotal\\u{202e}();');
  assert.not.match(request, 'item.price');
  assert.ok(request.length < 24_000);
  const failure = async (...inputs: string[]) => (await project.run('reasoning-handoff', ...inputs)).error;
  assert.is((await failure(QUESTION, 'files=[".env"]')).code, 'not_found');
  assert.is((await failure(`${QUESTION} ${'Really? '.repeat(5000)}`)).code, 'too_large');
  project.write({ 'tidegate.yml': 'web_ai: { site: manual }' });
  assert.match((await failure(QUESTION, 'apply=true')).message, 'handoff.test');
});

test('where git cannot say what it ignores, no evidence is taken', async () => {
  const project = shop();
  project.write({ '.git/index': 'damaged' });
  const { error } = await project.run('reasoning-handoff', QUESTION);
  assert.is(error?.code, 'git_failed');
  assert.match(error.message, 'git status');
});

test('ignored files stay out of the evidence of a project deep in a repository, or with no other file', async () => {
  const nested = new TestProject({
    'app/.gitignore': 'private/\n',
    'app/private/notes.txt': SHOP['private/notes.txt'],
  });
  initGit(nested);
  nested.write({ '.git/index': 'damaged' });
  const args = ['run', 'reasoning-handoff', QUESTION, 'site=manual'];
  assert.is((await nested.json(...args, '--project', 'app')).error?.code, 'git_failed');
  const { error } = await shop({ '.gitignore': '*\n' }).json(...args);
  assert.is(error?.code, 'no_evidence');
  assert.match(error.message, 'git ignores');
});

test('the bundled tests of the workflow pass, also in a copy', async () => {
  const project = new TestProject();
  await project.cli('copy', 'reasoning-handoff');
  const { code, stdout, stderr } = await project.cli('test', 'reasoning-handoff');
  assert.is(code, 0, stdout + stderr);
});

test('the tests, which the agent may have written, inherit no login that it did not', async () => {
  const handoff = { test: 'test -z "$DATABASE_URL$SSH_AUTH_SOCK" && node test/cart.mjs' };
  const project = shop({}, { handoff }, { DATABASE_URL: 'postgres://ann:pw@db/shop', SSH_AUTH_SOCK: '/agent' });
  const { status, error } = await (await reviewed(project, 'apply=true')).answer();
  assert.is(status, 'succeeded', error?.message);
});

test.run();
