import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { CLI, ROOT, Started, scratch } from '../support/project.ts';
import { chatSite, projectFor, typeConsent, underTerminal } from './chat.ts';

/** With consent, a step gets as far as looking for this. */
const NO_BROWSER = 'no-such-browser';

async function setUp(files = {}) {
  const chat = await chatSite();
  const project = projectFor(chat, NO_BROWSER, { files });
  const states = async () =>
    Object.fromEntries((await project.json('consent', '--show')).map(({ site, state }) => [site, state]));
  return { chat, project, states };
}

test('without consent nothing opens, and the error names the command', async () => {
  const { chat, project } = await setUp({ 'workflows/p.yml': 'steps: [web-ai.probe: arena]' });
  for (const [name, site] of [
    ['ask', 'chatgpt'],
    ['p', 'arena'],
  ]) {
    const { error } = await project.run(name);
    assert.is(error.code, 'consent_required');
    assert.match(error.message, `tidegate consent ${site}`);
  }
  assert.match((await project.cli('probe', '--sign-in')).stderr, 'tidegate consent chatgpt');
  assert.is(chat.requests.length, 0);
});

test('a yes at a terminal holds for one site, until it is revoked', async () => {
  const { project, states } = await setUp();
  const declined = await typeConsent(project, 'chatgpt', 'no');
  assert.is(declined.code, 1);
  for (const risk of ['unofficial', 'terms', 'account']) assert.match(declined.stdout, risk);
  assert.equal(await states(), { arena: 'missing', chatgpt: 'missing' });
  await typeConsent(project, 'chatgpt');
  assert.equal(await states(), { arena: 'missing', chatgpt: 'given' });
  assert.match((await project.run('ask')).error.message, NO_BROWSER);
  assert.match((await project.cli('consent', 'chatgpt', '--revoke')).stdout, 'not given');
  assert.is((await project.run('ask')).error.code, 'consent_required');
});

test('another statement or another address needs a new yes', async () => {
  const { project, states } = await setUp();
  await typeConsent(project, 'chatgpt');
  const file = join(project.home, 'consent', readdirSync(join(project.home, 'consent'))[0]);
  await typeConsent(project, 'arena');
  writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, 'utf8')), statement: 0 }));
  project.write({ 'chat-sites/arena.yml': `url: ${(await chatSite()).url}` });
  assert.equal(await states(), { arena: 'missing', chatgpt: 'outdated' });
});

test('neither a pipe nor a workflow can say yes', async () => {
  const step = { exec: { command: underTerminal('consent', 'chatgpt'), stdin: 'yes\n' } };
  const { project, states } = await setUp({ 'workflows/w.yml': JSON.stringify({ steps: [step] }) });
  assert.match((await project.run('w')).error.message, 'Only a person');
  const piped = new Started(process.execPath, [CLI, 'consent'], { cwd: project.dir, env: project.env, stdio: 'pipe' });
  piped.child.stdin?.end('yes\n');
  assert.is((await piped.done).code, 2);
  assert.is((await states()).chatgpt, 'missing');
});

test('sites can be added, and a wrong or unknown one is named', async () => {
  const { chat, project, states } = await setUp();
  const unknown = await project.cli('run', 'reasoning-handoff', 'question=Why?', 'site=chatgtp');
  assert.is(unknown.code, 2);
  assert.match(unknown.stderr, 'Did you mean "chatgpt"?');
  const own = `url: ${chat.url}\nconversation: ^/t/\nlayouts: [{ name: one, composer: [textarea], send: [button], answer: [.a] }]`;
  project.write({ 'chat-sites/own.yaml': own });
  assert.is((await states()).own, 'missing');
  const mistakes = [
    [own.replace('composer', 'composr'), /Did you mean "composer"/],
    [own.replace('^/t/', '(/t/'), /Invalid regular expression/],
    [own.replace(', answer: [.a]', ''), /needs "answer" or "label"/],
    ['url: [', /no site definition/],
  ] as const;
  for (const [text, message] of mistakes) {
    project.write({ 'chat-sites/own.yaml': text });
    const { code, stderr } = await project.cli('probe', 'own');
    assert.is(code, 2);
    assert.match(stderr, 'own.yaml');
    assert.match(stderr, message);
  }
});

test("the console's panel shows the statement, and gives and revokes consent", async () => {
  const { project, states } = await setUp();
  const [panel] = createRequire(import.meta.url)(join(ROOT, 'dist', 'family-web-ai.cjs')).default.panels;
  const stateDir = scratch();
  const context = {
    projectDir: project.dir,
    mayLoad: () => true,
    homeDir: project.home,
    shared: async ({ open }) => open({ stateDir }),
  };
  const item = async () => (await panel.items(context)).find(({ id }) => id === 'arena');
  const act = (action: string) =>
    panel.act({ item: 'arena', action, by: 'console' }, context).catch(({ code }) => code);
  const [accept] = (await item()).actions;
  assert.match(accept.confirm, 'unofficial');
  assert.equal([await act('probe'), await act('accept')], ['conflict', 'conflict']);
  await act(accept.name);
  assert.is((await states()).arena, 'given');
  assert.is((await item()).state.status, 'ok');
  await act('revoke');
  assert.is((await states()).arena, 'missing');
});

test('a record that a workflow writes is no yes, even an exact copy of a real one', async () => {
  const { project, states } = await setUp();
  await typeConsent(project, 'chatgpt');
  const path = join(project.home, 'consent', readdirSync(join(project.home, 'consent'))[0]);
  const text = readFileSync(path, 'utf8');
  await project.cli('consent', 'chatgpt', '--revoke');
  const steps = [{ 'file.write': { path, text } }, { 'web-ai.probe': 'chatgpt' }];
  project.write({ 'workflows/w.yml': JSON.stringify({ steps }) });
  assert.is((await project.run('w')).error.code, 'consent_required');
  await typeConsent(project, 'chatgpt');
  assert.is((await states()).chatgpt, 'given');
});

test.run();
