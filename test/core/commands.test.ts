import { chmodSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { isAlive } from '../../engine/system/alive.ts';
import { until, workflow } from '../support/project.ts';

test('outside text arrives unchanged through argv, env and stdin', async () => {
  const title = 'it\'s `id` $(touch pwned) "q"\n${{ 1 }} \\ é';
  const project = workflow(`
    inputs: { t: { type: string } }
    steps:
      - { id: a, exec: [printf, "%s", "\${{ inputs.t }}"] }
      - { id: b, shell: { script: 'printf %s "$T"', env: { T: "\${{ inputs.t }}" } } }
      - { id: c, shell: { script: cat, stdin: "\${{ inputs.t }}" } }
    outputs:
      got: \${{ [steps.a.stdout, steps.b.stdout, steps.c.stdout] }}
  `);
  assert.equal(
    [(await project.run('w', `t=${title}`)).outputs.got, project.has('pwned')],
    [[title, title, title], false],
  );
});

test('a script stops at its first failure, and check: false gives the exit code', async () => {
  const project = workflow(
    `
    steps:
      - { id: a, shell: { script: "pwd; printf 'e\\\\n\\\\n' >&2; false; echo after", cwd: sub, check: false } }
      - { id: b, exec: [echo, 1.10, true, 0x10] }
    outputs: { a: "\${{ steps.a }}", b: "\${{ steps.b.stdout }}" }
  `,
    { 'sub/x': '' },
  );
  assert.equal((await project.run('w')).outputs, {
    a: { stdout: project.path('sub'), stderr: 'e\n', exit_code: 1, ok: false },
    b: '1.10 true 0x10',
  });
});

test('what cannot start says why', async () => {
  const project = workflow(`
    steps:
      - { id: big, set: { text: "\${{ range(200000).join() }}", argv: [sh, -c] } }
      - { id: piped, shell: { script: wc -c, stdin: "\${{ steps.big.text }}" } }
      - { id: long, continue_on_error: true, shell: { script: "true", env: { DIFF: "\${{ steps.big.text }}" } } }
      - { id: absent, continue_on_error: true, exec: [no-such-program] }
      - { id: nowhere, continue_on_error: true, shell: { script: ls, cwd: nowhere } }
      - { id: built, continue_on_error: true, exec: "\${{ steps.big.argv + [steps.piped.stdout] }}" }
    outputs: { errors: "\${{ run.errors }}", size: "\${{ int(steps.piped.stdout) }}" }
  `);
  const { errors, size } = (await project.run('w')).outputs;
  assert.is(size, 1088890);
  assert.match(errors.long.message, /env\.DIFF is 1088890 bytes.*stdin/);
  assert.match(errors.absent.message, '"no-such-program" was not found');
  assert.match(errors.nowhere.message, 'nowhere does not exist');
  assert.is(errors.built.code, 'expression_in_source');
});

test('a script that cannot be started is told from one that is missing', async () => {
  const project = workflow(
    `
    steps: [{ id: start, each: [./plain.sh, ./windows.sh], continue_on_error: true, exec: ["\${{ item }}"] }]
    outputs: { messages: "\${{ run.errors.start.map(e, e.message) }}" }
  `,
    { 'plain.sh': '#!/bin/sh\n', 'windows.sh': Buffer.from('#!/bin/sh\r\n') },
  );
  chmodSync(project.path('windows.sh'), 0o755);
  const [plain, windows] = (await project.run('w')).outputs.messages;
  assert.match(plain, 'chmod +x');
  assert.match(windows, 'Windows line ends');
});

test('output past 16 MB is whole in the log, and reading it is an error', async () => {
  const project = workflow(`
    steps:
      - { id: big, shell: "head -c 17000000 /dev/zero | tr '\\\\0' x; echo END" }
      - { id: code, set: { v: "\${{ steps.big.exit_code }}" } }
      - { id: read, set: { v: "\${{ steps.?big.stdout.orValue('') }}" } }
  `);
  const { error } = await project.run('w');
  assert.equal([error.step, error.code, error.message.includes('16 MB')], ['read', 'too_large', true]);
  assert.is((await project.json('resume', 'last')).error.code, 'too_large');
  const { stdout } = await project.cli('logs', 'last', 'big');
  assert.equal([stdout.length, stdout.slice(-5)], [17000004, 'xEND\n']);
});

test('a process left in the background does not hold the step', async () => {
  const project = workflow(
    'timeout: 20s\nsteps: [{ id: a, shell: "sleep 30 & echo $!" }, { exec: [sh, -c, kill $0, "${{ steps.a.stdout }}"] }]',
  );
  assert.is((await project.run('w')).status, 'succeeded');
});

test('an untrusted command inherits only basic variables, and leaves nothing running', async () => {
  const script = 'sleep 30 & echo "$! [$LANG $GIVEN $DATABASE_URL $https_proxy]"';
  const project = workflow(
    JSON.stringify({
      steps: [{ id: 'a', shell: { script, untrusted: true, env: { GIVEN: 'given' } } }],
      outputs: { said: '${{ steps.a.stdout }}' },
    }),
    {},
    { DATABASE_URL: 'postgres://127.0.0.1/shop', https_proxy: 'me:word@127.0.0.1:1' },
  );
  const { said } = (await project.run('w')).outputs;
  assert.equal([said.replace(/^\d+ /, ''), isAlive(Number.parseInt(said, 10))], ['[C.UTF-8 given  ]', false]);
});

test('NUL and unpaired characters survive the store', async () => {
  const project = workflow(
    'steps: [{ id: a, shell: printf "a\\0b" }, { approval: Go? }]\noutputs: { v: "${{ steps.a.stdout }}" }',
  );
  await project.run('w');
  assert.equal(
    [(await project.json('approve', 'last')).outputs.v, (await project.cli('logs', 'last', 'a')).stdout],
    ['a\0b', 'a\0b\n'],
  );
});

test('what a command starts on SIGTERM may finish within the grace', async () => {
  const project = workflow(`
    steps: [{ shell: 'trap "sleep 0.3 && touch tidied; exit" TERM; touch started; sleep 60 & wait' }]
  `);
  const running = project.start('run', 'w');
  await until(() => project.has('started'));
  await running.kill('SIGINT');
  assert.ok(project.has('tidied'));
});

test('Ctrl-C in quick succession cuts finally short, and leaves no process behind', async () => {
  const project = workflow(`
    steps: [{ shell: 'trap "" TERM; echo $$ > pid; sleep 60' }]
    finally: [{ shell: sleep 20; touch tidied }]
  `);
  const running = project.start('run', 'w');
  const pid = await until(() => Number(project.read('pid')));
  while (!(await Promise.race([running.kill('SIGINT'), delay(50)])));
  assert.equal([isAlive(pid), project.has('tidied')], [false, false]);
});

test('a dry run shows the values that a command would get, and no secret', async () => {
  const project = workflow(
    `
    steps:
      - each: [a.log]
        shell: { script: 'rm "$F"', cwd: logs, stdin: "y", env: { F: "\${{ item }}", PIN: "\${{ secrets.PIN }}" } }
  `,
    { '.env': 'PIN=48213' },
  );
  const { stdout } = await project.cli('run', 'w', '--dry-run');
  assert.match(stdout, /rm "\$F"\s+cwd: \S*logs\s+env: F="a.log"\s+env: PIN=.*\s+stdin: "y"/);
  assert.not.match(stdout, '48213');
});

test.run();
