import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { scratch } from '../support/project.ts';

const env = { PATH: process.env.PATH, HOME: scratch(), GIT_TERMINAL_PROMPT: '0' };

export const git = (cwd: string, ...args: string[]) =>
  execFileSync('git', ['-c', 'user.name=Person', '-c', 'user.email=person@example.com', ...args], {
    cwd,
    env,
    encoding: 'utf8',
    stdio: 'pipe',
  }).trim();

/** Commits files, where null deletes one, and gives the commit. */
export function commit(dir: string, files: Record<string, string | Uint8Array | null>, message = 'A change') {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    if (content === null) rmSync(join(dir, name));
    else writeFileSync(join(dir, name), content);
  }
  git(dir, 'add', '--all');
  git(dir, 'commit', '--message', message);
  return git(dir, 'rev-parse', 'HEAD');
}

/** A bare remote with two commits on `trunk`, and someone's checkout of it. */
export function remoteWithCheckout() {
  const [remote, checkout] = [scratch(), scratch()];
  git(remote, 'init', '--bare', '--initial-branch=trunk');
  git(checkout, 'init', '--initial-branch=trunk');
  git(checkout, 'remote', 'add', 'origin', remote);
  commit(checkout, { 'a.txt': 'one\n' }, 'First');
  commit(checkout, { 'b.txt': 'two\n' }, 'Second\n\nWith a body.');
  git(checkout, 'push', 'origin', 'trunk');
  return { remote, checkout };
}

/** Steps as a workflow whose outputs are those of every step with an id. */
export const stepsOf = (...steps: Record<string, unknown>[]) =>
  JSON.stringify({
    steps,
    outputs: Object.fromEntries(steps.flatMap(({ id }) => (id ? [[id, `\${{ steps.${id} }}`]] : []))),
  });
