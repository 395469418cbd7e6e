import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { localServer } from '../support/http.ts';
import { scratch, workflow } from '../support/project.ts';
import { commit, git, remoteWithCheckout, stepsOf } from './repos.ts';

const run = (...steps: Record<string, unknown>[]) => workflow(stepsOf(...steps)).run('w');
const TREE = '${{ steps.tree.dir }}';

test('a clone is shallow, a repeat updates it, and neither an edit nor a commit is lost', async () => {
  const { remote, checkout } = remoteWithCheckout();
  const project = workflow(stepsOf({ id: 'c', 'git.clone': { repo: remote, dir: 'copy' } }));
  const copy = project.path('copy');
  const publish = (files: Record<string, string>) =>
    [commit(checkout, files), git(checkout, 'push', 'origin', 'trunk')][0];
  assert.is((await project.run('w')).outputs.c.branch, 'trunk');
  assert.is(git(copy, 'rev-list', '--count', 'HEAD'), '1');

  project.write({ 'copy/a.txt': 'my edit\n' });
  const newer = publish({ 'c.txt': 'three\n' });
  assert.is((await project.run('w')).outputs.c.commit, newer);
  assert.equal([project.read('copy/a.txt'), project.read('copy/c.txt')], ['my edit\n', 'three\n']);
  git(copy, 'fsck');

  publish({ 'a.txt': 'their edit\n' });
  assert.match((await project.run('w')).error.message, 'would be overwritten');
  const mine = commit(copy, {});
  assert.is((await project.run('w')).error.code, 'diverged');
  assert.is(git(copy, 'rev-parse', 'HEAD'), mine);
});

test('a clone takes a tag or a commit, and a whole history', async () => {
  const { remote, checkout } = remoteWithCheckout();
  const [second, first] = git(checkout, 'rev-list', 'HEAD').split('\n');
  git(checkout, 'tag', '-am', 'One', 'v1', first);
  git(checkout, 'push', 'origin', 'v1');
  const { outputs } = await run(
    { id: 'tag', 'git.clone': { repo: remote, ref: 'v1', dir: 'copy' } },
    { id: 'hash', 'git.clone': { repo: remote, ref: second, dir: 'copy' } },
    { id: 'all', 'git.clone': { repo: remote, depth: 0 } },
    { id: 'log', 'git.log': '${{ steps.all.dir }}' },
  );
  assert.equal([outputs.tag.commit, outputs.tag.branch, outputs.hash.commit], [first, '', second]);
  const said = outputs.log.commits.map(({ subject, body, author }) => [subject, body, author]);
  assert.equal(said, [
    ['Second', 'With a body.', 'Person'],
    ['First', '', 'Person'],
  ]);
});

test('a clone refuses a folder with other things in it, and names an empty remote', async () => {
  const { remote } = remoteWithCheckout();
  const empty = scratch();
  git(empty, 'init', '--bare');
  assert.is((await run({ 'git.clone': { repo: remote, dir: 'workflows' } })).error.code, 'not_empty');
  assert.is((await run({ 'git.clone': { repo: remote, dir: remoteWithCheckout().checkout } })).error.code, 'not_empty');
  assert.is((await run({ 'git.clone': empty })).error.code, 'empty_repository');
});

test('outside text is no option, no local path and no private address', async () => {
  const { remote, checkout } = remoteWithCheckout();
  const server = await localServer((_, response) => response.writeHead(404).end(), '127.0.0.2');
  const outside = async (step: Record<string, unknown>, value: string) =>
    (await run({ id: 'given', set: { value } }, step)).error?.code;
  const value = '${{ steps.given.value }}';
  for (const repo of [remote, `file://${remote}`, `${server.url}/a/b.git`])
    assert.is(await outside({ 'git.clone': value }, repo), 'blocked_host');
  assert.is(server.requests.length, 0);
  assert.is(await outside({ 'git.clone': { repo: remote, ref: value } }, '--depth=1'), 'invalid_arguments');
  assert.is(await outside({ 'git.diff': { dir: checkout, from: value } }, '--output=x'), 'not_found');
  assert.is(await outside({ 'git.push': { dir: checkout, branch: value } }, 'a:b'), 'invalid_arguments');
});

test('status and diff see new, odd and binary files, and only added credentials, and leave the index alone', async () => {
  const { checkout } = remoteWithCheckout();
  const token = `ghp_${'a1B2'.repeat(9)}`;
  commit(checkout, { 'old.env': `${token}\n`, '.gitattributes': '*.env -diff\n' });
  writeFileSync(join(checkout, 'old.env'), `${token}\nfine\nopen sesame\n`);
  writeFileSync(join(checkout, 'né "w"\t.txt'), Buffer.from(`\ufeffa\n${token}\n`, 'utf16le'));
  git(checkout, 'mv', 'a.txt', 'moved.txt');
  const before = git(checkout, 'status', '--porcelain');
  const steps = stepsOf({ id: 's', 'git.status': checkout }, { id: 'd', 'git.diff': checkout });
  const { s, d } = (await workflow(steps, { '.env': 'DOOR_PASSWORD="open sesame"' }).run('w')).outputs;
  const listed = (files) => files.map(({ path, status }) => `${status} ${path}`);
  assert.equal(listed(s.files), ['deleted a.txt', 'added moved.txt', 'modified old.env', 'untracked né "w"\t.txt']);
  assert.equal(listed(d.files), ['deleted a.txt', 'added moved.txt', 'added né "w"\t.txt', 'modified old.env']);
  assert.equal(d.credentials, [
    { kind: 'GitHub token', line: 2, path: 'né "w"\t.txt' },
    { kind: 'secret DOOR_PASSWORD', line: 3, path: 'old.env' },
  ]);
  assert.match(d.patch, '+++ b/moved.txt');
  assert.equal([s.branch, s.clean, git(checkout, 'status', '--porcelain')], ['trunk', false, before]);
});

