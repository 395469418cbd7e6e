// What the steps must do alike on every forge.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { type AnyForge, anchors, finding, numbered, POSTING, setUp, summaries } from './forges.ts';

function reading(forge: AnyForge) {
  test('reads a repository, its README, files and tree, all pinned to a commit', async () => {
    const odd = 'docs/a b#é+%.txt';
    const files = {
      'README.md': '# Shop\n',
      [odd]: 'héllo',
      'logo.bin': Buffer.from([1, 0, 2]),
      'big.txt': 'x'.repeat(1_200_000),
    };
    const { name, repo, steps } = await setUp(forge, files);
    const other = await forge.commit(name, 'next/one', { 'README.md': Buffer.from('\ufeffNext', 'utf16le') });
    const file = (path: string, more = {}) => ({ 'forge.file': { repo: name, path, ...more } });
    const [about, readme, next, cut, binary, big, missing, folder, tree, docs, found] = await steps(
      { 'forge.repo': `${repo.url}.git` },
      { 'forge.readme': name },
      { 'forge.readme': { repo: name, ref: 'next/one' } },
      ...[file(`./${odd}`, { max_bytes: 2 }), file('logo.bin'), file('big.txt'), file('nope'), file('docs')],
      { 'forge.tree': { repo: name, limit: 3 } },
      { 'forge.tree': { repo: name, path: 'docs/' } },
      { 'forge.search': { query: name.split('/').at(-1), forge: forge.url } },
    );
    assert.equal([about.name, about.default_branch, about.forge, about.url], [name, 'main', forge.type, repo.url]);
    assert.equal([readme.text, readme.commit, next.text, next.commit], ['# Shop\n', about.commit, 'Next', other]);
    assert.ok(cut.url.endsWith(`/${about.commit}/docs/a%20b%23%C3%A9%2B%25.txt`), cut.url);
    assert.equal(
      [cut.text, cut.truncated, binary.binary, big.text.length, big.truncated],
      ['h', true, true, 100_000, true],
    );
    assert.equal([missing.found, folder.found], [false, false]);
    const paths = ({ files }: { files: { path: string }[] }) => files.map(({ path }) => path).sort();
    assert.equal([paths(tree), tree.truncated, paths(docs)], [['README.md', 'big.txt', 'logo.bin'], true, [odd]]);
    assert.is(found.repos[0].url, repo.url);
  });

  test('an empty repository reads as empty, and a missing one or a missing ref is named', async () => {
    const { name, steps, attempt } = await setUp(forge, {});
    const [about, readme, tree] = await steps({ 'forge.repo': name }, { 'forge.readme': name }, { 'forge.tree': name });
    assert.equal([about.commit, readme.found, tree.files], ['', false, []]);
    assert.is((await attempt({ 'forge.readme': 'acme/gone' })).error.code, 'not_found');
    assert.match(
      (await attempt({ 'forge.tree': { repo: name, ref: 'v9' } })).error.message,
      'no branch, tag or commit "v9"',
    );
  });

  test('a missing commit is not taken for a missing file', async () => {
    const { name, steps, attempt } = await setUp(forge);
    const [{ commit }] = await steps({ 'forge.repo': name });
    const file = (repo: string, ref: string) => ({ 'forge.file': { repo, ref, path: 'nope' } });
    assert.is((await steps(file(name, commit)))[0].found, false);
    const ref = 'f'.repeat(40);
    for (const step of [file(name, ref), file('acme/gone', commit), { 'forge.tree': { repo: name, ref, path: 'a' } }])
      assert.is((await attempt(step)).error?.code, 'not_found', JSON.stringify(step));
  });

  test('reads every page of issues and comments, pull requests apart, and permissions', async () => {
    const { name, steps, propose } = await setUp(forge);
    const issue = await forge.issue(name, { labels: ['bug'], body: 'It breaks.' }, 'dev');
    const count = forge.type === 'gitea' ? 51 : 101;
    for (let at = 1; at <= count; at++) {
      await forge.issue(name);
      await forge.say(name, issue.number, 'issue', `No. ${at}`, 'guest');
    }
    const pr = await propose({ a: 'a\n' }, { title: 'WIP: more' });
    const [issues, bugs, one, prs, read, ...roles] = await steps(
      { 'forge.issues': name },
      { 'forge.issues': { repo: name, labels: ['bug'] } },
      { 'forge.issue': `${name}#${issue.number}` },
      { 'forge.prs': { repo: name, head: 'change' } },
      { 'forge.pr': `${pr.url}/files?w=1#top` },
      ...['dev', 'guest', 'nobody'].map((user) => ({ 'forge.permission': { repo: name, user } })),
    );
    assert.equal([issues.issues.length, bugs.issues.length, prs.prs.length], [count + 1, 1, 1]);
    assert.equal([one.url, one.body, one.author, one.labels], [issue.url, 'It breaks.', 'dev', ['bug']]);
    assert.equal([one.comments.length, one.comments.at(-1).body], [count, `No. ${count}`]);
    assert.equal(
      [read.url, read.head, read.head_branch, read.base_branch, read.draft, read.fork],
      [pr.url, pr.head, 'change', 'main', true, false],
    );
    assert.equal(
      roles.map(({ can_write }: { can_write: boolean }) => can_write),
      [true, false, false],
    );
  });

  if (forge.type !== 'gitea')
    test('a comment that starts a new page is read, though the page before it has not changed', async () => {
      const { name, steps } = await setUp(forge);
      const issue = await forge.issue(name);
      const say = (body: string) => forge.say(name, issue.number, 'issue', body, 'guest');
      const last = async () => (await steps({ 'forge.issue': issue.url }))[0].comments.at(-1).body;
      // GitLab's list starts with a note of its own.
      for (let at = forge.type === 'gitlab' ? 2 : 1; at <= 100; at++) await say(`No. ${at}`);
      assert.is(await last(), 'No. 100');
      await say('No. 101');
      assert.is(await last(), 'No. 101');
    });

  test('a diff has line numbers and surroundings, and names what it leaves out', async () => {
    const base = {
      'a.js': numbered(100),
      'é "x".sql': '-- c\nkeep',
      one: 'a\n',
      gone: 'gone\n',
      '.gitattributes': 'api/** linguist-generated\n',
    };
    const { steps, propose } = await setUp(forge, base);
    const pr = await propose({
      'a.js': numbered(100, { 50: 'diff --git a/x b/x' }),
      'é "x".sql': '++ d\nkeep\nmore',
      one: 'b\n',
      gone: null,
      'web/yarn.lock': 'x\n',
      'api/types.ts': 'x\n',
      'gen.go': '// Code generated by x. DO NOT EDIT.\n',
      blob: Buffer.from([0, 1]),
      'docs/x.md': 'x\n',
    });
    const [diff] = await steps({ 'forge.diff': { pr: pr.url, exclude: ['docs/'], context: 10 } });
    assert.equal(
      [diff.head, diff.chunks.length, diff.chunks[0].paths.sort()],
      [pr.head, 1, ['a.js', 'one', 'é "x".sql']],
    );
    const { text } = diff.chunks[0];
    assert.match(text, '(changed)\n   40   line 40\n');
    assert.match(text, '      - line 50\n   50 + diff --git a/x b/x\n   51   line 51\n');
    assert.match(text, '      - a\n    1 + b\n');
    for (const row of ['      - -- c\n', '    1 + ++ d\n', '    3 + more\n']) assert.match(text, row);
    assert.not.match(text, 'line 61');
    assert.equal(Object.fromEntries(diff.skipped.map(({ path, reason }: Record<string, string>) => [path, reason])), {
      'web/yarn.lock': 'lock file',
      'api/types.ts': 'generated',
      'gen.go': 'generated',
      blob: 'binary',
      'docs/x.md': 'excluded',
      gone: 'deleted',
    });
  });

  if (forge.type !== 'gitlab')
    test('files are read many at a time, with the same result as on a server that cannot do that', async () => {
      const version = (word: string) => ({
        ...Object.fromEntries(['a', 'b', 'é "c" & +'].map((path) => [path, numbered(60, { 1: path, 30: word })])),
        blob: Buffer.from(`\0${word}`),
        latin: Buffer.from(numbered(60, { 20: 'café', 30: word }), 'latin1'),
        long: numbered(60_000, { 59990: word }),
      });
      const { steps, propose } = await setUp(forge, version('old'));
      const pr = await propose(version('new'));
      const singles = () => forge.count(/^GET .*\/contents\/[ab]\?/);
      const before = singles();
      const [together] = await steps({ 'forge.diff': pr.url });
      assert.equal([singles() - before, together.chunks[0].paths.length], [0, 5]);
      forge.faults.refuse(/graphql|file-contents/, 404);
      assert.equal([await steps({ 'forge.diff': pr.url }), singles() - before], [[together], 2]);
    });

  test('with since, a diff holds only what is new, and all of it if that commit is gone', async () => {
    const { name, steps, propose } = await setUp(forge, { 'a.js': numbered(100) });
    const pr = await propose({ 'a.js': numbered(100, { 10: 'first' }), 'new.js': numbered(80), 'same.js': 'same\n' });
    await forge.commit(name, 'change', {
      'a.js': numbered(100, { 10: 'first', 90: 'second' }),
      'new.js': numbered(80, { 40: 'third' }),
    });
    const [later, lost] = await steps(
      ...[pr.head, 'f'.repeat(40)].map((since) => ({ 'forge.diff': { pr: pr.url, since } })),
    );
    assert.equal(later.chunks[0].text.match(/^ +\d+ \+ .*/gm), ['   90 + second', '   40 + third']);
    assert.equal(lost.chunks[0].paths, ['a.js', 'new.js', 'same.js']);
  });

  test('with since, a push to one file of many costs few requests, and counts alone against max_files', async () => {
    const { name, steps, propose } = await setUp(forge);
    const pr = await propose(Object.fromEntries(Array.from({ length: 25 }, (_, at) => [`f${10 + at}`, 'one\n'])));
    await forge.commit(name, 'change', { f34: 'two\n' });
    const reads = () => forge.count(/^GET .*(contents|files)\/f\d/);
    const before = reads();
    const [later] = await steps({ 'forge.diff': { pr: pr.url, since: pr.head, max_files: 5 } });
    assert.equal([later.chunks[0]?.paths, later.skipped, reads() - before], [['f34'], [], 2]);
    const [lost] = await steps({ 'forge.diff': { pr: pr.url, since: 'f'.repeat(40), max_files: 5 } });
    assert.is(lost.skipped.length, 20);
  });
}

