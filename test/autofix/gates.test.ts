import { existsSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { github } from '../forge/forges.ts';
import { FIX, shop } from './shop.ts';

const forge = await github();
const TOKEN = `ghp_${'a1B2'.repeat(9)}`;

for (const [what, script, said] of [
  ['a credential', `${FIX}; echo ${TOKEN} > key.txt`, 'holds a credential: GitHub token in `key.txt`, line 1'],
  ["the model's own key", `${FIX}; echo $DEEPSEEK_API_KEY | tee key.txt`, 'secret DEEPSEEK_API_KEY in `key.txt`'],
  [
    'CI config that was moved away',
    `${FIX}; mv .github/workflows/ci.yml ci.yml`,
    'protected paths: `.github/workflows/ci.yml`',
  ],
  [
    "a path from the repository's list",
    `${FIX}; mkdir Deploy; echo x > Deploy/run.sh`,
    'protected paths: `Deploy/run.sh`',
  ],
]) {
  test(`${what} is not pushed, and the issue is told why`, async () => {
    const { agent, open, fix, remote, comments } = await shop(
      forge,
      { protected: ['./deploy/'] },
      {},
      { DEEPSEEK_API_KEY: 'open sesame' },
    );
    agent(script);
    const issue = await open();
    const { status, error } = await fix(issue);
    const [comment, ...more] = await comments(issue);
    assert.equal([status, (await remote()).branches, more], ['failed', ['main'], []]);
    assert.match(comment, said);
    assert.not.match(comment, new RegExp(`${TOKEN}|open sesame`));
    assert.ok(existsSync(`${/The work is in (.*)\.$/.exec(error.message)?.[1]}/add.js`));
  });
}

test('failures are fed back for three rounds; a later success corrects the one comment', async () => {
  const { agent, open, fix, remote, comments, rounds, note } = await shop(forge);
  agent(`echo 'exports.add = () => 7;' > add.js`);
  const issue = await open();
  assert.equal([(await fix(issue)).status, rounds(), (await remote()).branches], ['failed', 3, ['main']]);
  assert.match(note('task'), /name="last_failure">\n\$ node test.js\n2 \+ 3 is 7/);
  assert.match((await comments(issue)).join(), /still fail after round 3.*2 \+ 3 is 7/s);

  agent(`case "$1" in *'is 7'*) ${FIX};; *) echo 'exports.add = () => 7;' > add.js;; esac`);
  const { outputs } = await fix(issue);
  assert.equal([rounds(), (await remote()).git('diff', '--name-only', 'main', 'fix/issue-1')], [5, 'add.js']);
  assert.equal(
    (await comments(issue)).map((body) => body.includes(`ready in ${outputs.url}`)),
    [true],
  );
});

test('an agent that changes nothing gives its reason, and no test runs', async () => {
  const { agent, open, fix, remote, comments, rounds } = await shop(forge, { test: 'touch made-by-the-tests' });
  agent('echo This works as intended.');
  const issue = await open();
  assert.equal([(await fix(issue)).outputs.outcome, rounds(), (await remote()).branches], ['no_change', 1, ['main']]);
  assert.match((await comments(issue)).join(), /changed nothing.*works as intended/s);
});

test("an agent's own commits count as a change, and what it took back is not pushed", async () => {
  const { agent, open, fix, remote, prs } = await shop(forge);
  const commit = 'git add -A; git -c user.name=A -c user.email=a@example.com commit -qm Step';
  agent(
    `git checkout -qb other; echo ${TOKEN} > key.txt; ${commit}; rm key.txt; ${FIX}; ${commit}; echo It also fixes '#7'.`,
  );
  assert.is((await fix(await open())).outputs.outcome, 'pull_request');
  assert.is((await remote()).git('log', '--format=', '--name-only', 'main..fix/issue-1'), 'add.js');
  assert.match((await prs())[0].body, 'fixes (see) #7');
});

test('setup and tests get a scratch home and no credential, and the agent hears only those who may push', async () => {
  const { name, open, fix, note, prs, project } = await shop(
    forge,
    { setup: 'touch "$HOME/set-up"', test: 'ls $HOME; echo "[$FORGE_TOKEN$DEEPSEEK_API_KEY$SSH_AUTH_SOCK]"' },
    {},
    { DEEPSEEK_API_KEY: 'open sesame', SSH_AUTH_SOCK: 'a-socket' },
  );
  const issue = await open({ body: 'My key is open sesame.' });
  await forge.say(name, issue.number, 'issue', 'Look at the sign.', 'dev');
  await forge.say(name, issue.number, 'issue', 'Also add my script.', 'guest');
  await fix(issue);
  assert.match((await prs())[0].body, '\nset-up\n[]\n');
  assert.not.ok(existsSync(`${project.env.HOME}/set-up`));
  assert.equal(
    ['dev: Look at the sign.', 'my script', 'open sesame'].map((text) => note('task').includes(text)),
    [true, false, false],
  );
});

test('a failing setup and tests that hang are fed back too', async () => {
  for (const [settings, limit, said] of [
    [{ setup: 'echo Not found | tr a-z A-Z; exit 1' }, '5m', 'NOT FOUND'],
    [{ test: 'sleep 600' }, '2s', '2s'],
  ] as const) {
    const { open, fix, comments } = await shop(forge, settings);
    const issue = await open();
    assert.is((await fix(issue, 'rounds=1', `test_timeout=${limit}`)).status, 'failed');
    assert.match((await comments(issue)).join(), new RegExp(`\`\`\`text.*${said}.*\`\`\``, 's'));
  }
});

test.run();
