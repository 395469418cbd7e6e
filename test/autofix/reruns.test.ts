import { existsSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { github } from '../forge/forges.ts';
import { until } from '../support/project.ts';
import { shop } from './shop.ts';

const forge = await github();

test('a fix that was pushed but not proposed gets its pull request from the next run, and only once', async () => {
  const { name, open, fix, prs, comments } = await shop(forge);
  const issue = await open();
  forge.faults.refuse(/^POST .*pulls$/, 403);
  assert.is((await fix(issue)).status, 'failed');
  const { outputs } = await fix(issue);
  assert.is(outputs.outcome, 'pull_request');
  assert.match((await prs())[0].body, /^Closes #1\n.*`add.js`.*2 \+ 3 is 5/s);
  assert.match((await comments(issue)).join(), `ready in ${outputs.url}`);
  await forge.move(name, 2, 'closed');
  assert.equal([(await fix(issue)).outputs.outcome, (await prs()).length], ['no_change', 1]);
});

test('a pull request that a person moved to another base stays the only one, and gets nothing from main', async () => {
  const { name, agent, open, fix, prs, remote, comments } = await shop(forge);
  const issue = await open();
  const { outputs } = await fix(issue);
  await forge.commit(name, 'release', { 'release.txt': 'x' }, 'dev');
  await forge.commit(name, 'main', { 'next.txt': 'x' }, 'dev');
  forge.world.item(forge.world.named(name), 2, 'pr').base = 'release';
  agent('echo More. > more.txt');
  await fix(issue);
  assert.is((await prs()).length, 1);
  assert.not.match((await remote()).git('ls-tree', '--name-only', 'fix/issue-1'), 'next.txt');
  await fix(issue);
  assert.match((await comments(issue)).join(), `nothing to add to ${outputs.url}`);
});

test('the worktree of a failed run goes when the run does', async () => {
  const { name, agent, open, fix, project, configure, checkout } = await shop(forge);
  agent('echo x > other.txt');
  const { error } = await fix(await open(), 'rounds=1');
  const dir = String(/The work is in (.*)\.$/.exec(error.message)?.[1]);
  await project.cli('prune');
  assert.ok(existsSync(`${dir}/other.txt`));
  configure({}, { repos: { [name]: { path: checkout } }, retention: { max_age: '1s' } });
  await until(() => project.cli('prune').then(() => !existsSync(dir)));
});

test.run();
