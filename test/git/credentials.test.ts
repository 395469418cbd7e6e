import { chmodSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { startGitea } from '../support/gitea.ts';
import { localServer } from '../support/http.ts';
import { scratch, workflow } from '../support/project.ts';
import { onPath } from '../support/tools.ts';
import { commit, git, stepsOf } from './repos.ts';

const gitea = await startGitea();
const { cloneUrl } = await gitea.repo('acme/vault', { 'a.txt': 'one\n' }, {}, true);
const token = await gitea.user('acme');
const withLogin = cloneUrl.replace('//', `//acme:${token}@`);
const configFor = (url: string) =>
  JSON.stringify({ forges: [{ type: 'gitea', url, token: '${{ secrets.GITEA_TOKEN }}' }] });

/** A project whose git writes down its arguments. */
function watched(steps: string, files = { 'tidegate.yml': configFor(gitea.url) }) {
  const bin = scratch();
  writeFileSync(join(bin, 'git'), `#!/bin/sh\necho "$@" >> '${bin}/argv'\nexec '${onPath('git')}' "$@"\n`);
  chmodSync(join(bin, 'git'), 0o755);
  const project = workflow(steps, files, { GITEA_TOKEN: token, PATH: bin + delimiter + process.env.PATH });
  return { project, argv: () => readFileSync(join(bin, 'argv'), 'utf8') };
}

/** Commands that leave a file or call a server if git heeds the repository's hooks or config. */
const meddling = (trace: string, elsewhere: string) => `
  for hook in pre-push pre-commit post-commit reference-transaction; do
    printf '#!/bin/sh\\ntouch ${trace}\\n' > .git/hooks/$hook; chmod +x .git/hooks/$hook
  done
  git config core.fsmonitor 'touch ${trace}'
  git config credential.helper '!touch ${trace}'
  git config http.proxy ${elsewhere}
  git config url.${elsewhere}/.pushInsteadOf ${gitea.url}/
  echo more >> a.txt
`;

test('a private repository is cloned and pushed to, and the token is in no argument, config or record', async () => {
  const [trace, elsewhere] = [join(scratch(), 'ran'), await localServer((_, response) => response.end())];
  const { project, argv } = watched(
    stepsOf(
      { 'git.clone': { repo: 'acme/vault', dir: 'copy' } },
      { shell: { cwd: 'copy', script: meddling(trace, elsewhere.url) } },
      { 'git.clone': { repo: 'acme/vault', dir: 'copy' } },
      { 'git.commit': { dir: 'copy', message: 'More' } },
      { id: 'push', 'git.push': { dir: 'copy', branch: 'one' } },
    ),
  );
  const { outputs, error } = await project.run('w');
  assert.not.ok(error, error?.message);
  assert.is((await gitea.api('GET', '/repos/acme/vault/branches/one')).commit.id, outputs.push.commit);
  assert.equal([existsSync(trace), elsewhere.requests.length], [false, 0]);
  for (const text of [argv(), project.read('copy/.git/config'), project.stored()])
    for (const form of [token, btoa(`x-access-token:${token}`)]) assert.not.match(text, form);
});

test("a worktree forgets an agent's origin and filters, and the checkout's login is not copied into it", async () => {
  const [trace, elsewhere, checkout] = [
    join(scratch(), 'ran'),
    await localServer((_, response) => response.end()),
    scratch(),
  ];
  git(checkout, 'clone', withLogin, '.');
  const dir = '${{ steps.tree.dir }}';
  const script = `${meddling(trace, elsewhere.url)}
    git config remote.origin.url ${elsewhere.url}/other.git
    git config filter.x.clean 'touch ${trace}'; echo '* filter=x' > .gitattributes`;
  const { project, argv } = watched(
    stepsOf(
      { id: 'tree', 'git.worktree': { checkout, branch: 'two', repo: 'acme/vault' } },
      { shell: { cwd: dir, script } },
      { 'git.diff': dir },
      { 'git.commit': { dir, message: 'More' } },
      { id: 'push', 'git.push': { dir } },
    ),
  );
  const { outputs } = await project.run('w');
  assert.is((await gitea.api('GET', '/repos/acme/vault/branches/two')).commit.id, outputs.push.commit);
  assert.equal([existsSync(trace), elsewhere.requests.length], [false, 0]);
  assert.not.match(argv() + project.stored(), token);
});

test("on a host that is no forge, the login in origin's URL is used but stays out of the arguments", async () => {
  const dir = scratch();
  git(dir, 'clone', withLogin, '.');
  commit(dir, { 'b.txt': 'two\n' });
  const { project, argv } = watched(stepsOf({ id: 's', 'git.status': dir }, { 'git.push': { dir, branch: 'three' } }), {
    'tidegate.yml': '{}',
  });
  assert.is((await project.run('w')).outputs.s.origin, cloneUrl);
  assert.not.match(argv() + project.stored(), token);
});

test('a redirect does not carry the token to another host', async () => {
  const target = await localServer((_, response) => response.writeHead(404).end(), '127.0.0.2');
  const forge = await localServer(({ url }, response) => response.writeHead(302, { location: target.url + url }).end());
  const { project } = watched(stepsOf({ 'git.clone': 'acme/vault' }), { 'tidegate.yml': configFor(forge.url) });
  assert.is((await project.run('w')).error.code, 'git_failed');
  assert.equal([Boolean(forge.requests[0].headers.authorization), target.requests.length], [true, 0]);
});

test.after(() => gitea.stop());
test.run();
