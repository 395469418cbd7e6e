import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { localServer } from '../support/http.ts';
import { scratch, workflow } from '../support/project.ts';
import { git, remoteWithCheckout, stepsOf } from './repos.ts';

function script(text: string): string {
  const file = join(scratch(), 'script');
  writeFileSync(file, `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  return file;
}

const cloning = (repo: string, env: Record<string, string>) =>
  workflow(stepsOf({ id: 'c', 'git.clone': { repo } }), {}, env).run('w');
/** git gives it the host and then the command to run there. */
const ssh = (text: string) => ({ GIT_SSH: script(text), GIT_SSH_VARIANT: 'simple' });

test('a short host name, as from ~/.ssh/config, is a remote only where the workflow writes it', async () => {
  const { remote } = remoteWithCheckout();
  const env = ssh('exec sh -c "$2"');
  assert.is((await cloning(`work:${remote}`, env)).outputs.c.commit, git(remote, 'rev-parse', 'HEAD'));
  const given = workflow(
    'inputs: { repo: { type: string } }\nsteps: [git.clone: { repo: "${{ inputs.repo }}" }]',
    {},
    env,
  );
  assert.is((await given.run('w', `repo=work:${remote}`)).error.code, 'blocked_host');
});

test("the desktop's program for questions is not started, and the error says what to set up", async () => {
  const asked = join(scratch(), 'asked');
  const askpass = script(`touch '${asked}'`);
  const env = { GIT_ASKPASS: askpass, SSH_ASKPASS: askpass };
  const { url } = await localServer((_, response) => response.writeHead(401, { 'www-authenticate': 'Basic' }).end());
  assert.match((await cloning(`${url}/a/b.git`, env)).error.message, 'set a global credential helper');
  const stranger = ssh('[ "$SSH_ASKPASS_REQUIRE" = never ] || "$SSH_ASKPASS"; echo Host key verification failed. >&2');
  assert.match((await cloning('work:b.git', { ...env, ...stranger })).error.message, '~/.ssh/known_hosts');
  assert.not.ok(existsSync(asked));
});

test.run();
