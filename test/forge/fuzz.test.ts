// Seeded random input for the parsers of targets and diffs. Real git is the judge of what a diff means.
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { importBuilt } from '../support/built.ts';
import { BareRepo } from '../support/forge-git.ts';

const { resolveTarget, targetUrl, splitDiff, rowsOf, compare, widened, linesOf, piecesOf } = await importBuilt({
  resolveTarget: 'steps/forge/resolve.ts',
  targetUrl: 'steps/forge/address.ts',
  splitDiff: 'steps/forge/gitea/split-diff.ts',
  piecesOf: 'steps/forge/diff/chunks.ts',
  ...Object.fromEntries(['rowsOf', 'compare', 'widened', 'linesOf'].map((name) => [name, 'steps/forge/diff/rows.ts'])),
});

const options = (numRuns: number) => ({
  seed: Number(process.env.TEST_SEED ?? 1),
  numRuns: numRuns * Number(process.env.TEST_RUNS ?? 1),
});
const madeOf = (parts: string[], maxLength: number, minLength = 0) =>
  fc.array(fc.constantFrom(...parts), { minLength, maxLength, size: 'max' }).map((some) => some.join(''));

const FORGES = [
  { type: 'github', url: 'https://github.com', item: 'pull', poll: [] },
  { type: 'gitlab', url: 'https://lab.example', item: '-/merge_requests', poll: [] },
  { type: 'gitea', url: 'http://127.0.0.1:1/git', item: 'pulls', poll: [] },
];
/** A project with no checkout. */
const context = { config: ({ key }: { key: string }) => (key === 'forges' ? FORGES : {}), projectDir: '' };
const resolved = async (text: string) => targetUrl(await resolveTarget(text, context, 'pr'));

const segment = fc.oneof(fc.stringMatching(/^\w[\w.-]{0,8}\w$/), fc.constantFrom('pull', 'issues', '12', 'a.b'));
const link = fc
  .tuple(fc.constantFrom(...FORGES), fc.array(segment, { minLength: 2, maxLength: 4 }), fc.integer({ min: 1 }))
  .map(([{ type, url, item }, path, number]) =>
    [url, ...path.slice(0, type === 'gitlab' ? 4 : 2), item, number].join('/'),
  );

