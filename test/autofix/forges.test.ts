import { readdirSync } from 'node:fs';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { gitea, github, gitlab } from '../forge/forges.ts';
import { git } from '../git/repos.ts';
import { FIXED, shop } from './shop.ts';

const forges = [await gitea(), await github(), await gitlab()];

for (const forge of forges) {
  const test = suite(forge.type);

  test('an issue becomes one pull request with its evidence, and a rerun builds on a commit of a person', async () => {
    const { name, open, fix, prs, remote, agent, checkout, project, token } = await shop(forge);
    const title = `It's "wrong" $(touch x)`;
    const issue = await open({ title }, 'dev');
    const { outputs, run, error } = await fix(issue);
    assert.not.ok(error, error?.message);
    const [pr] = await prs();
    assert.equal(
      [pr.title, pr.head_branch, pr.number],
      [`Fix #1: ${title}`, 'fix/issue-1', Number(outputs.url.split('/').pop())],
    );
    assert.match(pr.body, /^Closes #1\n.*The sign was wrong.*`add.js` \(\+1 -1\).*\$ node test.js\n2 \+ 3 is 5/s);
    assert.is((await remote()).git('show', '--format=%s', '--name-only', 'fix/issue-1'), `Fix #1: ${title}\n\nadd.js`);
    assert.equal([git(checkout, 'status', '-s'), git(checkout, 'branch', '--all').includes('fix')], ['', false]);
    assert.not.match(readdirSync(`${project.stateDir}/runs/${run}/scratch`).join(), 'worktree');
    assert.not.match(project.stored(), token);

    const theirs = await forge.commit(name, 'fix/issue-1', { '.github/note.md': 'By a person.\n' }, 'dev');
    agent('echo More. > more.txt');
    assert.is((await fix(issue)).outputs.url, outputs.url);
    const after = await remote();
    assert.equal([after.branches, (await prs()).length], [['fix/issue-1', 'main'], 1]);
    assert.equal([after.git('rev-parse', 'fix/issue-1^'), after.git('show', 'fix/issue-1:add.js')], [theirs, FIXED]);
    assert.match((await forge.written(name, pr.number))[0].body, '`more.txt`');
  });

  for (const [what, request] of [
    ['push', /^POST .*receive-pack/],
    ['pull request', /^POST .*(pulls|merge_requests)$/],
  ] as const) {
    test(`a kill just after the ${what} resumes to one commit and one pull request`, async () => {
      const { open, project, prs, remote, rounds } = await shop(forge);
      const { url } = await open({}, 'dev');
      const reached = forge.faults.hang(request, 'after');
      const running = project.start('run', 'issue-autofix', `issue=${url}`);
      assert.not.ok(await Promise.race([reached, running.done.then(({ stderr }) => stderr)]));
      await running.kill();
      const [{ run }] = await project.json('runs');
      assert.is((await project.json('resume', run)).status, 'succeeded');
      assert.equal(
        [(await prs()).length, (await remote()).git('rev-list', '--count', 'main..fix/issue-1'), rounds()],
        [1, '1', 1],
      );
    });
  }

  test.after(() => forge.stop());
  test.run();
}
