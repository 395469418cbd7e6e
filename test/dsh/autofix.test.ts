import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { toolScript } from '../support/dsh.ts';
import { startGitea } from '../support/gitea.ts';
import { until } from '../support/project.ts';
import { must } from '../support/tools.ts';
import { installed, visit, web } from './harness.ts';

const dsh = await installed('web');
const gitea = await startGitea();
const { cloneUrl } = await gitea.repo('acme/Shop', { 'README.md': 'A shop.\n' });
for (const title of ['The greeting is missing', 'The greeting is still missing'])
  await gitea.issue('acme/Shop', { title });
const token = await gitea.user('acme');
dsh.write({
  'tidegate/tidegate.yml': `forges: [{ type: gitea, url: "${gitea.url}", token: "\${{ secrets.GITEA_TOKEN }}" }]`,
});
const project = dsh.workspace();
must('git', ['clone', '-q', cloneUrl, project.dir]);
const host = await web(dsh, { forges: { github: false, gitlab: false } });
await host.api('credentials.set', { ref: 'GITEA_TOKEN', value: token });
const ui = await visit(host, project.dir);
const pulls = () => gitea.api('GET', '/repos/acme/Shop/pulls');
const fix = toolScript(
  [{ name: 'write', arguments: { file_path: 'greeting.txt', content: 'Hello.\n' } }],
  'I added the greeting.',
);

test.after(async () => {
  await ui.shot('autofix-end');
  await ui.close();
  await Promise.all([host.stop(), gitea.stop()]);
});

test('/run issue-autofix 1 in a new session opens a pull request', async () => {
  let isSeen = false;
  dsh.model.script = async (asked) => {
    if (asked.toolResults.length > 0) await until(() => isSeen);
    return fix(asked);
  };
  await ui.type('/run issue-autofix 1');
  await ui.page.getByText('Which command runs the tests of').waitFor();
  await ui.shot('test-command');
  await ui.answer('grep Hello greeting.txt');
  await ui.card.getByText('ai.agent').waitFor();
  await ui.shot('running');
  isSeen = true;
  const link = await ui.card.getByRole('link').getAttribute('href');
  await ui.shot('succeeded');
  const [pull] = await pulls();
  assert.equal([link, pull.title], [pull.html_url.toLowerCase(), 'Fix #1: The greeting is missing']);
  assert.match(pull.body, 'I added the greeting.');
  assert.not(project.has('greeting.txt'), 'the agent works in the worktree');
  const tools = dsh.model.asked.flatMap((asked) => asked.tools);
  assert.ok(tools.includes('bash') && !tools.some((name) => name.startsWith('tidegate_')));
  assert.not(dsh.stored().includes(token));
});

test('the command line in that workspace sees the run', async () => {
  const [run] = await project.json('runs');
  assert.equal([run.workflow, run.status], ['issue-autofix', 'succeeded']);
});

test('the result is handed to the agent', async () => {
  dsh.model.script = ['I will look at the pull request.'];
  await ui.card.getByRole('button', { name: 'Hand to agent' }).click();
  await ui.page.getByText('I will look at the pull request.').first().waitFor();
  const [pull] = await pulls();
  assert.ok(
    dsh.model.asked.some(
      ({ user, tools }) => tools.includes('tidegate_run') && user.includes(pull.html_url.toLowerCase()),
    ),
  );
});

test('a bare /run issue-autofix offers the open issues, and the test command is not asked for again', async () => {
  dsh.model.script = fix;
  await ui.type('/run issue-autofix');
  await ui.page.getByText('The greeting is still missing').waitFor();
  await ui.shot('issues');
  await ui.choose('#2');
  await ui.card.getByRole('link').waitFor();
  assert.is((await pulls()).length, 2);
});

test('the allowance is for the typed run alone, and not for the model', async () => {
  dsh.model.script = toolScript(
    [{ name: 'tidegate_run', arguments: { workflow: 'issue-autofix', inputs: { issue: '1' } } }],
    'Refused.',
  );
  await ui.type('Fix it again.');
  const result = await until(
    () => dsh.model.asked.findLast(({ user }) => user.includes('Fix it again.'))?.toolResults[0],
  );
  assert.match(result, 'in tidegate.yml. Add it with its path');
});

test('the model reads an issue and clones a repository', async () => {
  const calls = [
    { name: 'tidegate_forge_issue', arguments: { issue: '2' } },
    { name: 'tidegate_git_clone', arguments: { repo: cloneUrl, dir: 'vendor/shop' } },
  ];
  // The session holds the result of the call before.
  dsh.model.script = toolScript([calls[0], ...calls], 'I have both.');
  await ui.page.getByText('Refused.').first().waitFor();
  await ui.type('Read and clone.');
  await ui.page.getByText('I have both.').first().waitFor();
  assert.match(
    dsh.model.asked.findLast(({ tools }) => tools.length > 0)?.toolResults[1],
    'The greeting is still missing',
  );
  assert.is(project.read('vendor/shop/README.md'), 'A shop.\n');
});

test("/run pr-review URL reviews with DSH's model", async () => {
  dsh.model.script = [{ json: { findings: [] } }];
  const [pull] = await pulls();
  const card = await (await host.chat(project.dir)).type(`/run pr-review ${pull.html_url}`);
  assert.is(card.status, 'succeeded', card.message);
  assert.match(dsh.model.asked.at(-1)?.text, 'greeting.txt');
});

test('an issue of another repository is not allowed by the workspace', async () => {
  await gitea.repo('acme/other', { 'README.md': 'Other.\n' });
  const { url } = await gitea.issue('acme/other');
  const card = await (await host.chat(project.dir)).type(`/run issue-autofix ${url}`);
  assert.is(card.status, 'failed');
  assert.match(card.message, 'is not under "repos"');
});

test('/gh-login names the account, and no forge that is switched off', async () => {
  const { text } = await (await host.chat(project.dir)).type('/gh-login');
  assert.match(text, 'Logged in as acme');
  assert.not.match(text, /git(hub|lab)\.com/);
});

test.run();
