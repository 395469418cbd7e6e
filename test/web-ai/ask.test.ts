import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { chromium, needs } from '../support/tools.ts';
import { consented, finished, shownFor } from './chat.ts';

const browser = await needs('Chromium', chromium);

const HTML = `<h2>Verdict</h2><p>Use <code>a_b</code>, <strong>not</strong> <a href="https://example.com/">this</a>.</p>
  <pre><div>js</div><div class="turn-action-controls"><button aria-label="Copy">Copy</button></div><div><code class="language-js"><span>if</span> (a &lt; b)\n  go("*");<br>stop();\n</code></div></pre>
  <table><caption>Pairs</caption><thead><tr><th>k</th><th>v</th></tr></thead><tbody><tr><td>a|b</td><td>2</td></tr></tbody></table>
  <p role="alert">Too many requests means 429.</p>`;

const MARKDOWN = `## Verdict

Use \`a_b\`, **not** [this](https://example.com/).

\`\`\`js
if (a < b)
  go("*");
stop();
\`\`\`

Pairs

| k | v |
| --- | --- |
| a\\|b | 2 |

Too many requests means 429.`;

for (const layout of ['A', 'B'] as const) {
  test(`layout ${layout}: drops drafts, outlasts a pause and a temporary URL, and gives Markdown`, async () => {
    const { chat, project } = await consented(browser, {
      ...{ layout, draft: 'An old draft.', lateDraft: ' A late draft.' },
      reply: () => ({ answers: [HTML.slice(0, HTML.indexOf('<table>'))], busy: false, lasting: false }),
    });
    const prompt = 'Two lines,\n\n  <b>indented</b> & 你好 🙂';
    const running = project.run('ask', `prompt=${prompt}`);
    const conversation = await chat.first();
    await shownFor(conversation, 3000);
    Object.assign(conversation, finished(HTML), { lasting: true });
    const { outputs, error } = await running;
    assert.is(error, null);
    assert.is(outputs.text, MARKDOWN);
    assert.is(outputs.url, `${chat.url}/c/${conversation.id}`);
    assert.is(conversation.asked.replace(/\n+/g, '\n'), prompt.replace(/\n+/g, '\n'));
    assert.equal([chat.count('/click'), chat.count('/touched')], [1, 0]);
  });
}

test('arena: both answers must end with the marker that was asked for', async () => {
  const { chat, project } = await consented(browser, {
    layout: 'arena',
    reply: () => ({ answers: ['<p>The left answer.</p><p><strong>END-OF-ANSWER</strong></p>', ''], busy: false }),
  });
  const running = project.run('ask');
  const conversation = await chat.first();
  await shownFor(conversation, 2500);
  conversation.answers[1] = '<h1>Right</h1><p>Another answer.</p><p>END-OF-ANSWER</p>';
  assert.equal((await running).outputs.answers, [
    { label: 'Assistant A', text: 'The left answer.' },
    { label: 'Assistant B', text: '# Right\n\nAnother answer.' },
  ]);
  assert.is(conversation.asked, 'What is the answer?\n\nEnd your answer with this line: END-OF-ANSWER');
});

test('arena: an answer that never finishes is left out', async () => {
  const reply = () => ({ answers: ['<p>Cut off in the mid</p>', '<p>All of it. END-OF-ANSWER</p>'], busy: false });
  const { project } = await consented(browser, { layout: 'arena', reply }, { site: 'straggler: 2s' });
  assert.equal((await project.run('ask')).outputs.answers, [{ label: 'Assistant B', text: 'All of it.' }]);
});

test('waits for an upload before its one click', async () => {
  const { chat, project } = await consented(browser, { uploadMs: 2500 });
  assert.is((await project.run('ask')).outputs.text, 'Forty-two.');
  assert.is(chat.count('/click'), 1);
});

test('sends nothing if the composer adds text, or behind a login wall', async () => {
  const { chat, project } = await consented(browser, { lateDraft: ' unscanned', stubborn: true });
  assert.is((await project.run('ask')).error.code, 'composer_mismatch');
  Object.assign(chat.settings, { lateDraft: undefined, wall: 'login' });
  const { error } = await project.json('resume', 'last');
  assert.is(error.code, 'needs_login');
  assert.match(error.message, 'tidegate probe chatgpt --sign-in');
  assert.is(chat.count('/click'), 0);
});

test('a credential or too long a prompt is refused before anything opens', async () => {
  const { chat, project } = await consented(browser);
  const token = `ghp_${'Zx81Qw'.repeat(6)}`;
  const { error } = await project.run('ask', `prompt=Why does this fail?\n${token}`);
  assert.is(error.code, 'credential_found');
  assert.match(error.message, /line 2/);
  assert.not.match(error.message, token);
  assert.is((await project.run('ask', `prompt=${'word '.repeat(13_000)}`)).error.code, 'too_large');
  assert.is(chat.requests.length, 0);
});

test.run();
