import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { survey } from '../../steps/forge/trigger/survey.ts';

test('a label that is added between the two reads of a poll is found by the next', async () => {
  const now = new Date().toISOString();
  const issue = { number: 1, labels: ['old'], author: 'guest', created_at: '2020-01-01T00:00:00.000Z' };
  const history = [];
  const client = {
    async *issues() {
      yield issue;
    },
    labelEvents: async () => history,
  };
  let { next } = await survey(client, ['issue.labeled'], undefined);
  const poll = async () => {
    const look = await survey(client, ['issue.labeled'], next);
    next = look.next;
    return look.sightings.map(({ label }) => label);
  };
  history.push({ id: 1, at: now, label: 'fix', actor: 'dev', added: true });
  assert.equal(await poll(), []);
  issue.labels.push('fix');
  assert.equal([await poll(), await poll()], [['fix'], []]);
});

/** What polls say of a label on an old issue. Each change comes ten seconds after the label, and before the first poll. */
async function editedAfter(change: object, historyLags = false) {
  const old = '2020-01-01T00:00:00.000Z';
  const issue = { number: 1, labels: [], author: 'guest', title: 'A', body: 'B', created_at: old, updated_at: old };
  const history = [];
  const client = {
    async *issues({ since = '' }) {
      if (issue.updated_at >= since) yield issue;
    },
    labelEvents: async () => history,
  };
  let { next } = await survey(client, ['issue.labeled'], undefined);
  const at = new Date();
  Object.assign(issue, { labels: ['fix'], updated_at: new Date(at.getTime() + 10_000).toISOString(), ...change });
  if (historyLags) ({ next } = await survey(client, ['issue.labeled'], next));
  history.push({ id: 1, at: at.toISOString(), label: 'fix', actor: 'dev', added: true });
  return (await survey(client, ['issue.labeled'], next)).sightings.map(({ edited }) => edited);
}

test('activity on an issue that is older than the polls is no edit', async () => {
  assert.equal([await editedAfter({}), await editedAfter({ title: 'C' })], [[false], [true]]);
});

test('an edit counts also where a poll saw it before it saw the label', async () => {
  assert.equal(await editedAfter({ body: 'C' }, true), [true]);
});

test.run();
