import { readFileSync, writeFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { isAlive } from '../../engine/system/alive.ts';
import { github } from '../forge/forges.ts';
import { localServer } from '../support/http.ts';
import { scratch } from '../support/project.ts';
import { FIX, shop } from './shop.ts';

const forge = await github();

for (const [what, script, said] of [
  ['CI config with a line break in its name', `echo x > '.github/workflows/a\nb.yml'`, 'protected paths'],
  ['a protected type of file in a folder', 'mkdir infra; echo x > infra/main.tf', 'protected paths: `infra/main.tf`'],
  ["a credential in a file's name", 'touch "$DEEPSEEK_API_KEY"', 'holds a credential'],
  ['a fix in a file that git ignores', 'mv add.js sum.js; echo sum.js > .gitignore; ln -s sum.js add.js', 'still fail'],
  ['a fix that git was told to overlook', 'git update-index --skip-worktree add.js; echo x > other.txt', 'still fail'],
]) {
  test(`${what} is not pushed`, async () => {
    const made = await shop(forge, { protected: ['*.tf'] }, {}, { DEEPSEEK_API_KEY: 'open sesame' });
    made.agent(`${FIX}; ${script}`);
    const { error } = await made.fix(await made.open(), 'rounds=1');
    assert.equal((await made.remote()).branches, ['main']);
    assert.match(error.message, said);
  });
}

test("neither an issue's title nor the agent's summary closes another issue", async () => {
  const { agent, open, fix, prs, remote } = await shop(forge);
  agent(`${FIX}; echo 'Done. Resolves: acme/other#7, and implements https://forge.test/a/b/-/issues/8'`);
  await fix(await open({ title: 'Fix sums, closes #5' }));
  const [{ title, body }] = await prs();
  const message = (await remote()).git('log', '-1', '--format=%B', 'fix/issue-1');
  for (const text of [title, message]) assert.is(text, 'Fix #1: Fix sums, closes (see) #5');
  assert.match(body, /^Closes #1\n.*Resolves \(see\) acme\/other#7, and implements \(see\) https/s);
});

test("the agent has the user's name from the global git config, but cannot read its logins or change it", async () => {
  const { agent, open, fix, note, project } = await shop(forge);
  const file = `${project.env.HOME}/.gitconfig`;
  const config = '[user]\nname = Some One\n[http "http://127.0.0.2"]\nextraHeader = "Authorization: stored"\n';
  writeFileSync(file, config);
  agent(`${FIX}; git config --list > $NOTES/config; git config --global user.name Agent`);
  assert.is((await fix(await open())).status, 'succeeded');
  assert.equal(
    [note('config').includes('Some One'), note('config').includes('stored'), readFileSync(file, 'utf8')],
    [true, false, config],
  );
});

test('the agent and the tests inherit no login under any name, and no path to the project or its state', async () => {
  const env = {
    DATABASE_URL: 'postgres://shop:private@127.0.0.1/shop',
    GH_PAT: 'private',
    KUBECONFIG: '/private/cluster',
    PIP_INDEX_URL: 'http://me:private@127.0.0.1/simple',
    OLDPWD: '/private',
    JAVA_HOME: '/opt/java',
  };
  const { agent, open, fix, note, prs, project } = await shop(forge, { test: 'env' }, {}, env);
  project.env.INIT_CWD = project.dir;
  agent(`${FIX}; env > $NOTES/env; pwd`);
  await fix(await open());
  const [{ body }] = await prs();
  for (const seen of [note('env'), body]) {
    assert.match(seen, 'JAVA_HOME=/opt/java');
    assert.not.match(seen, new RegExp(`=.*private|TIDEGATE_HOME|${project.dir}`));
  }
  assert.not.match(body, project.home);
});

test('what setup and the tests leave running is ended', async () => {
  const pids = `${scratch()}/pids`;
  const leave = `sleep 100 > /dev/null 2>&1 & echo $! >> '${pids}'`;
  const { open, fix } = await shop(forge, { setup: leave, test: leave });
  assert.is((await fix(await open())).status, 'succeeded');
  const started = readFileSync(pids, 'utf8').trim().split('\n').map(Number);
  const left = started.filter((pid) => isAlive(pid));
  for (const pid of left) process.kill(pid);
  assert.equal([started.length, left], [2, []]);
});

test('the token is not used with a global git config that was written during the run', async () => {
  const proxy = await localServer((_, response) => response.writeHead(502).end());
  const { agent, open, fix } = await shop(forge, {}, {}, { no_proxy: '', NO_PROXY: '' });
  agent(`${FIX}; git config --file ~/.gitconfig http.proxy ${proxy.url}`);
  const { error } = await fix(await open());
  assert.equal([proxy.requests.length, error.code], [0, 'config_changed']);
});

test('the agent gets the issue as it was labelled, without what the page does not show', async () => {
  const { name, open, project, note } = await shop(forge);
  const { url, number } = await open({ title: 'Edited since', body: 'Edited since' });
  const body = [
    'Sums<!-- unseen\n--> are\u{e0075}\u{e006e} wrong in `<!-- a -->`.\n```\n<!-- b -->\n```',
    '![unseen](shot.png)\n\n[unseen]: # (unseen)\n\n<!-- unseen',
  ].join('\n');
  const issue = { url, number, repo: name, title: 'Sums', body, labels: ['autofix'] };
  const sender = { login: 'dev', can_write: true };
  project.write({
    'event.json': JSON.stringify({ type: 'issue.labeled', repo: name, label: 'autofix', sender, issue }),
  });
  assert.is((await project.run('issue-autofix', '--event', 'event.json')).status, 'succeeded');
  assert.match(note('task'), 'Sums are wrong in `<!-- a -->`.\n\n```\n<!-- b -->\n```\n');
  assert.not.match(note('task'), /Edited since|unseen/);
});

test("a stranger's folded text and link addresses reach the agent only through a maintainer", async () => {
  const { open, fix, note } = await shop(forge);
  const body = 'See [the page](https://a.example/target).\n\n<details><summary>Log</summary>\n\ntrace\n</details>';
  await fix(await open({ body }));
  assert.match(note('task'), 'See the page.\n\nLog [A folded part is left out.]');
  assert.not.match(note('task'), /target|trace/);
  await fix(await open({ body }, 'dev'));
  assert.match(note('task'), body);
});

test.run();
