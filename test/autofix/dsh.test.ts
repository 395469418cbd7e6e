// The whole path for real: Gitea's signed webhook, git, and DSH in headless mode. Only the model is scripted.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { SECRET } from '../forge/forges.ts';
import { installDsh, toolScript } from '../support/dsh.ts';
import { startGitea } from '../support/gitea.ts';
import { modelServer } from '../support/model.ts';
import { until } from '../support/project.ts';
import { serve } from '../support/server.ts';
import { needs } from '../support/tools.ts';
import { FIXED, shop } from './shop.ts';

const dsh = await needs('DSH', installDsh);
const gitea = await startGitea();

test("a maintainer's label makes a stranger's issue one pull request, and labelling it again tries again", async () => {
  const read = { name: 'read', arguments: { file_path: 'add.js' } };
  const edit = { name: 'edit', arguments: { file_path: 'add.js', old_string: 'a - b', new_string: 'a + b' } };
  const model = await modelServer(toolScript([read, edit], 'The sign was wrong.'));
  const agent = { command: [...dsh.command, '--profile', 'headless'] };
  // With no labels asked for, only the sender's access keeps the new issue from starting a run.
  const { name, project, open, prs, remote, token } = await shop(
    { ...gitea, type: 'gitea' },
    { labels: [] },
    { agent },
    dsh.env(model),
  );
  const server = await serve(project);
  await gitea.hook(name, `${server.url}/hooks/gitea`, SECRET);
  const runs = (count: number) =>
    until(() => project.json('runs', 'issue-autofix').then((all) => all.length >= count && all));

  await open({ labels: [], body: 'Nobody labels this one.' });
  const issue = await open({ labels: [], body: 'add(2, 3) gives -1.' });
  await gitea.label(name, issue.number, 'autofix', 'dev');
  const { status, outputs, error } = await server.reached((await runs(1))[0].run);
  assert.is(status, 'succeeded', error?.message);
  const [pr, ...others] = await prs();
  assert.equal([pr.url, others, (await remote()).git('show', 'fix/issue-2:add.js')], [outputs.url, [], FIXED]);
  assert.match(pr.body, /Closes #2.*The sign was wrong.*2 \+ 3 is 5/s);
  assert.ok(model.asked.some(({ user }) => user.includes('add(2, 3) gives -1.')));
  assert.not.match(JSON.stringify(model.asked), token);

  await gitea.unlabel(name, issue.number, 'autofix', 'dev');
  await gitea.label(name, issue.number, 'autofix', 'dev');
  assert.is((await server.reached((await runs(2))[0].run)).outputs.outcome, 'no_change');
  assert.equal([(await runs(2)).length, (await prs()).length], [2, 1]);
  await server.stop();
});

test.after(() => gitea.stop());
test.run();
