import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { site } from '../browser/support.ts';
import { until, workflow } from '../support/project.ts';
import { serve } from '../support/server.ts';
import { browser, signedIn } from './support.ts';

test('a forge trigger is armed only while a forge has a webhook secret or is polled', async () => {
  const forge = await site({});
  const project = workflow('triggers: [{ forge: { events: [pr.opened], bots: true } }]\nsteps: [{ log: x }]');
  const server = await serve(project);
  await until(() => server.process.stdout.includes('triggers:'));
  assert.match(server.process.stdout, /not armed +w +forge +no forge has a webhook secret, and nothing is polled/);
  assert.match(server.process.stdout, /a model may call: .*screenshot-cleanup/);
  const statusWith = async (entry: string, name = 'w') => {
    project.write({ 'tidegate.yml': `forges: [{ type: gitea, url: "${forge.url}", ${entry} }]` });
    const { triggers } = (await server.api('POST', '/api/reload')).body;
    return triggers.find((one: { workflow: string }) => one.workflow === name);
  };
  const secret = 'webhook_secret: "${{ secrets.HOOK }}"';
  assert.is((await statusWith(secret)).armed, false);
  await server.api('PUT', '/api/secrets/HOOK', { value: 'the-secret-of-the-hook' });
  assert.equal(await statusWith(secret), {
    workflow: 'w',
    kind: 'forge',
    armed: true,
    detail: 'pr.opened',
    hook: true,
  });
  assert.is((await statusWith(`${secret}, poll: [acme/shop], enabled: false`)).armed, false);
  assert.is((await statusWith('poll: [acme/shop]')).armed, true);
  assert.match((await statusWith('poll: [acme/shop]', 'pr-review')).detail, 'workflows.pr-review.repos');
  await server.stop();
});

test('the Webhooks tile counts a forge trigger only while a hook can reach it', async () => {
  const forge = await site({});
  const config = (entry: string) => ({ 'tidegate.yml': `forges: [{ type: gitea, url: "${forge.url}", ${entry} }]` });
  const project = workflow('triggers: [{ forge: pr.opened }]\nsteps: [{ log: x }]', config('poll: [acme/shop]'), {
    HOOK: 'the-secret-of-the-hook',
  });
  const server = await serve(project);
  const { region } = await signedIn(server);
  assert.is(await region('Webhooks').locator('strong').textContent(), 'Off');
  project.write(config('webhook_secret: "${{ secrets.HOOK }}"'));
  await region('Webhooks')
    .getByText(/\d triggers/)
    .waitFor();
  await server.stop();
});

test.after(() => browser.close());
test.run();
