import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { workflow } from '../support/project.ts';
import { commit, git, remoteWithCheckout, stepsOf } from './repos.ts';

const KEY = `ghp_${'aB3dE6gH9jK2'.repeat(3)}`;

test('a push stops at a credential in any new commit, and not at one that the remote has', async () => {
  const { remote, checkout } = remoteWithCheckout();
  const push = (more = {}) => workflow(stepsOf({ 'git.push': { dir: checkout, ...more } })).run('w');
  const before = git(remote, 'rev-parse', 'trunk');
  commit(checkout, { 'my keys/a.txt': `first\n${KEY}\n` });
  commit(checkout, { 'my keys/a.txt': null, 'c.txt': 'three\n' });
  const { error } = await push();
  assert.equal([error?.code, git(remote, 'rev-parse', 'trunk')], ['credential', before]);
  assert.match(error.message, 'my keys/a.txt:2');
  assert.not.match(error.message, KEY);
  assert.is((await push({ scan: false })).status, 'succeeded');
  const last = commit(checkout, { 'c.txt': 'four\n' });
  assert.equal([(await push()).status, git(remote, 'rev-parse', 'trunk')], ['succeeded', last]);
});

test('a merge is scanned for what it adds itself, and not for what it takes from the remote', async () => {
  const { remote, checkout } = remoteWithCheckout();
  const push = () => workflow(stepsOf({ 'git.push': { dir: checkout } })).run('w');
  git(checkout, 'checkout', '-b', 'other');
  commit(checkout, { 'sample.txt': `${KEY}\n` });
  git(checkout, 'push', 'origin', 'other');
  git(checkout, 'checkout', 'trunk');
  commit(checkout, { 'c.txt': 'three\n' });
  const merge = (files: Record<string, string>) => {
    git(checkout, 'merge', '--no-commit', 'other');
    return commit(checkout, files);
  };
  merge({ 'c.txt': `three\nfour\n${KEY}\n` });
  assert.match((await push()).error?.message, 'c.txt:3');
  git(checkout, 'reset', '--hard', 'HEAD~');
  const clean = merge({ 'c.txt': 'three\nfour\n' });
  assert.equal([(await push()).status, git(remote, 'rev-parse', 'trunk')], ['succeeded', clean]);
});

test('a push of over 16 MB is scanned to its end, and each hit is named with its commit', async () => {
  const { checkout } = remoteWithCheckout();
  const push = () => workflow(stepsOf({ 'git.push': { dir: checkout } })).run('w');
  const filler = 'commit and diff --git are only words here\n'.repeat(1000);
  const files = Object.fromEntries(Array.from({ length: 450 }, (_, at) => [`many/${at}.txt`, filler]));
  const clean = commit(checkout, files);
  const first = commit(checkout, { 'z.txt': `${filler.repeat(5)}${KEY}\n` });
  const second = commit(checkout, { 'y.txt': KEY });
  const [later, earlier] = [second, first].map((one) => git(checkout, 'rev-parse', '--short', one));
  assert.match((await push()).error?.message, `at ${later}:y.txt:1, GitHub token at ${earlier}:z.txt:5001.`);
  git(checkout, 'reset', '--hard', clean);
  assert.is((await push()).status, 'succeeded');
});

test('what the remote holds is not scanned again, though no tracking branch says so', async () => {
  const { remote, checkout } = remoteWithCheckout();
  const push = (branch: string) => workflow(stepsOf({ 'git.push': { dir: checkout, remote, branch } })).run('w');
  commit(checkout, { 'sample.txt': `${KEY}\n` });
  git(checkout, 'push', remote, 'trunk');
  commit(checkout, { 'c.txt': 'three\n' });
  assert.equal([(await push('new')).status, (await push('trunk')).status], ['succeeded', 'succeeded']);
  git(remote, 'update-ref', 'refs/heads/new', git(remote, 'commit-tree', '-m', 'Unknown here', 'trunk^{tree}'));
  commit(checkout, { 'c.txt': KEY });
  assert.is((await push('new')).error?.code, 'credential');
});

test.run();
