import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { chromium, needs } from '../support/tools.ts';
import { consented, finished } from './chat.ts';

const browser = await needs('Chromium', chromium);

test('a timeout fails, and a resume fetches the answer, also with an edited timeout', async () => {
  const ask = (timeout: string) => `
    steps: [{ id: ask, web-ai.ask: { prompt: Think hard., timeout: ${timeout} } }]
    outputs: { text: "\${{ steps.ask.text }}" }`;
  const reply = () => ({ answers: ['<p>Let me think.</p>'] });
  const { chat, project } = await consented(browser, { reply }, { files: { 'workflows/w.yml': ask('2s') } });
  const { error } = await project.run('w');
  const conversation = await chat.first();
  assert.is(error.code, 'timeout');
  assert.match(error.message, `${chat.url}/c/${conversation.id}`);
  const later = `<div data-message-author-role="user">And?</div><div data-message-author-role="assistant"><div class="markdown">A later answer.</div></div>`;
  Object.assign(conversation, finished('<p>Done.</p>'), { listed: false, after: later });
  project.write({ 'workflows/w.yml': ask('2m') });
  assert.is((await project.json('resume', 'last', '--reload')).outputs.text, 'Done.');
  assert.is(chat.count('/click'), 1);
});

test('killed before the address was known, a resume finds its own conversation in the list', async () => {
  const { chat, project } = await consented(browser, { layout: 'B', reply: () => ({ lasting: false }) });
  const running = project.start('run', 'ask', 'prompt=What about item 1?');
  const conversation = await chat.first();
  await running.kill();
  Object.assign(conversation, finished('<p>Mine.</p>'), { lasting: true });
  const other = { ...conversation, id: crypto.randomUUID(), asked: 'What about item 2?', answers: ['<p>Other.</p>'] };
  chat.conversations.push(other);
  assert.is((await project.json('resume', 'last')).outputs.text, 'Mine.');
  assert.is(chat.count('/send'), 1);
});

test('a click with no effect is reported, and each further send takes a person', async () => {
  const { chat, project } = await consented(browser, { deaf: true }, { site: 'patience: 3s' });
  const { error } = await project.run('ask');
  assert.is(error.code, 'send_unconfirmed');
  assert.match(error.message, 'the composer still holds it');
  assert.is((await project.json('resume', 'last')).status, 'waiting');
  assert.is(chat.count('/click'), 1);
  assert.is((await project.json('approve', 'last', 'conversation=none')).error.code, 'send_unconfirmed');
  assert.is((await project.json('resume', 'last')).status, 'waiting');
  assert.is(chat.count('/click'), 2);
});

test('a person can point at a conversation that the site does not list', async () => {
  const reply = () => ({ lasting: false, listed: false });
  const { chat, project } = await consented(browser, { reply });
  assert.is((await project.run('ask', 'timeout=1s')).error.code, 'timeout');
  const conversation = await chat.first();
  Object.assign(conversation, finished('<p>Here.</p>'), { lasting: true });
  project.write({ 'workflows/ask.yml': project.read('workflows/ask.yml').replace('${{ inputs.timeout }}', '2m') });
  assert.is((await project.json('resume', 'last', '--reload')).status, 'waiting');
  const { outputs } = await project.json('approve', 'last', `conversation=${chat.url}/c/${conversation.id}`);
  assert.is(outputs.text, 'Here.');
  assert.is(chat.count('/click'), 1);
});

test('a rate limit at the send is named', async () => {
  const { project } = await consented(browser, { refusesSend: true });
  const { error } = await project.run('ask');
  assert.is(error.code, 'rate_limited');
  assert.match(error.message, 'Too many requests');
});

test.run();
