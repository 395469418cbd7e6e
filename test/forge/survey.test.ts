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

test.run();
