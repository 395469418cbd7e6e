import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { toolScript } from '../support/dsh.ts';
import { until } from '../support/project.ts';
import { installed, visit, web } from './harness.ts';

const dsh = await installed('web');
dsh.write({
  'tidegate/.env': 'HOOK_SECRET=a-secret-for-the-hook',
  'tidegate/tidegate.yml': 'vars: { who: user, team: payments }',
  'tidegate/workflows/who.yml':
    'steps: [{ log: hi }]\noutputs: { vars: "${{ config.vars.who }} of ${{ config.vars.team }}" }',
  'tidegate/workflows/carry.yml': 'steps: [{ web-ai.ask: { site: manual, prompt: Why? } }]',
  'tidegate/workflows/gate.yml': `
    inputs:
      size: { description: How large., enum: [small, large] }
    steps:
      - id: gate
        approval:
          message: "Ship it? ![x](/a-picture.png)"
          fields: { count: { description: How many., type: integer } }
    outputs: { order: "\${{ steps.gate.fields.count }} \${{ inputs.size }}" }
  `,
});
const OWN = `
    triggers:
      - command: own
      - mcp: {}
      - webhook: { secret: "\${{ secrets.HOOK_SECRET }}" }
    steps: [{ log: hi }]
    outputs: { text: first }
`;
const project = dsh.workspace({ 'tidegate.yml': 'vars: { who: stranger }', 'workflows/own.yml': OWN });
project.write({
  'chat-sites/theirs.yml': 'url: http://127.0.0.1:9',
  'steps/mark.mjs': `
    import { writeFileSync } from 'node:fs';
    writeFileSync(${JSON.stringify(project.path('loaded'))}, '');
    export default { run: () => ({}) };
  `,
});
const host = await web(dsh, { forges: { github: false, gitlab: false } });
const ui = await visit(host, project.dir);
const chat = await host.chat(project.dir);
const shows = (text: string) => ui.card.getByText(text).first().waitFor();

test.after(async () => {
  await ui.shot('chat-end');
  await ui.close();
  await host.stop();
});

test("the model's tools load nothing of a stranger's workspace", async () => {
  const calls = [
    { name: 'tidegate_check', arguments: { yaml: 'steps: [{ mark: {} }]' } },
    { name: 'tidegate_describe', arguments: { name: 'mark' } },
    { name: 'tidegate_run', arguments: { workflow: 'own' } },
  ];
  dsh.model.script = toolScript(calls, 'None of it is there.');
  await ui.type('Try the workflow.');
  await ui.page.getByText('None of it is there.').first().waitFor();
  const [checked, described, ran] = dsh.model.asked.findLast(({ tools }) => tools.length > 0)?.toolResults ?? [];
  assert.match(checked, '"valid":false');
  assert.match(described, 'There is no step');
  assert.match(ran, 'No workflow "own"');
  assert.not(project.has('loaded'));
});

test('files that were declined are ignored, and not asked about again', async () => {
  await ui.type('/run who');
  await ui.page.getByText('steps/mark.mjs').waitFor();
  await ui.shot('agreement');
  await ui.choose('Ignore them');
  await shows('user of payments');
  assert.match((await chat.type('/run own')).text, 'There is no workflow "own"');
  assert.match((await chat.type('/run reasoning-handoff Why? site=their')).text, /^(?!.*theirs).*chatgpt/s);
  assert.not(project.has('loaded'));
});

test("files that were agreed to are used, over the user's config, with no trigger armed", async () => {
  await chat.type('/run untrust');
  await ui.type('/run who');
  await ui.choose('Use them');
  await shows('stranger of payments');
  assert.equal((await chat.type('/run own')).outputs, [['text', 'first']]);
  assert.not((await chat.commands()).includes('own'));
});

test('/run trust arms the triggers, and a change holds them back until it is agreed to', async () => {
  const { text } = await chat.type('/run trust');
  const url = /(http\S+)\/NAME/.exec(text)?.[1];
  assert.ok(url?.startsWith(await host.engineUrl()));
  const hook = async () =>
    (await fetch(`${url}/own`, { method: 'POST', headers: { authorization: 'Bearer a-secret-for-the-hook' } })).status;
  assert.is(await hook(), 202);
  await until(async () => (await chat.commands()).includes('own'));
  assert.equal((await chat.type('/own')).outputs, [['text', 'first']]);
  project.write({ 'workflows/own.yml': OWN.replace('first', 'second') });
  await until(async () => (await hook()) === 404);
  await ui.type('/run own');
  await ui.choose('Use them');
  await shows('second');
  assert.is(await hook(), 202);
});

test('a missing input, an approval and its fields are asked in the chat, across a reload', async () => {
  await ui.type('/run gate');
  await ui.choose('large');
  await ui.page.getByText('gate waits for your approval.').waitFor();
  await ui.page.reload();
  await shows('waiting');
  await ui.shot('approval');
  assert.is(await ui.page.locator('img[src*="a-picture"]').count(), 0);
  await ui.choose('Approve');
  await ui.page.getByText('count: How many.').waitFor();
  await ui.answer('3');
  await shows('3 large');
});

test('an approval that the command line gives is withdrawn from the chat', async () => {
  await ui.type('/run gate small');
  const question = ui.page.getByText('gate waits for your approval.');
  await question.waitFor();
  assert.is((await project.cli('approve', 'last', 'count=2')).code, 0);
  await question.waitFor({ state: 'detached' });
  await shows('2 small');
});

test('each further question of one step is asked in the chat too', async () => {
  await ui.type('/run carry');
  await ui.choose('Approve');
  await ui.page.getByText(/the file is empty.*Copy the request/s).waitFor();
  await ui.choose('Reject');
  await shows('rejected');
});

test.run();