test('a repository with no commit can be read and committed to, and a repeat commits nothing', async () => {
  const dir = scratch();
  git(dir, 'init');
  writeFileSync(join(dir, 'a.txt'), 'one\n');
  const message = `# It's "odd" $(touch x)`;
  const { outputs } = await run(
    { id: 'log', 'git.log': dir },
    { id: 'diff', 'git.diff': dir },
    { id: 'one', 'git.commit': { dir, message } },
    { id: 'two', 'git.commit': { dir, message } },
  );
  assert.equal([outputs.log.commits, outputs.diff.files[0].additions], [[], 1]);
  assert.equal([outputs.one.changed, outputs.two.changed], [true, false]);
  assert.is(git(dir, 'log', '--format=%an %B'), `Tidegate ${message}`);
});

test('a worktree starts from the fresh default branch, and the checkout stays as it was', async () => {
  const { remote, checkout } = remoteWithCheckout();
  const other = scratch();
  git(other, 'clone', remote, '.');
  const fresh = commit(other, { 'c.txt': 'three\n' });
  git(other, 'push');
  git(checkout, 'checkout', '-b', 'mine');
  writeFileSync(join(checkout, 'a.txt'), 'unsaved\n');
  const state = () => [
    git(checkout, 'for-each-ref'),
    git(checkout, 'status', '-sb'),
    git(checkout, 'worktree', 'list'),
  ];
  const before = state();
  const { outputs } = await run(
    { id: 'tree', 'git.worktree': { checkout, branch: 'fix/x' } },
    { shell: { cwd: TREE, script: 'echo new > new.txt' } },
    { 'git.commit': { dir: TREE, message: 'Add' } },
    { id: 'push', 'git.push': { dir: TREE } },
    { 'git.push': { dir: TREE } },
    { 'git.remove': TREE },
  );
  assert.equal([outputs.tree.start, outputs.tree.base, outputs.tree.existed], [fresh, 'trunk', false]);
  assert.equal([git(remote, 'rev-parse', 'fix/x'), git(remote, 'rev-parse', 'fix/x^')], [outputs.push.commit, fresh]);
  assert.equal([state(), existsSync(outputs.tree.dir)], [before, false]);
});

test('a branch that exists is built on, with its base merged in unless they conflict', async () => {
  for (const [file, merged] of [
    ['c.txt', true],
    ['a.txt', false],
  ] as const) {
    const { checkout } = remoteWithCheckout();
    git(checkout, 'checkout', '-b', 'fix/x');
    const theirs = commit(checkout, { 'a.txt': 'theirs\n' });
    git(checkout, 'checkout', 'trunk');
    commit(checkout, { [file]: 'newer\n' });
    git(checkout, 'push', 'origin', 'trunk', 'fix/x');
    const { tree } = (await run({ id: 'tree', 'git.worktree': { checkout, branch: 'fix/x' } })).outputs;
    assert.equal([tree.existed, tree.start !== theirs, git(tree.dir, 'status', '-s')], [true, merged, '']);
    assert.is(readFileSync(join(tree.dir, 'a.txt'), 'utf8'), 'theirs\n');
  }
});

test('a push never forces, and succeeds if others have built on its commit', async () => {
  const { remote, checkout } = remoteWithCheckout();
  const tip = git(remote, 'rev-parse', 'trunk');
  git(checkout, 'reset', '--hard', 'HEAD^');
  assert.is((await run({ 'git.push': { dir: checkout } })).status, 'succeeded');
  commit(checkout, { 'c.txt': 'other\n' });
  git(checkout, 'config', 'remote.origin.mirror', 'true');
  assert.is((await run({ 'git.push': { dir: checkout } })).error.code, 'diverged');
  assert.is(git(remote, 'rev-parse', 'trunk'), tip);
});

test('steps that throw work away refuse any folder but a worktree of this run', async () => {
  const { checkout: dir } = remoteWithCheckout();
  for (const step of [
    { 'git.remove': dir },
    { 'git.restore': dir },
    { 'git.commit': { dir, message: 'x', parent: 'HEAD^' } },
  ])
    assert.is((await run(step)).error.code, 'not_a_worktree');
  assert.is(git(dir, 'rev-list', '--count', 'HEAD'), '2');
});

test('a push refuses a Git LFS pointer whose content only this machine has', async () => {
  const { remote, checkout } = remoteWithCheckout();
  const pointer = (oid: string) => `version https://git-lfs.github.com/spec/v1\noid sha256:${oid}\nsize 3\n`;
  const [theirs, ours] = ['ab', 'cd'].map((pair) => pair.repeat(32));
  mkdirSync(join(checkout, '.git/lfs/objects/cd/cd'), { recursive: true });
  writeFileSync(join(checkout, '.git/lfs/objects/cd/cd', ours), 'new');
  const copied = commit(checkout, { 'copy.png': pointer(theirs) });
  assert.is((await run({ 'git.push': { dir: checkout } })).status, 'succeeded');
  commit(checkout, { '.gitattributes': '*.png -diff\n', 'new.png': pointer(ours) });
  commit(checkout, { 'c.txt': 'later\n' });
  const { error } = await run({ 'git.push': { dir: checkout } });
  assert.equal([error?.code, git(remote, 'rev-parse', 'trunk')], ['lfs_content', copied]);
  assert.match(error.message, 'new.png');
  git(checkout, 'push', 'origin', 'trunk');
  commit(checkout, { 'c.txt': 'last\n' });
  assert.is((await run({ 'git.push': { dir: checkout } })).status, 'succeeded');
});

test.run();
