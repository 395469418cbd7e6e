import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { isAlive } from '../../engine/system/alive.ts';
import { Started, until, workflow } from '../support/project.ts';
import { seeded } from '../support/random.ts';

/** Every step that is not pure writes its own path to `trace`. */
const MIXED = `
  steps:
    - { id: start, set: { items: "\${{ range(1, 6) }}" } }
    - id: squares
      each: \${{ steps.start.items }}
      limit: 2
      shell:
        script: echo "squares/$I" >> trace; sleep 0.02; echo $((N * N))
        env: { N: "\${{ item }}", I: "\${{ index }}" }
    - id: both
      parallel:
        - { id: read, note: { value: 7 } }
        - { id: nap, sleep: 30ms }
        - { id: kept, state.set: { key: k, value: 1 } }
        - { id: bad, continue_on_error: true, shell: echo both/bad >> trace; exit 4 }
    - id: loop
      repeat: { max: 5, until: steps.add.value >= 3 }
      steps:
        - { id: add, note: { value: "\${{ previous.?add.value.orValue(0) + 1 }}" } }
        - { id: line, file.write: { path: once.txt, append: true, text: "round \${{ round }}\\n" } }
    - { id: skipped, if: steps.loop.add.value > 9, shell: echo skipped >> trace }
    - { id: sub, call: { workflow: sub, inputs: { n: "\${{ steps.both.read.value }}" } } }
  finally:
    - { id: last, shell: echo finally/last >> trace }
  outputs:
    sum: \${{ steps.squares.map(s, int(s.stdout)).sum() }}
    rest: \${{ [steps.both.kept.changed, run.errors.?bad.code.orValue(""), steps.loop.add.value, steps.sub.v] }}
`;

const FILES = {
  'workflows/sub.yml':
    'inputs: { n: { type: integer } }\nsteps: [{ id: a, note: { value: "${{ inputs.n + 1 }}" } }]\noutputs: { v: "${{ steps.a.value }}" }',
  'steps/note.mjs': `import { appendFileSync } from 'node:fs';
    export default { effect: 'read', async run({ value }, { path }) {
      appendFileSync('trace', path + '\\n');
      await new Promise((resolve) => setTimeout(resolve, 10));
      return { value };
    } };`,
};

const TRACED = 12;
const random = seeded();

for (let round = 1; round <= 12; round++) {
  const kills = [0, 1]
    .map(() => ({ lines: 1 + Math.floor(random() * TRACED), ms: random() * 25 }))
    .sort((a, b) => a.lines - b.lines);
  test(`after kill -9 at ${kills.map(({ lines, ms }) => `step ${lines} + ${ms.toFixed(0)}ms`).join(' and ')}, resume gives the right result`, async () => {
    const project = workflow(MIXED, FILES);
    const finishedAt = new Map<string, number>();
    const count = (path: string) => project.lines('trace').filter((line) => line === path).length;
    for (const [at, { lines, ms }] of kills.entries()) {
      const process = at === 0 ? project.start('run', 'w') : project.start('resume', 'last');
      await until(() => new Set(project.lines('trace')).size >= lines);
      await new Promise((resolve) => setTimeout(resolve, ms));
      await process.kill();
      const { steps } = await project.json('show', 'last', '--steps');
      for (const { path, status } of steps)
        if (status !== 'running' && !finishedAt.has(path)) finishedAt.set(path, count(path));
    }
    const { status, outputs } = await project.json('resume', 'last');
    assert.equal([status, outputs], ['succeeded', { sum: 55, rest: [true, 'exit_code', 3, 8] }]);
    for (const [path, times] of finishedAt) assert.is(count(path), times, `${path} had finished, and ran again`);
    assert.is(new Set(project.lines('trace')).size, TRACED);
    assert.equal(project.lines('once.txt'), ['round 1', 'round 2', 'round 3']);
  });
}

test('a new owner first ends the processes that the dead one left, even those that left their group', async () => {
  const leave = `require('child_process').spawn('sh', ['-c', 'echo $$ > escaped; sleep 60'], { detached: true, stdio: 'ignore' }).unref()`;
  const project = workflow(
    `
    steps:
      - shell:
          script: |
            if [ -e first ]; then cat "/proc/$(cat first)/cmdline" "/proc/$(cat escaped)/cmdline" > alive 2> /dev/null || true; exit; fi
            echo $$ > first; "$NODE" -e "$ESCAPE"; until [ -s escaped ]; do sleep 0.01; done; kill -9 $PPID; sleep 60
  `,
    {},
    { NODE: process.execPath, ESCAPE: leave },
  );
  await project.cli('run', 'w');
  assert.match((await project.cli('runs')).stdout, 'running (its process is gone)');
  assert.is((await project.json('resume', 'last')).status, 'succeeded');
  assert.equal([project.has('alive'), project.read('alive')], [true, '']);
});

