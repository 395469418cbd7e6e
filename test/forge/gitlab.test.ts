import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { contract } from './contract.ts';
import { finding, gitlab, numbered, setUp } from './forges.ts';

const forge = await gitlab();
contract(forge);

test('a diff that is not ready is waited for, and collapsed files are read all the same', async () => {
  const names = Array.from({ length: 89 }, (_, at) => `f${100 + at}`);
  const { steps, propose } = await setUp(forge, Object.fromEntries(names.map((name) => [name, numbered(3)])));
  const pr = await propose({
    ...Object.fromEntries(names.map((name) => [name, numbered(3, { 2: name })])),
    'yarn.lock': 'x\n',
  });
  Object.assign(forge.rules, { unreadyReads: 4, patches: 70 });
  const [{ chunks, skipped }] = await steps({ 'forge.diff': pr.url });
  forge.rules.patches = Number.POSITIVE_INFINITY;
  assert.equal(chunks[0].text.match(/(?<=2 \+ ).*/g), names);
  assert.equal(skipped, [{ path: 'yarn.lock', reason: 'lock file', gap: false }]);
});

test('no posted line runs as a quick action', async () => {
  const { name, steps, propose } = await setUp(forge);
  const pr = await propose({ a: 'a\n' });
  await forge.commit(name, 'other', { b: 'b\n' });
  const body = '/merge\nUse /close here.\r/CLOSE\n/mer\rge\n\0/approve\n```\n/label ~x';
  await steps(
    { 'forge.comment': { target: `${name}!${pr.number}`, body } },
    { 'forge.review': { pr: pr.url, summary: body, findings: [{ ...finding('a', 1, '\n/merge'), body }] } },
    { 'forge.open_pr': { repo: name, head: 'other', title: '/merge', body } },
  );
  assert.equal(forge.commands, []);
  assert.match((await pr.written())[0].body, 'Use /close here.');
});

test('a mention stays live only if GitLab knows the name as a person', async () => {
  const { name, steps } = await setUp(forge);
  const issue = await forge.issue(name);
  const comment = (body: string) => ({ 'forge.comment': { target: issue.url, body } });
  await steps(comment('Ask @gitlab-org, @acme or @dev. See `@types`.'));
  forge.faults.refuse(/users\?username/, 403);
  await steps(comment('Ask @dev.'));
  assert.equal(
    (await forge.written(name, issue.number, 'issue')).map(({ body }) => body.match(/@[\w-]+/g)),
    [['@dev', '@types'], null],
  );
});

test('labels that GitLab silently drops fail the step', async () => {
  const { name, attempt, project } = await setUp(forge);
  const issue = await forge.issue(name, {}, 'guest');
  project.env.FORGE_TOKEN = await forge.user('guest');
  assert.is((await attempt({ 'forge.label': { target: issue.url, add: ['x'] } })).error.code, 'forbidden');
});

test.run();
