import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { workflow } from '../support/project.ts';

const URL = 'https://forge.test/a/b/blob/c0ffee/x.js';
const LINK = `[\`a/b:x.js\`](${URL})`;
const CASES = [
  ['Fast [[a/b:x.js]], `[[ a/b:x.js ]]`.', `Fast ${LINK}, ${LINK}.`],
  ['Made up [[a/b:y.js]].', 'Made up (unverified).'],
  ['[[a/b:x.js]](https://other.test/)', LINK],
  ['![[a/b:x.js]]', `\\!${LINK}`],
  [`See ${URL}.`, `See ${LINK}.`],
  [`**${URL}** "${URL}"`, `**${LINK}** "${LINK}"`],
  [
    '_https://other.test_ HTTPS://other.test ftp://other.test',
    '_`https://other.test`_ `HTTPS://other.test` `ftp://other.test`',
  ],
  ['Write to team@other.test about pkg@1.2.3.', 'Write to `team@other.test` about pkg@1.2.3.'],
  ['[there](https://forge.test/a/b/blob/main/x.js)', '`there` (unverified)'],
  ['![](https://other.test/?idea=1) www.other.test', '`https://other.test/?idea=1` `www.other.test`'],
  ['<img src=//other.test> [a]: //other.test', '\\<img src=//other.test> [a]\\: //other.test'],
  [
    '10. Add:\n    ```toml\n    [[bin]]\n\n    a = "<b>"\n    ```',
    '10. Add:\n    ```toml\n    [[bin]]\n\n    a = "<b>"\n    ```',
  ],
  [
    '- Run:\n  ```sh\n  make\n\nSee [x](https://other.test/blob/main/z.js)',
    '- Run:\n  \\`\\`\\`sh\n  make\n\nSee `x` (unverified)',
  ],
  ['`m[[1]] <b>` and a < b', '`m[[1]] <b>` and a < b'],
  [
    '```toml\n[[bin]]\nurl = "http://localhost"\n```\n[[a/b:x.js]]',
    `\`\`\`toml\n[[bin]]\nurl = "http://localhost"\n\`\`\`\n${LINK}`,
  ],
];

test('citations become pinned links, code stays code, and no other link gets through', async () => {
  const cite = { text: '${{ item }}', sources: [{ id: 'a/b:x.js', url: URL }] };
  const steps = [{ id: 'c', each: CASES.map(([given]) => given), 'research.cite': cite }];
  const { all } = (await workflow(JSON.stringify({ steps, outputs: { all: '${{ steps.c }}' } })).run('w')).outputs;
  assert.equal(
    all.map(({ text }) => text),
    CASES.map(([, wanted]) => wanted),
  );
  assert.equal(
    all.flatMap(({ unknown }) => unknown),
    ['a/b:y.js', 'https://forge.test/a/b/blob/main/x.js', 'https://other.test/blob/main/z.js'],
  );
});

test.run();