test('a new owner ends a command that cleared its environment, but no process that only has its id', async () => {
  const project = workflow(`
    steps:
      - exec: [env, -i, /bin/sh, -c, 'if [ -e pids ]; then exit; fi; sleep 60 & echo $$ $! > pids; wait']
  `);
  // An older process has the id when the ledger was written in a container, and a later one when the id is used again.
  const older = new Started('sleep', ['60'], { detached: true });
  const first = project.start('run', 'w');
  const ledger = () => join(project.stateDir, 'groups', /^Run (\w+)/.exec(first.stderr)?.[1] ?? '-');
  await until(() => project.read('pids') && existsSync(ledger()) && readFileSync(ledger(), 'utf8'));
  // Linux counts a process's start in hundredths of a second.
  await delay(20);
  await first.kill();
  const pids = project.read('pids').split(' ').map(Number);
  assert.equal(pids.map(isAlive), [true, true]);
  const bystanders = [older, new Started('sleep', ['60'], { detached: true })];
  const others = bystanders.map(({ child }) => Number(child.pid));
  const [marker, , noted] = readFileSync(ledger(), 'utf8').split(' ');
  for (const pid of others) appendFileSync(ledger(), `${marker} ${pid} ${noted}`);
  assert.is((await project.json('resume', 'last')).status, 'succeeded');
  assert.equal([...pids, ...others].map(isAlive), [false, false, true, true]);
  assert.not.ok(existsSync(ledger()));
  for (const one of bystanders) await one.kill();
});

test('a kill inside finally keeps the ending, and starts none of the steps that the failure had left out', async () => {
  const project = workflow(`
    steps:
      - parallel: [{ id: bad, shell: echo bad >> log; exit 1 }, { steps: [{ sleep: 1h }, { shell: echo never >> log }] }]
    finally:
      - shell: echo first >> log
      - shell: if [ ! -e killed ]; then touch killed; kill -9 $PPID; fi
  `);
  await project.cli('run', 'w');
  assert.is((await project.json('resume', 'last')).error.step, 'parallel#1/bad');
  assert.equal(project.lines('log'), ['bad', 'first']);
});

test('a run that is alive cannot be resumed, and two resumes of a dead one run it once', async () => {
  const project = workflow('steps: [{ shell: "echo x >> log; until [ -e go ]; do sleep 0.02; done" }]');
  const first = project.start('run', 'w');
  await until(() => project.has('log'));
  assert.match((await project.cli('resume', 'last')).stderr, 'still running in another process');
  await first.kill();
  const resumes = [project.start('resume', 'last'), project.start('resume', 'last')].map(({ done }) => done);
  assert.is((await Promise.race(resumes)).code, 2);
  project.write({ go: '' });
  assert.equal(
    [(await Promise.all(resumes)).map(({ code }) => code).sort(), project.lines('log')],
    [
      [0, 2],
      ['x', 'x'],
    ],
  );
});

test('runs with one key take turns across processes, and a dead holder does not block the key', async () => {
  const project = workflow(
    'concurrency: { key: k }\nsteps: [{ shell: "echo in >> log; until [ -e go ]; do sleep 0.02; done; echo out >> log" }]',
  );
  const holder = project.start('run', 'w');
  await until(() => project.has('log'));
  const waiters = [project.start('run', 'w'), project.start('run', 'w')];
  await until(() => waiters.every(({ stderr }) => stderr.includes('holds the concurrency key')));
  await holder.kill();
  await until(() => project.lines('log').length === 2);
  project.write({ go: '' });
  await Promise.all(waiters.map(({ done }) => done));
  assert.equal(project.lines('log'), ['in', 'in', 'out', 'in', 'out']);
  assert.equal(
    (await project.json('runs')).map(({ status, error }) => error?.code ?? status),
    ['succeeded', 'succeeded', 'interrupted'],
  );
});

test('overlap: skip turns a run away for a live holder, and not for a dead one', async () => {
  const project = workflow(
    'concurrency: { overlap: skip }\nsteps: [{ idempotent: true, shell: "echo in >> log; until [ -e go ]; do sleep 0.02; done" }]',
  );
  const holder = project.start('run', 'w');
  await until(() => project.has('log'));
  await holder.kill();
  const next = project.start('run', 'w');
  await until(() => project.lines('log').length === 2);
  assert.is((await project.run('w')).error.code, 'skipped');
  await next.kill();
  project.write({ go: '' });
  assert.is((await project.run('w')).status, 'succeeded');
});

test.run();
