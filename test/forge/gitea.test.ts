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

test("in an organisation, a reader's permission is never guessed to be a writer's", async () => {
  const { steps, attempt } = await setUp(forge);
  await forge.api('POST', '/orgs', { username: 'guild' });
  await forge.api('POST', '/orgs/guild/repos', { name: 'shop', auto_init: true });
  const team = {
    name: 'readers',
    permission: 'read',
    includes_all_repositories: true,
    units: ['repo.code', 'repo.issues', 'repo.pulls'],
  };
  await forge.api('PUT', `/teams/${(await forge.api('POST', '/orgs/guild/teams', team)).id}/members/guest`);
  const ask = { 'forge.permission': { repo: 'guild/shop', user: 'guest' } };
  await forge.api('PUT', '/repos/guild/shop/collaborators/bot', { permission: 'write' });
  assert.match((await attempt(ask)).error.message, 'only an administrator');
  await forge.api('PUT', '/repos/guild/shop/collaborators/bot', { permission: 'admin' });
  assert.is((await steps(ask))[0].permission, 'read');
});

test.run();
