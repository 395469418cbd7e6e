import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { startGitea } from '../support/gitea.ts';
import { modelServer } from '../support/model.ts';
import { until } from '../support/project.ts';
import { cluster, startTemporal } from '../support/temporal.ts';

const [temporal, gitea] = await Promise.all([startTemporal(), startGitea()]);
const FINDING = {
  path: 'total.js',
  line: 1,
  severity: 'high',
  title: 'The total subtracts',
  body: 'It should add.',
  failure: 'total(1, 2) gives -1.',
};

test('a pull request gets exactly one review, though its worker is killed halfway', async () => {
  await gitea.repo('acme/shop', { 'total.js': 'export const total = (a, b) => a + b;\n' }, { bot: 'write' });
  const model = await modelServer([
    { json: { findings: [FINDING] } },
    { hang: true },
    { json: { reason: 'It does subtract.', stands: true } },
  ]);
  const forge = {
    type: 'gitea',
    url: gitea.url,
    token: '${{ secrets.GITEA_TOKEN }}',
    webhook_secret: '${{ secrets.HOOK_SECRET }}',
  };
  const config = { forges: [forge], workflows: { 'pr-review': { repos: ['acme/shop'] } } };
  const project = temporal.project({}, { config, settings: { heartbeat_timeout: '15s' } });
  const GITEA_TOKEN = await gitea.user('bot');
  Object.assign(project.env, { GITEA_TOKEN, HOOK_SECRET: 'a-secret-for-the-hook', DEEPSEEK_BASE_URL: model.url });
  const { server, workers, kill } = await cluster(project, 2, { GITEA_TOKEN, ...model.env });
  await gitea.hook('acme/shop', `${server.url}/hooks/gitea`, 'a-secret-for-the-hook');
  await gitea.commit('acme/shop', 'change', { 'total.js': 'export const total = (a, b) => a - b;\n' }, 'acme');
  const pr = await gitea.pr('acme/shop', 'change', {}, 'acme');

  await until(() => model.asked.length === 2, 'the second question to the model', 180_000);
  const [{ run }, ...others] = await server.get('/api/runs');
  const [first, second] = workers[0].took(run) ? workers : workers.toReversed();
  await first.kill();

  const { status, outputs } = await server.reached(run);
  assert.equal([status, outputs.findings, second.took(run), others], ['succeeded', 1, true, []]);
  const reviews = await gitea.api('GET', `/repos/acme/shop/pulls/${pr.number}/reviews`);
  assert.equal(
    reviews.map(({ user, comments_count }) => [user.login, comments_count]),
    [['bot', 1]],
  );
  assert.is(model.asked.length, 3, 'only the question that was cut short is asked again');
  assert.not.match((await temporal.history(run)).text, new RegExp(`${GITEA_TOKEN}|subtract`));
  await kill();
});

test.after(() => Promise.all([temporal.stop(), gitea.stop()]));
test.run();