function reviewing(forge: AnyForge) {
  test('a review is inline where the line is in the diff, once per commit, and repeats no finding', async () => {
    const { name, steps, propose } = await setUp(forge, {
      'a.js': numbered(120),
      'old&.js': numbered(30, { 1: 'other' }),
      one: 'a\n',
    });
    const moved = numbered(30, { 1: 'other', 8: 'line 8\nnew\nnewer' });
    const pr = await propose({
      'a.js': numbered(120, { 10: 'x', 40: 'y' }),
      'old&.js': null,
      'new&.js': moved,
      one: 'b\n',
    });
    const findings = [
      finding('./a.js', 10),
      finding('a.js', 108),
      finding('new&.js', 9),
      finding('new&.js', 12),
      finding('one', 1),
      finding('nowhere', 1),
    ];
    const review = { 'forge.review': { pr: pr.url, key: 'k', findings } };
    const [first, again] = await steps(review, review);
    assert.equal([first.findings, first.inline, again.findings, again.inline], [6, 4, 6, 4]);
    assert.equal(anchors(await pr.written()), ['a.js:10', 'new&.js:12', 'new&.js:9', 'one:1']);
    const [summary, ...others] = summaries(await pr.written());
    assert.equal([others, summary.commit ?? pr.head], [[], pr.head]);
    assert.match(summary.body, `/${pr.head}/a.js#L108`);

    await forge.commit(name, 'change', { 'a.js': `top\n${numbered(120, { 10: 'x', 40: 'y' })}` });
    const shifted = [finding('a.js', 11, 'In other words'), finding('a.js', 109, 'Again')];
    const [quiet, second, history] = await steps(
      { 'forge.review': { pr: pr.url, key: 'k', findings: shifted, footer: 'More.' } },
      {
        'forge.review': {
          pr: pr.url,
          key: 'k',
          limit: 1,
          findings: [...shifted, finding('a.js', 41), finding('a.js', 1)],
        },
      },
      { 'forge.reviews': { pr: pr.url, key: 'k' } },
    );
    assert.equal([quiet.posted, second.findings, second.inline, history.commits.length], [false, 1, 1, 2]);
    assert.match(history.findings.join(), 'a.js: **At 41**');
  });

  test('a review of an older commit is inline only in files that have not changed since', async () => {
    const { name, steps, propose } = await setUp(forge);
    const pr = await propose({ a: numbered(5), b: numbered(5) });
    await forge.commit(name, 'change', { a: `top\n${numbered(5)}` });
    await steps({ 'forge.review': { pr: pr.url, commit: pr.head, findings: [finding('a', 2), finding('b', 2)] } });
    assert.equal(anchors(await pr.written()), ['b:2']);
    assert.match(summaries(await pr.written())[0].body, `${pr.head}/a#L2`);
  });

  test('a review is posted once through a 429, a 502 after writing and a 502 before', async () => {
    const { steps, propose } = await setUp(forge);
    const pr = await propose({ a: numbered(40) });
    const findings = Array.from({ length: 30 }, (_, at) => finding('a', at + 1));
    forge.faults.limit(/^POST/);
    forge.faults.refuse(/^GET/, 503);
    forge.faults.failAfterWriting(/^POST/);
    const [review] = await steps({ 'forge.review': { pr: pr.url, findings } });
    assert.equal([review.inline, (await pr.written()).length], [30, 31]);
    forge.faults.refuse(POSTING, 502);
    await steps({ 'forge.review': { pr: pr.url, key: 'other', findings: [], summary: 'Fine.' } });
    assert.is(summaries(await pr.written()).length, 2);
  });

  test('a line that the forge refuses moves to the summary, and nothing is doubled', async () => {
    const { steps, propose } = await setUp(forge);
    const pr = await propose({ a: numbered(5) });
    forge.faults.refuse(/^POST/, forge.type === 'gitlab' ? 400 : 422);
    await steps({ 'forge.review': { pr: pr.url, findings: [finding('a', 1), finding('a', 2)] } });
    const written = await pr.written();
    assert.equal(written.flatMap(({ body }) => body.match(/At \d/g) ?? []).sort(), ['At 1', 'At 2']);
    assert.match(summaries(written)[0].body, 'At 1');
    assert.equal(anchors(written), forge.type === 'gitlab' ? ['a:2'] : []);
  });
}

