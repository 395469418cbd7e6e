// The forge trigger, the same on every forge and by either way in.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { until } from '../support/project.ts';
import { serve } from '../support/server.ts';
import { type AnyForge, ended, SECRET, setUp } from './forges.ts';

const listener = (events: string) => `
  inputs:
    line: { type: string }
  triggers:
    - forge: ${events}
      inputs:
        line: >-
          \${{ [event.type, event.pr.head_branch, event.issue.title, event.label, event.comment.body, event.push.branch,
          event.type.startsWith("pr.") || event.type == "push" ? "" : event.sender.login + ":" + string(event.sender.can_write)]
          .filter(part, part != "").join(" ") }}
  steps: [{ log: heard }]
  outputs:
    line: \${{ inputs.line }}
`;
const ALL =
  '[pr.opened, pr.reopened, pr.updated, pr.ready, pr.merged, pr.closed, issue.opened, issue.labeled, comment.created]';

export async function listening(forge: AnyForge, ways: string[], events = ALL) {
  const place = await setUp(forge);
  const { name, project, configure } = place;
  await place.propose({ old: 'old\n' }, {}, 'backlog');
  await forge.issue(name, { title: 'Backlog', labels: ['old'] });
  project.write({ 'workflows/hear.yml': listener(events) });
  configure(
    { poll: ways.includes('poll') ? [name] : [], poll_interval: '500ms' },
    { workflows: { 'pr-review': { enabled: false }, 'issue-autofix': { enabled: false } } },
  );
  const server = await serve(project);
  if (ways.includes('webhook')) await forge.hook(name, `${server.url}/hooks/${forge.type}`, SECRET, 'form');
  /** Waits until a poll that began after this call has ended. Each asks once for the closed pull requests. */
  async function polled() {
    const polls = () =>
      forge.count(new RegExp(`${name.split('/').at(-1)}/(pulls\\?state=closed|merge_requests\\?.*updated_after)`));
    const start = polls();
    if (ways.includes('poll')) await until(() => polls() >= start + 2);
  }
  await polled();
  const expected: string[] = [];
  /** Waits for these runs, and checks that there have been no others. */
  async function heard(...lines: string[]) {
    expected.push(...lines);
    await until(async () => (await server.get('/api/runs?workflow=hear')).length >= expected.length, lines.join());
    if (ways.length > 1) await polled();
    assert.equal((await ended(server, 'hear')).map(({ outputs }) => outputs.line).sort(), expected.toSorted());
  }
  return { ...place, server, heard, polled };
}

export function trigger(forge: AnyForge, ways: string[]) {
  test(`by ${ways.join(' and ')}, each thing that people do starts one run, and what we do none`, async () => {
    const { name, propose, steps, server, heard } = await listening(forge, ways);
    const pr = await propose({ a: 'a\n' }, { title: 'WIP: a' });
    await heard('pr.opened change');
    await forge.commit(name, 'change', { a: 'b\n' }, 'dev');
    await heard('pr.updated change');
    for (const move of ['ready', 'closed', 'reopened', 'merged'] as const) {
      await forge.move(name, pr.number, move);
      await heard(`pr.${move} change`);
    }
    const issue = await forge.issue(name, { title: 'New' }, 'guest');
    await heard('issue.opened New guest:false');
    await forge.label(name, issue.number, 'fix', 'dev');
    await heard('issue.labeled New fix dev:true');

    await forge.commit(name, 'ours', { b: 'b\n' });
    await steps(
      { 'forge.comment': { target: issue.url, body: 'Ours' } },
      { 'forge.label': { target: issue.url, add: ['ours'], remove: ['fix'] } },
      { 'forge.open_pr': { repo: name, head: 'ours', title: 'Ours' } },
    );
    // The token's owner is a person too.
    await forge.label(name, issue.number, 'fix', 'bot');
    await forge.commit(name, 'personal', { c: 'c\n' });
    const personal = await forge.pr(name, 'personal', {}, 'bot');
    await forge.say(name, personal.number, 'pr', 'Mine', 'bot');
    await heard('issue.labeled New fix bot:true', 'pr.opened personal', 'comment.created personal Mine bot:true');
    await server.kill();
  });
}
