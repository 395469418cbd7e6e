// Feeds the hook handlers payloads that the real GitHub and GitLab have sent.
import { createHmac } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { forgeTrigger } from '../../steps/forge/trigger/definition.ts';
import { EVENT_TYPES } from '../../steps/forge/trigger/event.ts';
import { localServer } from '../support/http.ts';
import { scratch } from '../support/project.ts';

const [first, second] = await Promise.all(
  [1, 2].map(() => localServer((_, response) => response.writeHead(404).end())),
);
const SIGNING = `whsec_${Buffer.alloc(32, 1).toString('base64')}`;
const entry = (type: string, url: string, webhook_secret?: string) => ({ type, url, webhook_secret, poll: [] });
const forges = [
  entry('github', first.url, 'k'),
  entry('github', second.url, 'other'),
  entry('gitlab', `${first.url}/lab`, SIGNING),
];
const context = {
  stateDir: scratch(),
  signal: new AbortController().signal,
  subscribers: [{ workflow: 'w', value: [...EVENT_TYPES] }],
  config: ({ key }: { key: string }) => (key === 'forges' ? forges : {}),
  reveal: async (value: unknown) => value,
  secret: async () => undefined,
  exec: async () => ({ exitCode: 1 }),
  cursors: { get() {}, async set() {} },
  report() {},
};
const fitsSchema = new Ajv({ strict: false }).compile(forgeTrigger.event ?? false);

async function receive(type: string, body: string, headers: Record<string, string>) {
  const result = await forgeTrigger.hooks?.[type]({ headers, body: Buffer.from(body) }, context as never);
  const events =
    result && 'occurrences' in result ? JSON.parse(JSON.stringify(result.occurrences.map(({ event }) => event))) : [];
  for (const event of events) assert.ok(fitsSchema(event), JSON.stringify(fitsSchema.errors));
  return events;
}
const hub = (name: string, body: string, secret = 'k') =>
  receive('github', body, {
    'x-github-event': name,
    'x-hub-signature-256': `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`,
  });
const lab = (body: string) => receive('gitlab', body, { 'x-gitlab-token': SIGNING });
const refusal = (receiving: Promise<unknown>) =>
  receiving.then(
    () => 'accepted',
    ({ code }) => code,
  );
const typesOf = (events: { type: string }[]) => events.map(({ type }) => type).join();

const examples = createRequire(import.meta.url)('@octokit/webhooks-examples');
const opened = examples
  .find(({ name }: { name: string }) => name === 'pull_request')
  .examples.find(({ action }: { action: string }) => action === 'opened');

test("every one of GitHub's example payloads gives the right event, or none", async () => {
  const expected: Record<string, string> = {
    'pull_request.opened': 'pr.opened',
    'pull_request.reopened': 'pr.reopened',
    'pull_request.synchronize': 'pr.updated',
    'pull_request.ready_for_review': 'pr.ready',
    'pull_request.closed': 'pr.closed',
    'issues.opened': 'issue.opened',
    'issues.labeled': 'issue.labeled',
    'issue_comment.created': 'comment.created',
  };
  let count = 0;
  for (const { name, examples: payloads } of examples) {
    for (const payload of payloads) {
      const events = await hub(name, JSON.stringify(payload));
      const isPush = name === 'push' && !payload.deleted && payload.ref.startsWith('refs/heads/');
      assert.is(
        typesOf(events),
        isPush ? 'push' : (expected[`${name}.${payload.action}`] ?? ''),
        `${name}.${payload.action}`,
      );
      for (const { repo, sender, pr, label } of events) {
        assert.equal(
          [repo, sender.login, label],
          [payload.repository.full_name, payload.sender.login, payload.label?.name ?? ''],
        );
        if (payload.pull_request)
          assert.equal(
            [pr.head, pr.draft, pr.url],
            [payload.pull_request.head.sha, payload.pull_request.draft, `${first.url}/${repo}/pull/${payload.number}`],
          );
      }
      count++;
    }
  }
  assert.ok(count > 300);
});