test('a link means the same pull request however it is pasted', async () => {
  const tail = fc.constantFrom('', '/', '/files', '/diffs?view=inline', '#note_7', '.patch', '/commits/12?x=/pull/9');
  const around = fc.constantFrom('_', '<_>', '"_"', '(_).', ' _\r\n', '\ufeff_\u200b', '_,');
  const property = fc.asyncProperty(link, tail, around, fc.boolean(), async (url, end, wrap, isBare) => {
    const pasted = (isBare ? url.replace(/^https?:\/\//, '') : url) + end;
    assert.is(await resolved(wrap.replace('_', pasted)), url);
  });
  await fc.assert(property, options(2000));
});

test('any text is refused with a code, or names a pull request below a known forge', async () => {
  const debris = [
    '/',
    '..',
    '%2e',
    '%2f',
    '#',
    '!',
    '?',
    '@',
    ':',
    '\\',
    '.git',
    '-',
    '0',
    '12',
    'a',
    ' ',
    '\n',
    '／',
    '\ud800',
  ];
  const noise = madeOf([...debris, 'git@', 'https://', 'github.com', 'www.', '/pull/1', 'a/b'], 6);
  const spoilt = fc.tuple(link, fc.nat(60), noise).map(([url, at, junk]) => url.slice(0, at) + junk + url.slice(at));
  const property = fc.asyncProperty(fc.oneof(spoilt, noise, fc.string({ unit: 'binary' })), async (text) => {
    const url = await resolved(text).catch((error) =>
      assert.match(error.failure?.code, /^(invalid_arguments|unknown_forge)$/),
    );
    if (!url) return;
    assert.ok([...FORGES, { url: 'https://gitlab.com' }].some((forge) => url.startsWith(`${forge.url}/`)));
    assert.equal([new URL(url).href, await resolved(url)], [url, url]);
  });
  await fc.assert(property, options(5000));
});

type Row = { sign: string; text: string; line: number; oldLine: number };
const LOOKALIKES = [
  '-- a',
  '++ b',
  '@@ -1 +1 @@',
  'diff --git a/x b/x',
  '\\ No newline',
  'rename to y',
  '',
  ' ',
  'a\rb',
];
const content = fc
  .tuple(
    fc.array(fc.constantFrom(...LOOKALIKES, ...'abcdé'), { maxLength: 30, size: 'max' }),
    fc.constantFrom('\n', '\r\n'),
    fc.boolean(),
  )
  .map(([lines, end, isEnded]) => lines.join(end) + (isEnded ? end : ''));
const versions = fc.oneof(
  fc.tuple(content, content),
  fc.tuple(content, content, content, content).map(([a, b, c, d]) => [a + b + c, d + b + a]),
);

/** Each row is the line that it claims to be, and what the rows leave alone is the same on both sides. */
function assertExplains(rows: Row[], before: string, after: string) {
  const [old, fresh] = [linesOf(before), linesOf(after)];
  for (const { sign, text, line, oldLine } of rows) {
    if (sign !== '-') assert.is(text, fresh[line - 1]);
    if (sign !== '+') assert.is(text, old[oldLine - 1]);
  }
  const rest = (lines: string[], sign: string, side: 'line' | 'oldLine') =>
    lines.filter((_, at) => !rows.some((row) => row.sign === sign && row[side] === at + 1));
  assert.equal(rest(old, '-', 'oldLine'), rest(fresh, '+', 'line'));
}

test("git's diff is split into the right files and rows, whatever their names and lines", () => {
  const name = madeOf([' ', ' b/x', 'a', '"', '\\', 'é', '😀', '@@', '#', '\t', '\n', "'"], 5, 1);
  const cases = fc.sample(
    fc.tuple(name, versions, fc.constantFrom('keep', 'keep', 'add', 'delete', 'move')),
    options(400),
  );
  const [base, head]: Record<string, string>[] = [{}, {}];
  for (const [at, [path, [before, after], fate]] of cases.entries()) {
    if (fate !== 'add') base[`${at}${path}`] = before;
    if (fate !== 'delete')
      head[`${fate === 'move' ? 'to ' : ''}${at}${path}`] = fate === 'move' && at % 2 ? before : after;
  }
  const repo = new BareRepo();
  const first = repo.commit('main', base);
  const second = repo.commit('main', { ...Object.fromEntries(Object.keys(base).map((path) => [path, null])), ...head });
  for (const quoting of [true, false]) {
    const files = splitDiff(repo.git('-c', `core.quotePath=${quoting}`, 'diff', '-M', first, second));
    const names = repo.git('diff', '-M', '-z', '--name-only', first, second).split('\0').slice(0, -1);
    assert.equal(
      files.map(({ path }: { path: string }) => path),
      names,
    );
    for (const { path, oldPath, status, patch } of files) {
      assert.equal([status === 'added', status === 'removed'], [!(oldPath in base), !(path in head)]);
      assertExplains(rowsOf(patch), base[oldPath] ?? '', head[path] ?? '');
    }
  }
});

test('two versions compare to true rows, and every change reaches a piece under its own number', () => {
  const property = fc.property(versions, fc.nat(5), ([before, after], around) => {
    const rows: Row[] = compare(before, after);
    assertExplains(rows, before, after);
    const pieces: string[] = piecesOf({ path: 'a', oldPath: 'a' }, widened(rows, linesOf(after), around), 200);
    assert.ok(pieces.every(({ length }) => length < 200));
    const shown = pieces.flatMap((piece) => [...piece.matchAll(/(?<=\n) *(\d+) ([ +]) ([^\n]*)/g)]);
    for (const [, line, , text] of shown) assert.is(text, linesOf(after)[Number(line) - 1]);
    assert.equal(
      shown.filter(([, , sign]) => sign === '+').map(([, line]) => Number(line)),
      rows.filter(({ sign }) => sign === '+').map(({ line }) => line),
    );
  });
  fc.assert(property, options(1000));
});

test('a broken diff gives rows or none, and never throws', () => {
  const parts = [
    '\ndiff --git ',
    '\n@@ -1 +1 @@',
    '\n@@ -0,0 +9,99999999999 @@',
    '\n+',
    '\n-',
    '\n\\',
    '"',
    '\\7',
    '\nrename to ',
    'a/x',
    ' ',
  ];
  const property = fc.property(madeOf(parts, 20), (diff) => {
    for (const { patch = '' } of splitDiff(diff)) assert.ok(rowsOf(patch).length <= linesOf(patch).length);
  });
  fc.assert(property, options(2000));
});

test.run();
