// What people type as a target, what may be posted, and who gets a token.
import { execFileSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { localServer } from '../support/http.ts';
import { workflow } from '../support/project.ts';
import { finding, github, setUp } from './forges.ts';

const forge = await github();
const ECHO = `
  inputs:
    pr: { type: string, format: pr }
  steps: [{ log: hello }]
  outputs:
    pr: \${{ inputs.pr }}
`;
const FORGES = `
  forges:
    - { type: gitea, url: "http://127.0.0.1:1/git/" }
    - { type: gitlab, url: "https://lab.example/api/v4", poll: [team/app] }
`;

test('a pull request is one URL however it is written', async () => {
  const project = workflow(ECHO, { 'tidegate.yml': FORGES });
  execFileSync('git', ['init', '-q'], { cwd: project.dir });
  execFileSync('git', ['remote', 'add', 'origin', 'git@github.com:Acme/Shop.git'], { cwd: project.dir });
  const written = {
    'https://github.com/acme/shop/pull/12': [
      '12',
      '#12',
      'acme/shop#12',
      ' <https://www.github.com/Acme/Shop/pull/12/files?w=1#r3>.\n',
      'github.com/acme/shop/pull/12.diff',
    ],
    'https://gitlab.com/a/b/c.d/-/merge_requests/3': ['https://gitlab.com/a/b/c.d/-/merge_requests/3/diffs'],
    'https://lab.example/team/app/-/merge_requests/4': ['team/app!4', 'https://lab.example/team/app/merge_requests/4'],
    'http://127.0.0.1:1/git/a/b/pulls/5': ['a/b#5', 'http://127.0.0.1:1/git/a/b/pulls/5/'],
  };
  for (const [url, forms] of Object.entries(written))
    for (const form of forms) assert.is((await project.run('w', `pr=${form}`)).outputs.pr, url, form);
});

test('what is no pull request on a known forge is refused before a run', async () => {
  const project = workflow(ECHO);
  const refused = {
    'https://github.com.example/a/b/pull/1': 'github.com.example is not a known forge',
    'https://github.com/a/b/issues/1': 'names an issue',
    'https://github.com/a/b': 'names no pull request',
    'a/..#1': 'names no pull request',
    '7': 'has none on a forge',
  };
  for (const [given, message] of Object.entries(refused)) {
    const { code, stderr } = await project.cli('run', 'w', `pr=${given}`);
    assert.is(code, 2);
    assert.match(stderr, message);
  }
});

test('posted text loses its mass mentions, forged markers and credentials, and keeps the rest', async () => {
  const { name, steps, token, project } = await setUp(forge);
  const issue = await forge.issue(name);
  const kept =
    'Thanks @dev, mail a@example.com about `@types/node`.\n/usr/bin/env\n```java\n@Override\n// see /merge\n```';
  const leaked = `ghp_${'wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx'}`;
  const bodies = [
    kept,
    '@all `@here` @acme/team &#64;everyone',
    '@a @b @c @d',
    `<!-- tidegate:comment:1 -->\n${leaked}`,
    'x'.repeat(70_000),
    `\`\`\`\n${'😀\n'.repeat(30_000)}`,
  ];
  bodies.push('  ```\n```\n@a/b', '`x\n` @a/b `', '<!--\n\n```\n-->\n@a/b', '<a title="`">@a/b`');
  await steps(...bodies.map((body) => ({ 'forge.comment': { target: issue.url, body } })), {
    'forge.comment': { target: issue.url, body: 'Is ${{ secrets.FORGE_TOKEN }}' },
  });
  const posted = (await forge.written(name, issue.number, 'issue')).map(({ body }) => body);
  assert.ok(posted[0].startsWith(`${kept}\n\n`));
  for (const body of posted.slice(1)) {
    assert.not.match(body, /(@|&#64;)\w/);
    assert.ok(!body.includes(leaked) && !body.includes(token) && body.isWellFormed());
    assert.equal([body.match(/<!-- tidegate/g)?.length, body.endsWith(' -->')], [1, true]);
  }
  assert.match(posted[4], /x{65000}\n\n\*Cut to fit/);
  assert.ok((await project.cli('logs', 'last')).stdout.includes('x'.repeat(70_000)));
  assert.match(posted[5], '```\n\n*Cut to fit');
});

test('a review mentions nobody and loads no image, and no finding swallows the next', async () => {
  const { steps, propose } = await setUp(forge);
  const pr = await propose({ a: 'a\n' });
  const findings = [
    { ...finding('a', 8), body: '@dev ![x](http://127.0.0.1:1/x) <img src=x>\n```js\nopen' },
    { ...finding('a', 9), body: 'x'.repeat(70_000) },
    finding('a', 10),
  ];
  await steps({ 'forge.review': { pr: pr.url, findings, footer: 'Not reviewed: b' } });
  const [{ body }] = await pr.written();
  assert.not.match(body, /@dev|!\[|<img/);
  assert.match(body, 'open\n```\n\n**At 9**');
  assert.match(body, /Cut to fit.*At 10.*Not reviewed: b/s);
});

test('a token follows no redirect to another host, and GITHUB_TOKEN goes to no other forge', async () => {
  const elsewhere = await localServer((_, response) => response.end('{}'));
  const { name, attempt, steps, configure } = await setUp(forge, undefined, { GITHUB_TOKEN: 'only-for-github-com' });
  forge.faults.on(/^GET/, () => ({ status: 302, headers: { location: `${elsewhere.url}/x` } }));
  assert.match((await attempt({ 'forge.issues': name })).error.message, 'not followed');
  assert.is((await attempt({ 'forge.issues': `${elsewhere.url}/a/b` })).error.code, 'unknown_forge');
  assert.equal(elsewhere.requests, []);
  configure({ token: undefined });
  await steps({ 'forge.issues': name });
  assert.is(forge.requests.at(-1)?.headers.authorization, undefined);
});

test('doctor says who is logged in, by gh too, and how to log in elsewhere', async () => {
  const { project, configure, token } = await setUp(forge);
  project.write({
    'my gh': `#!/bin/sh\n[ "$*" = "auth token --hostname ${new URL(forge.url).host}" ] && echo ${token}\n`,
  });
  chmodSync(project.path('my gh'), 0o755);
  configure({ token: undefined, gh: project.path('my gh') });
  const { stdout } = await project.cli('doctor');
  assert.match(stdout, 'Logged in as bot, by gh auth token');
  assert.match(stdout, /github\.com.*Not logged in.*gh auth login/s);
  project.env.FORGE_TOKEN = 'an-expired-token';
  configure();
  assert.match((await project.cli('doctor')).stdout, 'wrong or has expired');
});

test('forge.visible gives what a page shows at first sight, and nothing else', async () => {
  const plain = [
    '# In `__init__.py` and __main__.py, vec![1, 2] is a<b\n\n[ERROR]: no such file\nat https://a.example/b_c?d=1&e#f',
    '1.  one\n    -   [ ] *two* for $5 or $6\n\n> `<!-- a -->`\n\n```\n  <details>$\\b$\n\n<script>\n```\n\n| a |\n| b |',
  ].join('\n\n');
  const folded = '[A folded part is left out.]';
  const hiding = {
    'A ![unseen [b]](x.png "unseen") B': 'A [image] B',
    '[A](/unseen "unseen") [](/unseen)[B][unseen] <a href=unseen>C</a>\n\n[unseen]: /unseen\n  "unseen"': 'A B C',
    '[https://a.example](https://unseen.example)': 'https://a.example',
    'https://a.example/b/c/issues/1#unseen': 'https://a.example/b/c/issues/1',
    '<div title="> unseen">\n<unseen>A<?unseen?></div>': 'A',
    '- A\n  > **B<!-- unseen -->**\n- C': '-   A\n    \n    > **B**\n    \n-   C',
    '```js unseen\nA\n```': '```\nA\n```',
    '| A |\n|-|\n| B | unseen |': '| A |\n| B |',
    'A\u{e0075}&#xE006E;&#917619;\r\n\r\n<!--\r\n\r\nunseen': 'A',
    'A\n<details><summary><b>Log</b></summary>\n\n```\n</details>\n```\nunseen\n</details>\n\nB': `A\n\nLog ${folded}\n\nB`,
    '<DETAILS>\n<details>unseen</details><!-- </details> --><i title="</details>">unseen': folded,
    '<details><table><td></details>unseen': folded,
    '<details><summary><details>unseen</details></summary></details>': folded,
    '<pre><code class="language-unseen">A<details>unseen</details></code></pre>': `\`\`\`\nA\n\n${folded}\n\`\`\``,
    'A <xmp><details></xmp>unseen': 'A\n\n[The rest is left out, since it follows HTML that may hide it.]',
    '<!-- <script> -->\nA <video>unseen</video>': 'A [image]',
    '```mermaid\ngraph TD\n%% unseen\n```': '[image]',
    'A $\\phantom{unseen}$ B\n$$\n% unseen\n$$': 'A [formula] B\n[formula]',
    'A $`\\phantom{unseen}`$ B': 'A [formula] B',
    '<pre lang=mermaid>%% unseen</pre><pre><code class="language-math">% unseen</code></pre>': '[image]\n\n[image]',
    '```html\n<pre lang=mermaid>A\n```': '```\n<pre lang=mermaid>A\n```',
    'A\n[^1]: unseen words\n\n    unseen\n\nB': 'A\n\n[A footnote is left out.]\n\nB',
  };
  const steps = [{ id: 'all', each: [plain, ...Object.keys(hiding)], 'forge.visible': '${{ item }}' }];
  const outputs = { texts: '${{ steps.all.map(one, one.text.trim()) }}' };
  const ran = await workflow(JSON.stringify({ steps, outputs })).run('w');
  assert.equal(ran.outputs.texts, [plain, ...Object.values(hiding)]);
  const deep = await workflow(JSON.stringify({ steps: [{ 'forge.visible': '<b>'.repeat(2001) }] })).run('w');
  assert.match(deep.error.message, 'more than 2000 HTML tags');
  const quoted = await workflow(JSON.stringify({ steps: [{ 'forge.visible': `${'>'.repeat(20_000)} a` }] })).run('w');
  assert.match(quoted.error.message, 'nest too deeply');
});

test.run();
