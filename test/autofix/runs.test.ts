import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { github, SECRET } from '../forge/forges.ts';
import { TestProject, until } from '../support/project.ts';
import { serve } from '../support/server.ts';
import { FIX, shop } from './shop.ts';

const forge = await github();

test('with approve, nothing is pushed before a person has seen the diff and agreed', async () => {
  const { open, fix, remote, project } = await shop(forge, { approve: true });
  const { run, status } = await fix(await open());
  assert.equal([status, (await remote()).branches], ['waiting', ['main']]);
  assert.match((await project.cli('show', run)).stdout, '+exports.add = (a, b) => a + b;');
  await project.cli('approve', run);
  assert.equal((await remote()).branches, ['fix/issue-1', 'main']);
});

test('an agent that crashes is reported on the issue without details of this machine', async () => {
  const { agent, open, fix, comments } = await shop(forge);
  agent('pwd >&2; exit 3');
  const issue = await open();
  assert.is((await fix(issue)).error.code, 'agent_failed');
  assert.match((await comments(issue)).join(), /`fix.*agent` ended with `agent_failed`/);
  assert.not.match((await comments(issue)).join(), 'worktree');
});

test('a repository of the same name on another forge is left alone', async () => {
  const other = await github();
  const { name, configure, checkout, fix, rounds, project } = await shop(forge);
  await other.repo(name, { 'a.txt': 'a' });
  const issue = await other.issue(name, { labels: ['autofix'] });
  const forges = [forge, other].map(({ url }) => ({ type: 'github', url }));
  configure(
    {},
    {
      forges,
      repos: { [name]: { path: checkout, test: 'true' } },
      agent: { command: ['sh', project.path('agent.sh')] },
    },
  );
  assert.equal([(await fix(issue)).error.code, rounds(), other.count(/^POST/)], ['wrong_remote', 0, 0]);
});

test('a kill while the agent works resumes by itself, in the same worktree', async () => {
  const { agent, open, project, note, prs, remote } = await shop(forge);
  agent('echo half > half.txt; echo yes > $NOTES/working; sleep 600');
  const running = project.start('run', 'issue-autofix', `issue=${(await open()).url}`);
  await until(() => note('working'));
  await running.kill();
  agent(FIX);
  const [{ run }] = await project.json('runs');
  assert.is((await project.json('resume', run)).status, 'succeeded');
  assert.equal([(await prs()).length, (await remote()).git('show', 'fix/issue-1:half.txt')], [1, 'half']);
});

test('an issue that is opened with its label, which is two events, starts one agent', async () => {
  const { name, agent, open, project, rounds, prs } = await shop(forge);
  agent(`until [ -e '${project.path('go')}' ]; do sleep 0.1; done; ${FIX}`);
  const server = await serve(project);
  await forge.hook(name, `${server.url}/hooks/github`, SECRET);
  await open({}, 'guest');
  await open({}, 'dev');
  assert.is((await forge.world.delivered).filter((status) => status < 300).length, 4);
  project.write({ go: '' });
  const runs = await project.json('runs', 'issue-autofix');
  assert.is((await server.reached(runs[0].run)).status, 'succeeded');
  assert.equal([runs.length, rounds(), (await prs())[0].head_branch], [1, 1, 'fix/issue-2']);
  await server.stop();
});

test("the workflow's own tests pass", async () => {
  const { code, stdout } = await new TestProject().cli('test', 'issue-autofix');
  assert.is(code, 0, stdout);
});

test.run();
