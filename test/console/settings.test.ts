import { statSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parse } from 'yaml';
import { parseDotenv } from '../../engine/run/dotenv.ts';
import { executable } from '../browser/support.ts';
import { dedent, TestProject, workflow } from '../support/project.ts';
import { serve, type TestServer } from '../support/server.ts';
import { must } from '../support/tools.ts';
import { chatSite, projectFor } from '../web-ai/chat.ts';
import { browser, signedIn } from './support.ts';

test.after(() => browser.close());

const CONFIG = dedent(`
  # The team's settings.
  server:
    max_runs: 4     # small machine

  model: { api_key: written-out-key, name: small }
  allow_hosts:
    # the wiki
    - 127.0.0.1:8000
  retention:
    # max_age: 7d
`);

const change = async (server: TestServer, ...changes: object[]) =>
  server.api('PUT', '/api/config', { revision: (await server.get('/api/config')).revision, changes });

test('the form writes what was edited, keeps the comments and refuses a mistake', async () => {
  const project = new TestProject({ 'tidegate.yml': CONFIG });
  const server = await serve(project);
  const { page, press, problems } = await signedIn(server, '/settings');
  const section = async (name: string) => {
    const details = page.locator('details', { has: page.locator(`summary strong:text-is("${name}")`) });
    await details.locator('summary').click();
    return details;
  };
  assert.is(await (await section('model')).getByLabel('api_key').inputValue(), '[masked]');
  const limit = (await section('server')).getByLabel('max_runs');
  await limit.fill('0');
  await press('Save');
  await page.getByRole('alert').getByText('max_runs').waitFor();
  assert.is(project.read('tidegate.yml'), CONFIG);

  await limit.fill('8');
  await (await section('allow_hosts')).getByRole('textbox').fill('127.0.0.1:8000\n127.0.0.1:9000');
  await (await section('retention')).getByLabel('max_runs').fill('50');
  const vars = await section('vars');
  await vars.getByRole('textbox').fill('team');
  await page.keyboard.press('Enter');
  await vars.getByLabel('team', { exact: true }).pressSequentially('pay ments');
  await press('Save');
  await page.getByText('Saved to').waitFor();
  const saved = project.read('tidegate.yml');
  assert.equal(parse(saved), {
    server: { max_runs: 8 },
    model: { api_key: 'written-out-key', name: 'small' },
    allow_hosts: ['127.0.0.1:8000', '127.0.0.1:9000'],
    retention: { max_runs: 50 },
    vars: { team: 'pay ments' },
  });
  for (const kept of [...(CONFIG.match(/#.*/g) ?? []), 'model: { api_key: written-out-key, name: small }'])
    assert.ok(saved.includes(kept), kept);
  assert.equal(problems, []);
  await server.stop();
});

test('a save keeps line ends, and refuses a stale form, an alias and a credential', async () => {
  const text = 'vars:\r\n    a: &a { x: 1 }\r\n    b: *a\r\n    c: 1 # stays\r\n';
  const project = new TestProject({ 'tidegate.yml': `\ufeff${text}` });
  const server = await serve(project);
  const { revision } = await server.get('/api/config');
  await change(server, { path: ['vars', 'c'], value: 'no' });
  assert.is(project.read('tidegate.yml'), text.replace('c: 1', 'c: no'));
  assert.is((await server.api('PUT', '/api/config', { revision, changes: [] })).status, 409);
  for (const [one, cause] of [
    [{ path: ['vars', 'b', 'x'], value: 2 }, 'alias'],
    [{ path: ['vars', 'a'] }, 'alias'],
    [{ path: ['model', 'api_key'], value: 'typed-key' }, 'under Secrets'],
    [{ path: ['mcp', 'tokens'], value: ['a-typed-token'] }, 'under Secrets'],
    [{ path: ['forges', 3, 'type'], value: 'gitea' }, 'no position'],
  ] as const)
    assert.match((await change(server, one)).body.error.message, cause);
  assert.is(project.read('tidegate.yml'), text.replace('c: 1', 'c: no'));
  await server.stop();
});

test('a save leaves the numbers that it does not change as they were written', async () => {
  const project = new TestProject({ 'tidegate.yml': 'vars:\n  phone: +15550100\n  n: 1\n' });
  const server = await serve(project);
  await change(server, { path: ['vars', 'n'], value: 2 });
  assert.is(project.read('tidegate.yml'), 'vars:\n  phone: +15550100\n  n: 2\n');
  const unquoted = 'vars:\n  channel: 1234567890123456789\n';
  project.write({ 'tidegate.yml': unquoted });
  assert.match((await change(server, { path: ['vars', 'n'], value: 3 })).body.error.message, 'Quote this');
  assert.is(project.read('tidegate.yml'), unquoted);
  await server.stop();
});

test('a project without a config gets one, which is in force at once', async () => {
  const project = workflow('steps: [{ log: x }]');
  const server = await serve(project);
  await change(server, { path: ['workflows', 'w', 'enabled'], value: false });
  assert.is(project.read('tidegate.yml'), 'workflows:\n  w:\n    enabled: false\n');
  assert.is((await server.get('/api/workflows/w')).enabled, false);
  await server.stop();
});

test('a credential that is written out in the file is never given', async () => {
  const config =
    'mcp: { tokens: [a-written-out-token-for-mcp], token_lifetime: 2h }\nnotify: { url: "http://127.0.0.1:9/key" }';
  const server = await serve(new TestProject({ 'tidegate.yml': config }));
  assert.equal((await server.get('/api/config')).values, {
    mcp: { tokens: ['[masked]'], token_lifetime: '2h' },
    notify: { url: '[masked]' },
  });
  await server.stop();
});

test('a variable is masked only under a name that is plainly a secret', async () => {
  const vars = { keywords: 'billing, refunds', sort_key: 'created_at', tokenizer: 'cl100k', api_key: 'sk-1234567890' };
  const server = await serve(new TestProject({ 'tidegate.yml': JSON.stringify({ vars }) }));
  assert.equal((await server.get('/api/config')).values.vars, { ...vars, api_key: '[masked]' });
  await server.stop();
});

test('a secret is written once, in private, and never comes back', async () => {
  const project = workflow('triggers: [{ webhook: { secret: "${{ secrets.HOOK }}" } }]\nsteps: [{ log: x }]');
  const server = await serve(project);
  const { page, region, press } = await signedIn(server, '/settings');
  const value = 'it\'s a #secret "value"';
  await press('Set HOOK');
  await page.getByLabel('Value', { exact: true }).fill(value);
  await page.keyboard.press('Enter');
  await region('Secrets').getByText('Set in .env').waitFor();
  if (process.platform !== 'win32') assert.is(statSync(project.path('.env')).mode & 0o777, 0o600);
  assert.equal(project.lines('.gitignore'), ['.env']);
  assert.is((await server.api('POST', '/hooks/w', {}, { authorization: `Bearer ${value}` })).status, 202);
  const told = [await page.content(), await server.get('/api/secrets'), await server.get('/api/config'), server.log];
  assert.not.match(JSON.stringify(told), '#secret');
  await server.stop();
});

test('a secret never goes where git would commit it', async () => {
  const project = new TestProject({ '.env': 'PORT=3000' });
  const git = (...args: string[]) => must('git', args, { cwd: project.dir });
  git('init', '-q');
  git('add', '.env');
  const server = await serve(project);
  const set = () => server.api('PUT', '/api/secrets/MINE', { value: 'a-secret-value' });
  assert.equal([(await set()).status, project.lines('.env')], [409, ['PORT=3000']]);
  git('rm', '-q', '--cached', '.env');
  assert.equal([(await set()).status, project.lines('.gitignore')], [200, ['.env']]);
  await server.stop();
});

test('changing one secret leaves the rest of .env as it was', async () => {
  const project = new TestProject({ '.env': '# mine\nexport PEM="a\nb"\nOTHER=1' }, { GIVEN: 'x' });
  const server = await serve(project);
  await server.api('PUT', '/api/secrets/PEM', { value: 'c\r\nd\n' });
  assert.equal(parseDotenv(Buffer.from(project.read('.env'))), { OTHER: '1', PEM: 'c\nd' });
  await server.api('DELETE', '/api/secrets/PEM');
  assert.is(project.read('.env'), '# mine\nOTHER=1\n');
  for (const [name, status] of Object.entries({ GIVEN: 409, 'a b': 400, TIDEGATE_TOKEN: 400 }))
    assert.is((await server.api('PUT', `/api/secrets/${name}`, { value: 'v' })).status, status);
  await server.stop();
});

test('a virtual environment named .env holds no secrets, and hides none', async () => {
  const project = workflow('triggers: [{ webhook: { secret: "${{ secrets.HOOK }}" } }]\nsteps: [{ log: x }]');
  project.write({ '.env/pyvenv.cfg': 'home = /usr/bin' });
  const server = await serve(project);
  const listed = await server.api('GET', '/api/secrets');
  assert.is(listed.status, 200);
  assert.ok(listed.body.some(({ name }) => name === 'HOOK'));
  assert.match((await server.api('PUT', '/api/secrets/HOOK', { value: 'v' })).body.error.message, 'is a folder');
  await server.stop();
});

test('consent needs its statement read and agreed to, and then the site can be probed', async () => {
  const chat = await chatSite();
  const server = await serve(projectFor(chat, executable));
  const [panel] = await server.get('/api/panels');
  const { actions } = panel.items.find(({ id }) => id === 'chatgpt');
  const unread = await server.api('POST', `/api/panels/${panel.name}`, { item: 'chatgpt', action: actions[0].name });
  assert.is(unread.status, 409);
  const { page, region } = await signedIn(server, '/settings');
  const item = region(panel.title).getByRole('listitem').filter({ hasText: 'chatgpt' });
  await item.getByRole('button', { name: 'Give consent' }).click();
  const dialog = page.getByRole('dialog');
  const squeezed = (text: string) => text.replace(/\s/g, '');
  assert.ok(squeezed(await dialog.innerText()).includes(squeezed(actions[0].confirm)));
  await dialog.getByRole('checkbox').check();
  await dialog.getByRole('button', { name: 'Give consent' }).click();
  await item.getByRole('button', { name: 'Probe' }).click();
  await item.getByText('ready, in layout').waitFor();
  await item.getByRole('button', { name: 'Revoke consent' }).click();
  await item.getByRole('button', { name: 'Give consent' }).waitFor();
  await server.stop();
});

test.run();
