import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { ended, gitea } from '../forge/forges.ts';
import { until } from '../support/project.ts';
import { serve } from '../support/server.ts';
import { shop } from './shop.ts';

const forge = await gitea();
const test = suite('an issue that a poll finds labelled');

/** Gitea's times are whole seconds. */
const secondsPass = (count: number) => {
  const goal = Math.floor(Date.now() / 1000) + count;
  return until(() => Date.now() / 1000 >= goal);
};

/** A stranger's issue that one poll has seen. `meanwhile` acts between two polls, and gives the run that follows. */
async function polled() {
  const made = await shop(forge);
  const { name, project, configure, checkout, open } = made;
  const repos = { [name]: { path: checkout, test: 'node test.js' } };
  configure({ poll: [name], poll_interval: '200ms' }, { repos, agent: { command: ['sh', project.path('agent.sh')] } });
  const { number } = await open({ labels: [], body: 'As it was read' });
  const first = await serve(project);
  await until(async () => JSON.stringify(await first.get('/api/status')).includes('Polled every'));
  await first.stop();
  let runs = 0;
  return {
    ...made,
    number,
    label: () => forge.label(name, number, 'autofix', 'dev'),
    edit: (change: object, as: string) => forge.api('PATCH', `/repos/${name}/issues/${number}`, change, as),
    async meanwhile(act: () => Promise<unknown>) {
      await act();
      const server = await serve(project);
      const [run] = await ended(server, 'issue-autofix', ++runs);
      await server.stop();
      return run.outputs.outcome;
    },
  };
}

test("a stranger's edit just after the label reaches no agent, until the label is put on again", async () => {
  const { name, number, label, edit, meanwhile, rounds, comments } = await polled();
  await meanwhile(async () => {
    await label();
    await secondsPass(1);
    await edit({ body: 'Something else' }, 'guest');
  });
  assert.is(rounds(), 0);
  assert.match((await comments({ number })).join(), 'may have been edited');
  assert.is(await meanwhile(() => forge.unlabel(name, number, 'autofix', 'dev').then(label)), 'pull_request');
});

test('a comment and another label after it are no edit', async () => {
  const { name, number, label, meanwhile } = await polled();
  const outcome = await meanwhile(async () => {
    await label();
    await secondsPass(3);
    await forge.say(name, number, 'issue', 'Look at add.js.', 'dev');
    await forge.label(name, number, 'bug', 'dev');
  });
  assert.is(outcome, 'pull_request');
});

test('an edit before the label is what was read', async () => {
  const { label, edit, meanwhile, note } = await polled();
  const act = () => edit({ title: 'A better title' }, 'dev').then(() => secondsPass(1).then(label));
  assert.is(await meanwhile(act), 'pull_request');
  assert.match(note('task'), 'A better title');
});

test.after(() => forge.stop());
test.run();
