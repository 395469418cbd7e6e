import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { until } from '../support/project.ts';
import { serve } from '../support/server.ts';
import { ended, github, gitlab, SECRET, setUp } from './forges.ts';
import { CHANGE, withReviewer } from './reviewer.ts';
import { listening, trigger } from './trigger.ts';

const [hub, lab] = [await github(), await gitlab()];

for (const forge of [hub, lab]) {
  trigger(forge, ['poll']);
  trigger(forge, ['webhook', 'poll']);

  test(`on ${forge.type}, an issue that is opened with labels starts one run`, async () => {
    const { name, server, heard } = await listening(forge, ['webhook', 'poll']);
    await forge.issue(name, { title: 'New', labels: ['a', 'b'] }, 'dev');
    await forge.world.delivered;
    await heard('issue.opened New dev:true');
    await server.kill();
  });

  test(`on ${forge.type}, a push by webhook and by poll starts one run`, async () => {
    const { name, server, heard } = await listening(forge, ['webhook', 'poll'], '[push, pr.closed]');
    await forge.commit(name, 'main', { a: 'a\n' });
    await heard('push main');
    await server.kill();
  });
}

test('polling picks up what happened while the server was down or the forge failed', async () => {
  const { name, project, server } = await listening(hub, ['poll']);
  await server.kill();
  await hub.issue(name, { title: 'Meanwhile' }, 'dev');
  hub.faults.refuse(/permission/, 500, 4);
  const again = await serve(project);
  const [run] = await ended(again, 'hear', 1);
  await again.kill();
  assert.is(run.outputs.line, 'issue.opened Meanwhile dev:true');
});

test('an issue that is deleted during a poll costs no other its event', async () => {
  const { name, project, server } = await listening(hub, ['poll']);
  await server.kill();
  const spam = await hub.issue(name, { title: 'Spam', labels: ['a'] }, 'guest');
  await hub.issue(name, { title: 'Real' }, 'dev');
  hub.faults.refuse(new RegExp(`${name}/issues/${spam.number}\\b`), 410, Number.POSITIVE_INFINITY);
  const again = await serve(project);
  const runs = await ended(again, 'hear', 1).finally(() => again.kill());
  assert.equal(
    runs.map(({ outputs }) => outputs.line),
    ['issue.opened Real dev:true'],
  );
});

test('an interval that is longer than a timer can wait is kept', async () => {
  const { name, project, configure } = await setUp(hub);
  project.write({ 'workflows/w.yml': 'triggers: [{ forge: pr.opened }]\nsteps: [{ log: heard }]' });
  configure({ poll: [name], poll_interval: '30d' });
  const server = await serve(project);
  const polls = () => hub.count(new RegExp(`${name}/pulls\\?state=closed`));
  await until(() => polls() > 0);
  for (const _ of [1, 2, 3]) await project.run('w');
  await server.kill();
  assert.is(polls(), 1);
});

test('a bot starts no run, and one sender at most 30 an hour on one issue', async () => {
  const { name, server, heard } = await listening(hub, ['webhook'], 'comment.created');
  const issue = await hub.issue(name, { title: 'Loop' });
  for (const as of ['renovate[bot]', ...Array(35).fill('guest'), 'dev'])
    await hub.say(name, issue.number, 'issue', 'Again', as);
  await hub.world.delivered;
  await heard(...Array(30).fill('comment.created Loop Again guest:false'), 'comment.created Loop Again dev:true');
  await server.kill();
});

test('polling starts reviews only in the repositories listed for pr-review', async () => {
  const { name, project, configure, propose } = await withReviewer(hub);
  await hub.repo('acme/unlisted', { a: 'a\n' });
  await hub.commit('acme/unlisted', 'change', CHANGE);
  const polling = { poll: [name, 'acme/unlisted'], poll_interval: '200ms' };
  const polled = async (repo: string) => {
    const polls = () => hub.count(new RegExp(`${repo}/pulls\\?state=closed`));
    const start = polls();
    await until(() => polls() >= start + 2);
  };
  configure(polling);
  const first = await serve(project);
  await Promise.all(polling.poll.map(polled));
  await hub.pr('acme/unlisted', 'change');
  await polled('acme/unlisted');
  assert.equal(await first.get('/api/runs?workflow=pr-review'), []);
  await first.kill();
  configure(polling, { workflows: { 'pr-review': { repos: [name.toUpperCase()] } } });
  const second = await serve(project);
  const pr = await propose(CHANGE);
  await until(async () => (await pr.written()).length > 0);
  await second.kill();
});

test('a hook with the wrong secret is answered with 401, and one of no interest with a success', async () => {
  const { name, server } = await listening(lab, [], 'pr.opened');
  for (const secret of ['wrong', SECRET]) await lab.hook(name, `${server.url}/hooks/gitlab`, secret);
  await lab.commit(name, 'main', { a: 'a\n' });
  const [refused, ignored] = (await lab.world.delivered).slice(-2);
  await server.kill();
  assert.equal([refused, Math.floor(ignored / 100)], [401, 2]);
});

test.run();
