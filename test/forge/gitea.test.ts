import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { contract } from './contract.ts';
import { anchors, finding, gitea, numbered, setUp, summaries } from './forges.ts';

const forge = await gitea();
contract(forge);

test('a comment reaches a repository that has been renamed', async () => {
  const { name, steps } = await setUp(forge);
  const issue = await forge.issue(name);
  await forge.api('PATCH', `/repos/${name}`, { name: 'renamed' });
  await steps({ 'forge.comment': { target: issue.url, body: 'Hello' } });
  assert.is((await forge.written('acme/renamed', issue.number, 'issue')).length, 1);
});

test("a person's unpublished review stays unpublished, and our own leftover is cleared", async () => {
  const { name, steps, propose } = await setUp(forge);
  for (const [body, expected] of [
    ['My private note', []],
    ['Ours\n\n<!-- tidegate:finding:a:b:c -->', ['a:1']],
  ] as const) {
    const pr = await propose({ a: numbered(3) }, {}, `draft-${expected.length}`);
    const path = `/repos/${name}/pulls/${pr.number}/reviews`;
    await forge.api('POST', path, { event: 'PENDING', body, comments: [{ path: 'a', new_position: 2, body }] }, 'bot');
    await steps({ 'forge.review': { pr: pr.url, findings: [finding('a', 1)] } });
    assert.equal([anchors(await pr.written()), summaries(await pr.written()).length], [expected, 1]);
    const states = (await forge.api('GET', path, undefined, 'bot')).map(({ state }: { state: string }) => state);
    assert.equal(states, expected.length > 0 ? ['COMMENT'] : ['PENDING']);
  }
});

test('in an organisation, a permission is worked out from the teams, and never guessed', async () => {
  const { steps, attempt } = await setUp(forge);
  await forge.api('POST', '/orgs', { username: 'guild' });
  await forge.api('POST', '/orgs/guild/repos', { name: 'shop', auto_init: true, private: true });
  const join = (id: number, user: string) => forge.api('PUT', `/teams/${id}/members/${user}`);
  async function team(name: string, code: string, issues: string, member: string) {
    const units_map = { 'repo.code': code, 'repo.pulls': code, 'repo.issues': issues };
    const settings = { name, permission: 'read', includes_all_repositories: true, units_map };
    const { id } = await forge.api('POST', '/orgs/guild/teams', settings);
    await join(id, member);
    return id;
  }
  const admit = (user: string, permission: string) =>
    forge.api('PUT', `/repos/guild/shop/collaborators/${user}`, { permission });
  const ask = (user: string) => ({ 'forge.permission': { repo: 'guild/shop', user } });
  const writers = async () => {
    const users = ['root', 'dev', 'guest', 'outsider', 'nobody'];
    const answers = await steps(...users.map(ask));
    return users.filter((_, at) => answers[at].can_write);
  };
  await forge.user('outsider');
  await admit('outsider', 'write');
  await admit('bot', 'write');
  const developers = await team('developers', 'write', 'write', 'dev');
  assert.equal(await writers(), ['root', 'dev', 'outsider']);

  await team('support', 'read', 'write', 'guest');
  assert.match((await attempt(ask('guest'))).error.message, /Add the token's account to .*"developers"/);
  await join(developers, 'bot');
  assert.equal(await writers(), ['root', 'dev', 'outsider']);
  await admit('bot', 'admin');
  assert.equal(await writers(), ['root', 'dev', 'outsider']);

  // An owner sees into the teams that it is not in.
  await team('releasers', 'write', 'read', 'outsider');
  await forge.api('DELETE', '/repos/guild/shop/collaborators/outsider');
  const teams: { id: number; name: string }[] = await forge.api('GET', '/orgs/guild/teams');
  await join(Number(teams.find(({ name }) => name === 'Owners')?.id), 'bot');
  assert.equal(await writers(), ['root', 'dev', 'outsider']);
});

test('a diff that is refused fails the step, and is not taken for an empty one', async () => {
  const { attempt, propose } = await setUp(forge);
  const pr = await propose({ a: 'a\n' });
  forge.faults.refuse(/\.diff$/, 406);
  assert.match((await attempt({ 'forge.diff': pr.url })).error.message, 'answered 406');
});

test.run();