test('a form body, a merge and a deleted fork are all read', async () => {
  const pull_request = {
    ...opened.pull_request,
    merged: true,
    body: null,
    head: { ...opened.pull_request.head, repo: null },
  };
  const payload = JSON.stringify({ ...opened, action: 'closed', pull_request });
  const [event] = await hub('pull_request', String(new URLSearchParams({ payload })));
  assert.equal([event.type, event.pr.fork, event.pr.body], ['pr.merged', true, '']);
});

test("a hook needs its own forge's secret, and a body that is a hook", async () => {
  const body = JSON.stringify(opened);
  const refused = [
    hub('pull_request', body, 'wrong'),
    hub('pull_request', body, ''),
    receive('github', body, {}),
    receive('gitea', body, {}),
  ];
  assert.equal(await Promise.all(refused.map(refusal)), Array(4).fill('unauthorized'));
  assert.equal(
    await Promise.all(
      ['p', '{"repository":{"full_name":"a/b"},"action":"opened"}'].map((bad) => refusal(hub('pull_request', bad))),
    ),
    ['invalid', 'invalid'],
  );
  const about = (repository: object) => JSON.stringify({ ...opened, repository });
  const onSecond = about({ full_name: 'a/b', html_url: `${second.url}/a/b` });
  assert.equal(await hub('pull_request', onSecond), []);
  assert.is((await hub('pull_request', onSecond, 'other'))[0].repo_url, `${second.url}/a/b`);
  assert.equal(await hub('pull_request', about({ full_name: '../user' })), []);
});

test("GitLab's signature counts only while it is fresh", async () => {
  const body = '{"a":"é"}';
  const known = {
    'webhook-id': 'm1',
    'webhook-timestamp': '1700000000',
    'webhook-signature': 'v1,old v1,N4aY0D1tkiYulwY/Kx9Vu1z/awY+hIdh90chgh1ia5E=',
  };
  assert.is(await refusal(receive('gitlab', body, known)), 'unauthorized');
  const { now } = Date;
  Date.now = () => 1_700_000_010_000;
  const answers = await Promise.all([body, `${body} `].map((sent) => refusal(receive('gitlab', sent, known))));
  Date.now = now;
  assert.equal(answers, ['accepted', 'unauthorized']);
});

const samples = process.env.TIDEGATE_TEST_GITLAB_SAMPLES;
if (samples) {
  test("of GitLab's sample payloads, only new code or leaving draft updates a merge request", async () => {
    const expected: Record<string, string> = {
      'merge-request-event': 'pr.opened',
      'merge-request-event-subgroup': 'pr.opened',
      merge_request: 'pr.opened',
      'merge-request-event-update-new-commit': 'pr.updated',
      'merge-request-event-mark-as-ready': 'pr.ready',
      'merge-request-comment-event': 'comment.created',
      'merge-request-comment-event-subgroup': 'comment.created',
      note_issue: 'comment.created',
      note_merge_request: 'comment.created',
      issue: 'issue.opened,issue.labeled',
      push: 'push',
    };
    const files = readdirSync(samples, { recursive: true, encoding: 'utf8' }).filter((file) =>
      /^gitlab.*\.json$/.test(file),
    );
    for (const file of files) {
      const body = readFileSync(join(samples, file), 'utf8');
      const { object_kind, project, object_attributes: item } = JSON.parse(body);
      if (!object_kind) continue;
      const events = await lab(body);
      assert.is(typesOf(events), expected[file.replace(/^.*[\\/](gitlab-|webhook_)|\.json$/g, '')] ?? '', file);
      for (const { pr } of object_kind === 'merge_request' ? events : []) {
        assert.equal(
          [pr.url, pr.head, pr.draft],
          [`${first.url}/lab/${project.path_with_namespace}/-/merge_requests/${item.iid}`, item.last_commit.id, false],
        );
        assert.match(pr.created_at, /^\d{4}-\d\d-\d\dT.*Z$/);
      }
    }
    assert.ok(files.length >= 26);
  });
}

test.run();
