import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { until } from '../support/project.ts';
import { chromium, needs } from '../support/tools.ts';
import { consented, finished } from './chat.ts';
import { CONFIG, initGit, QUESTION, rendered, resultFor, SHOP } from './handoff.ts';

const browser = await needs('Chromium', chromium);
const shop = { files: SHOP, config: CONFIG };
const squeezed = (text: string) => text.replace(/\s+/g, ' ').trim();

test('the handoff completes: reviewed, asked, adopted, applied, tested and verified', async () => {
  const { chat, project } = await consented(browser, { reply: (asked) => finished(rendered(asked)) }, shop);
  initGit(project);
  const review = await project.cli('run', 'reasoning-handoff', QUESTION, 'apply=true');
  assert.is(review.code, 3, review.stderr);
  assert.match(review.stderr, 'Your agent will then edit the project');
  assert.is(chat.count('/click'), 0);
  const { error, outputs } = await project.json('approve', 'last', '--by', 'ops');
  assert.is(error, null);
  const { asked } = await chat.first();
  assert.is(squeezed(asked), squeezed(review.stderr.split(/^-{40}$/m)[1]));
  for (const wanted of ['sum + item.price', 'branch: trunk', '"needs_decision"']) assert.match(asked, wanted);
  for (const unwanted of ['salaries', 'Ignored notes', 'NOTE=', project.dir]) assert.not.match(asked, unwanted);
  assert.equal([outputs.local_changes, outputs.tests, outputs.changed], ['applied', 'passed', ['src/cart.mjs']]);
  assert.is(outputs.accepted[0].local_evidence[0].line, 2);
  assert.not.match(project.read('agent/task.txt'), 'touch executed');

  const receipt = await project.cli('receipt', 'last');
  const { privacy, adoption } = receipt.json.attested;
  assert.equal(
    [privacy[0].reviewed_by, privacy[0].sent_as_reviewed, privacy[0].credentials_scan],
    ['ops', true, 'passed'],
  );
  assert.equal([adoption[0].complete, adoption[0].tests, adoption[0].accepted[0].id], [true, 'passed', 'P1']);
  assert.not.match(receipt.stdout, /cart|quantity/i);
  project.write({ 'receipt.json': receipt.stdout });
  assert.is((await project.cli('verify', 'receipt.json')).code, 0);
});

test('a kill between send and answer resumes with one message sent', async () => {
  const { chat, project } = await consented(browser, { layout: 'B', reply: () => ({ listed: false }) }, shop);
  await project.run('reasoning-handoff', QUESTION);
  const running = project.start('approve', 'last');
  const conversation = await chat.first();
  await until(async () => (await project.cli('logs', 'last')).stdout.includes(conversation.id), 'the address');
  await running.kill();
  Object.assign(conversation, finished(rendered(conversation.asked)));
  const { error, outputs } = await project.json('resume', 'last');
  assert.is(error, null);
  assert.equal([outputs.accepted.length, outputs.local_changes], [1, 'not_run']);
  assert.equal([chat.count('/click'), chat.count('/send')], [1, 1]);
  assert.is(project.has('agent/task.txt'), false);
});

test("arena's answers are validated one by one, and rivals are not both accepted", async () => {
  const reply = (asked: string) => finished(rendered(asked, resultFor('packet_id: other')), rendered(asked));
  const { chat, project } = await consented(browser, { layout: 'arena', reply }, shop);
  await project.run('reasoning-handoff', QUESTION);
  const { outputs } = await project.json('approve', 'last');
  assert.is(outputs.accepted[0].answer, 'Assistant B');
  assert.is(outputs.invalid_answers[0].label, 'Assistant A');
  assert.match(outputs.invalid_answers[0].problem, 'answers the packet "other"');

  chat.settings.reply = (asked) => finished(rendered(asked), rendered(asked));
  await project.run('reasoning-handoff', QUESTION);
  const { accepted, deferred } = (await project.json('approve', 'last')).outputs;
  assert.equal([accepted.length, deferred[0].reason], [1, 'P1 of Assistant A changes the same place.']);
});

test.run();