function writing(forge: AnyForge) {
  test("a comment's key edits our own comment, never a copy of its marker", async () => {
    const { name, steps } = await setUp(forge);
    const [source, issue] = [await forge.issue(name), await forge.issue(name)];
    const comment = (target: string, body: string) => ({ 'forge.comment': { target, body, key: 'status' } });
    await steps(comment(source.url, 'Theirs'));
    await forge.say(name, issue.number, 'issue', (await forge.written(name, source.number, 'issue'))[0].body, 'guest');
    forge.faults.failAfterWriting(/^POST/);
    const [first, second, read] = await steps(comment(issue.url, 'One'), comment(issue.url, 'Two'), {
      'forge.issue': issue.url,
    });
    assert.is(first.id, second.id);
    assert.equal(
      read.comments.map(({ body, own }: { body: string; own: boolean }) => [body.split('\n')[0], own]),
      [
        ['Theirs', false],
        ['Two', true],
      ],
    );
  });

  test('labels converge, and one pull request is opened for a branch', async () => {
    const { name, steps } = await setUp(forge);
    const issue = await forge.issue(name, { labels: ['old', 'kept'] });
    await forge.commit(name, 'fix/issue-1', { a: 'a\n' });
    const label = { 'forge.label': { target: issue.url, add: ['needs: work'], remove: ['old', 'absent'] } };
    const open = {
      'forge.open_pr': { repo: name, head: 'fix/issue-1', title: 'Fix "it"\n$(now)', body: 'Closes #1', draft: true },
    };
    forge.faults.failAfterWriting(/^POST .*(pulls|merge_requests)$/);
    const [once, twice, first, second, { prs }] = await steps(label, label, open, open, { 'forge.prs': name });
    assert.equal(
      [once.labels.sort(), twice.labels.sort()],
      [
        ['kept', 'needs: work'],
        ['kept', 'needs: work'],
      ],
    );
    assert.equal(
      [first.created, second.created, second.url, prs.length, prs[0].draft],
      [true, false, first.url, 1, true],
    );
    assert.match(prs[0].title, 'Fix "it" $(now)');
  });

  test('a label that looks like a mention or a command keeps its name', async () => {
    const { name, steps } = await setUp(forge);
    const issue = await forge.issue(name, { labels: ['@acme/web'] });
    const add = ['/docs', '@acme/web', 'pkg: @acme/core'];
    assert.equal((await steps({ 'forge.label': { target: issue.url, add } }))[0].labels.sort(), add);
  });

  test('without a login it reads what is public, and a write says how to log in', async () => {
    const { name, configure, steps, attempt, project } = await setUp(forge);
    const issue = await forge.issue(name);
    project.env.FORGE_TOKEN = 'not-a-valid-token';
    assert.match((await attempt({ 'forge.repo': name })).error.message, 'wrong or has expired');
    configure({ token: undefined });
    assert.is((await steps({ 'forge.readme': name }))[0].text, '# Shop\n');
    const { error } = await attempt({ 'forge.comment': { target: issue.url, body: 'Hi' } });
    assert.equal([error.code, /needs a login.*token/.test(error.message)], ['unauthorized', true]);
  });
}

export function contract(forge: AnyForge) {
  test.after.each(() => forge.faults.clear());
  test.after(async () => void (await forge.stop()));
  for (const suite of [reading, reviewing, writing]) suite(forge);
}
