import { test } from 'uvu';
import { until } from '../support/project.ts';
import { gitea } from './forges.ts';
import { listening, trigger } from './trigger.ts';

const forge = await gitea();
test.after(async () => void (await forge.stop()));
trigger(forge, ['webhook']);
trigger(forge, ['poll']);

test('a label counts once by webhook and poll, however old the issue, and again when it is put back', async () => {
  const { name, server, heard } = await listening(forge, ['webhook', 'poll']);
  const { number } = await forge.issue(name, { title: 'New' }, 'dev');
  await heard('issue.opened New dev:true');
  const later = Date.now() + 3500;
  await until(() => Date.now() > later);
  for (let round = 0; round < 2; round++) {
    await forge.label(name, number, 'fix', 'dev');
    await heard('issue.labeled New fix dev:true');
    await forge.unlabel(name, number, 'fix', 'dev');
  }
  const deliveries = () => server.get('/api/deliveries');
  await until(
    async () => (await deliveries()).filter(({ outcome }: { outcome: string }) => outcome === 'duplicate').length >= 3,
  );
  await server.kill();
});

test('a repository whose issues are turned off is still polled for pull requests', async () => {
  const { name, server, heard, propose, polled } = await listening(forge, ['poll']);
  await forge.api('PATCH', `/repos/${name}`, { has_issues: false });
  await polled();
  await propose({ a: 'a\n' });
  await heard('pr.opened change');
  await server.kill();
});

test.run();
