import { existsSync, readFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { until, workflow } from '../support/project.ts';

const say = (word: string) => `shell: echo ${word} >> log`;
const GATE = 'id: gate, shell: test -e open';

test('a failure names its step, line, cause and the command that resumes it, and only it runs again', async () => {
  const project = workflow(`
    steps:
      - { ${say('one')} }
      - { id: soft, continue_on_error: true, shell: echo soft >> log; exit 1 }
      - { id: gate, shell: test -e open || (echo no entry >&2; exit 5) }
      - { ${say('two')} }
  `);
  const failed = await project.cli('run', 'w', '--json');
  assert.is(failed.code, 1);
  for (const part of [
    'At step gate (workflows/w.yml:4)',
    'exit code 5',
    'no entry',
    `tidegate resume ${failed.json.run}`,
  ])
    assert.match(failed.stderr, part);
  project.write({ open: '' });
  for (const _time of [1, 2]) assert.is((await project.cli('resume', failed.json.run)).code, 0);
  assert.equal(project.lines('log'), ['one', 'soft', 'two']);
  await project.run('w');
  assert.is(project.lines('log').length, 6, 'a fresh start never resumes');
});

test('--reload reuses a result only where its arguments are unchanged', async () => {
  const text = (first: string, last: string) => `
    steps:
      - { id: a, if: "${first}", set: { v: new } }
      - { id: same, ${say('same')} }
      - id: summary
        exec: [sh, -c, 'echo "$0" >> log', "\${{ steps.?a.v.orValue('old') }}"]
      - { shell: "${last}" }
  `;
  const project = workflow(text('false', 'exit 1'));
  await project.run('w');
  project.write({ 'workflows/w.yml': text('true && true', 'true') });
  assert.is((await project.json('resume', 'last')).status, 'failed');
  const resumed = await project.cli('resume', 'last', '--reload');
  assert.equal([resumed.code, project.lines('log')], [0, ['same', 'old', 'new']]);
  assert.match(resumed.stderr, '[summary] This step had finished, and runs again');
});

test('--reload knows a step without an id after others were added above it', async () => {
  const project = workflow(`steps:\n  - ${say('a')}\n  - steps: [{ ${say('b')} }]\n  - shell: exit 1`);
  await project.run('w');
  project.write({
    'workflows/w.yml': `steps:\n  - ${say('new')}\n  - { id: named, ${say('a')} }\n  - steps: [{ ${say('inner')} }, { ${say('b')} }]`,
  });
  assert.is((await project.json('resume', 'last', '--reload')).status, 'succeeded');
  assert.equal(project.lines('log'), ['a', 'b', 'new', 'inner']);
});

test('--reload does not take the result of one action for another', async () => {
  const project = workflow('steps: [{ id: gate, log: Deploy? }, { shell: exit 1 }]');
  await project.run('w');
  project.write({ 'workflows/w.yml': 'steps: [{ id: gate, approval: Deploy? }]' });
  assert.is((await project.json('resume', 'last', '--reload')).status, 'waiting');
});

test('--reload knows the finished items of a list that has shifted', async () => {
  const text = (items: string) =>
    `steps: [{ each: [${items}], exec: [sh, -c, 'test $0 != bad; echo $0 >> log', "\${{ item }}"] }]`.replace(
      'bad;',
      'bad || exit 1;',
    );
  const project = workflow(text('a, b, bad, c'));
  await project.run('w');
  project.write({ 'workflows/w.yml': text('b, new, a, c') });
  assert.is((await project.json('resume', 'last', '--reload')).status, 'succeeded');
  assert.equal(project.lines('log'), ['a', 'b', 'new', 'c']);
});

test('a group that is tried again does all its work anew, and a resume goes on in its last attempt', async () => {
  const project = workflow(`
    steps:
      - id: g
        retry: { max: 1, delay: 1ms }
        steps:
          - file.write: { path: log, append: true, text: "line\\n" }
          - { id: login, shell: wc -l < log }
          - { ${GATE} }
    outputs: { session: "\${{ int(steps.g.login.stdout) }}" }
  `);
  await project.run('w');
  project.write({ open: '' });
  assert.equal(
    [(await project.json('resume', 'last')).outputs, project.lines('log')],
    [{ session: 2 }, ['line', 'line']],
  );
});

test('finally sees what a group or a loop had made before it failed', async () => {
  const project = workflow(`
    steps:
      - id: all
        each: [1, 2, 3]
        timeout: 1h
        steps:
          - { id: vm, set: { n: "\${{ item }}" } }
          - { if: item == 2, fail: Midway. }
    finally:
      - file.write: { path: seen, text: "\${{ steps.?all.orValue([]).map(one, one.?vm.n).join(',') }}" }
  `);
  await project.run('w');
  assert.is(project.read('seen'), '1,2');
});

test("a run's timeout also ends what a finished step left in the background", async () => {
  const project = workflow(
    'timeout: 3s\nsteps: [{ shell: "sleep 60 > /dev/null 2>&1 & echo $! > pid" }, { sleep: 1h }]',
  );
  assert.is((await project.run('w')).error.code, 'timeout');
  const cmdline = `/proc/${project.read('pid').trim()}/cmdline`;
  assert.is(existsSync(cmdline) ? readFileSync(cmdline, 'utf8') : '', '');
});

test('--from reruns that step and all later ones, but not a branch beside it', async () => {
  const project = workflow(`
    steps:
      - { id: a, ${say('a')} }
      - id: p
        parallel:
          - steps: [{ id: b, ${say('b')} }, { id: c, ${say('c')} }]
          - { id: beside, ${say('beside')} }
      - { id: d, each: [1, 2], ${say('d')} }
  `);
  await project.run('w');
  for (const [from, lines] of [
    ['c', ['c', 'd', 'd']],
    ['d/1', ['d']],
  ] as const) {
    project.write({ log: '' });
    assert.is((await project.json('resume', 'last', '--from', from)).status, 'succeeded');
    assert.equal(project.lines('log'), lines);
  }
  assert.match((await project.cli('resume', 'last', '--from', 'besid')).stderr, 'no step "besid"');
});

test('once finally has written, resume asks for --from, and finally runs again', async () => {
  const project = workflow(
    `steps: [{ id: deploy, ${say('deploy')} }, { ${GATE} }]\nfinally: [{ shell: { script: echo $S >> log, env: { S: "\${{ run.status }}" } } }]`,
  );
  await project.run('w');
  project.write({ open: '' });
  const refused = await project.cli('resume', 'last');
  assert.equal([refused.code, refused.stderr.includes('--from deploy')], [2, true]);
  await project.cli('resume', 'last', '--from', 'deploy');
  assert.equal(project.lines('log'), ['deploy', 'failed', 'deploy', 'succeeded']);
});

test('a run that timed out gets its time anew', async () => {
  const project = workflow(
    `timeout: 2s\nsteps: [{ ${say('one')} }, { shell: "test -e open || sleep 60" }]\nfinally: [{ log: over }]`,
  );
  assert.is((await project.run('w')).error.code, 'timeout');
  project.write({ open: '' });
  assert.equal([(await project.json('resume', 'last')).status, project.lines('log')], ['succeeded', ['one']]);
});

for (const how of ['Ctrl-C', 'cancel', 'timeout']) {
  test(`${how} ends the whole process tree before finally runs`, async () => {
    const project = workflow(`
      steps:
        - id: tree
          timeout: ${how === 'timeout' ? '2s' : '1h'}
          shell: sh -c 'trap "" TERM; echo $$ > pid; while :; do sleep 0.05; done' & wait
      finally:
        - shell:
            script: echo "$S $(cat "/proc/$(cat pid)/cmdline" 2> /dev/null | wc -c)" > seen
            env: { S: "\${{ run.status }}" }
    `);
    const running = project.start('run', 'w', '--json');
    await until(() => project.read('pid'));
    if (how === 'Ctrl-C') running.child.kill('SIGINT');
    if (how === 'cancel') assert.is((await project.cli('cancel', 'last')).code, 0);
    const { code, json } = await running.done;
    const status = how === 'timeout' ? 'failed' : 'cancelled';
    assert.equal(
      [code, json.status, json.error.step, project.read('seen').replace(/\s+/g, ' ')],
      [1, status, 'tree', `${status} 0 `],
    );
  });
}

test('cancelling a waiting run runs its finally, which sees the finished steps', async () => {
  const project = workflow(
    'steps: [{ id: a, shell: echo made }, { approval: Go? }]\nfinally: [{ file.write: { path: seen, text: "${{ steps.?a.stdout.orValue(\'\') }}" } }]',
  );
  await project.run('w');
  assert.equal([(await project.json('cancel', 'last')).status, project.read('seen')], ['cancelled', 'made']);
  assert.is((await project.cli('approve', 'last')).code, 2);
});

test.run();
