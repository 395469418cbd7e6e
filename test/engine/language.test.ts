import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { until, workflow } from '../support/project.ts';

test('values keep their type, and a result is never evaluated again', async () => {
  const project = workflow(`
    inputs:
      n: { type: number }
      flag: { type: boolean }
      list: { type: array, items: { type: integer } }
      title: { type: string }
    steps:
      - id: a
        set:
          half: \${{ inputs.n / 2 }}
          text: n is \${{ inputs.n }}, list is \${{ inputs.list }}
          title: \${{ inputs.title }}
    outputs:
      a: \${{ steps.a }}
      off: \${{ !inputs.flag }}
  `);
  const { outputs } = await project.run('w', 'n=7', 'flag=false', 'list=[1,2]', 'title=${{ 1 + 1 }}');
  assert.equal(outputs, { a: { half: 3.5, text: 'n is 7, list is [1,2]', title: '${{ 1 + 1 }}' }, off: true });
});

test('a skip does not spread, and records its condition', async () => {
  const project = workflow(`
    steps:
      - { id: a, if: 1 > 2, set: { v: 1 } }
      - id: b
        set:
          v: \${{ steps.?a.v.orValue(5) }}
      - id: c
        set:
          v: \${{ steps.b.v + 1 }}
    outputs:
      v: \${{ steps.c.v }}
  `);
  assert.equal((await project.run('w')).outputs, { v: 6 });
  assert.match((await project.cli('show', 'last')).stdout, /a .*skipped +if: 1 > 2/);
});

test('each keeps item order, tests if per item, and lists tolerated failures', async () => {
  const project = workflow(`
    steps:
      - id: all
        each: [3, 0, 1, 9, 2]
        as: n
        limit: 3
        if: n != 0
        continue_on_error: true
        shell:
          script: sleep "0.0$N"; test "$N" != 9; echo "$I:$N"
          env:
            N: \${{ n }}
            I: \${{ index }}
    outputs:
      out: \${{ steps.all.map(r, r.stdout) }}
      failed: \${{ run.errors.all.map(e, [e.index, e.item, e.code]) }}
  `);
  assert.equal((await project.run('w')).outputs, { out: ['0:3', '2:1', '4:2'], failed: [[3, 9, 'exit_code']] });
});

test('each runs exactly limit items at once', async () => {
  const probe = `
    let [now, most] = [0, 0];
    export default { effect: 'read', async run() {
      most = Math.max(most, ++now);
      await new Promise((resolve) => setTimeout(resolve, 30));
      now--;
      return { most };
    } };`;
  const project = workflow(
    `
    steps:
      - { id: p, each: "\${{ range(12) }}", limit: "\${{ 1 + 2 }}", probe: }
    outputs:
      most: \${{ max(steps.p.map(r, r.most)) }}
  `,
    { 'steps/probe.mjs': probe },
  );
  assert.equal((await project.run('w')).outputs, { most: 3 });
});

test('a has() in the if of an each guards its list', async () => {
  const project = workflow(`
    steps:
      - { id: a, if: "false", set: { items: [1] } }
      - id: b
        if: has(steps.a) && item > 0
        each: \${{ steps.a.items }}
        set: { v: 1 }
    outputs:
      b: \${{ steps.b }}
  `);
  assert.equal((await project.run('w')).outputs, { b: [] });
});

test('repeat binds previous, reads inner ids in until, and gives the last round', async () => {
  const project = workflow(`
    steps:
      - id: loop
        repeat: { max: 9, until: steps.count.n >= 3 }
        steps:
          - id: count
            set:
              n: \${{ previous.?count.n.orValue(0) + 1 }}
      - id: own
        repeat: { max: 2, until: steps.own.n > 5, exhausted: continue }
        set:
          n: "\${{ has(previous) ? previous.n + round : 1 }}"
    outputs:
      n: \${{ [steps.loop.count.n, steps.own.n] }}
  `);
  assert.equal((await project.run('w')).outputs, { n: [3, 3] });
});

test('a repeat that runs out fails', async () => {
  const { error } = await workflow('steps: [{ id: r, repeat: { max: 2, until: "false" }, log: x }]').run('w');
  assert.equal([error.step, error.code], ['r', 'exhausted']);
});

test('retry tries max more times, and a group retries as a whole', async () => {
  const project = workflow(`
    steps:
      - retry: { max: 2, delay: 10ms }
        steps:
          - shell: echo try >> tries
          - shell: test "$(wc -l < tries)" -ge 3
      - id: never
        retry: { max: 1, delay: 10ms }
        shell: echo again >> tries; exit 7
  `);
  const { error } = await project.run('w');
  assert.equal(project.lines('tries'), ['try', 'try', 'try', 'again', 'again']);
  assert.match(error.message, 'exit code 7');
});

test('parallel branches overlap, and their outputs are under the group', async () => {
  const project = workflow(`
    timeout: 30s
    steps:
      - id: both
        parallel:
          - { id: a, shell: 'touch a; until [ -e b ]; do sleep 0.01; done; echo A' }
          - { id: b, shell: 'touch b; until [ -e a ]; do sleep 0.01; done; echo B' }
    outputs:
      got: \${{ steps.both.a.stdout + steps.both.b.stdout }}
  `);
  assert.equal((await project.run('w')).outputs, { got: 'AB' });
});

test('after a branch fails, running steps finish, waits end and nothing new starts', async () => {
  const project = workflow(`
    steps:
      - parallel:
          - { id: bad, shell: 'until [ -e started ]; do sleep 0.01; done; touch failing; exit 1' }
          - sleep: 1h
          - steps:
              - shell: touch started; until [ -e failing ]; do sleep 0.01; done; sleep 1; touch finished
              - shell: touch later
  `);
  assert.is((await project.run('w')).error.step, 'parallel#1/bad');
  assert.equal([project.has('finished'), project.has('later')], [true, false]);
});

test('call is typed by the other workflow, whose stop and finally are its own', async () => {
  const callee = `
    inputs:
      n: { type: integer }
      by: { default: 2 }
    steps:
      - { id: r, set: { v: "\${{ inputs.n * inputs.by }}" } }
      - stop: done
      - fail: not reached
    finally:
      - shell: echo cleaned >> log
    outputs:
      v: \${{ steps.r.v }}
  `;
  const project = workflow(
    `
    steps:
      - id: c
        each: [1, 2]
        call: { workflow: double, inputs: { n: "\${{ item }}" } }
    outputs:
      sum: \${{ steps.c.map(r, r.v).sum() }}
  `,
    { 'workflows/double.yaml': callee },
  );
  assert.equal((await project.run('w')).outputs, { sum: 6 });
  assert.equal(project.lines('log'), ['cleaned', 'cleaned']);
});

test('stop succeeds with outputs, and guards the steps after it', async () => {
  const project = workflow(`
    inputs: { go: { type: boolean } }
    steps:
      - { id: a, if: inputs.go, set: { v: 1 } }
      - if: "!has(steps.a)"
        stop: Nothing to do.
      - { id: b, set: { v: "\${{ steps.a.v + 1 }}" } }
    outputs:
      v: \${{ steps.?b.v.orValue(0) }}
  `);
  assert.equal((await project.run('w', 'go=true')).outputs, { v: 2 });
  const stopped = await project.cli('run', 'w', 'go=false');
  assert.equal([stopped.code, stopped.stdout], [0, 'v: 0\n']);
  assert.match(stopped.stderr, 'Nothing to do.');
});

test('finally sees the ending, and every step of it runs', async () => {
  const project = workflow(`
    inputs: { ok: { type: boolean } }
    steps:
      - { id: made, set: { v: here } }
      - { id: boom, if: "!inputs.ok", fail: It broke. }
    finally:
      - { id: first, shell: exit 3 }
      - file.write:
          path: seen
          json: \${{ [run.status, run.?error.orValue({}), steps.?made.v.orValue("")] }}
  `);
  assert.equal((await project.run('w', 'ok=false')).error, { step: 'boom', code: 'failed', message: 'It broke.' });
  assert.equal(JSON.parse(project.read('seen')), [
    'failed',
    { step: 'boom', code: 'failed', message: 'It broke.' },
    'here',
  ]);
  assert.is((await project.run('w', 'ok=true')).error.step, 'finally/first');
  assert.equal(JSON.parse(project.read('seen')), ['succeeded', {}, 'here']);
});

test("a run's timeout names the step, and leaves finally outside it", async () => {
  const project = workflow(`
    timeout: 300ms
    steps: [{ id: slow, shell: sleep 60 }]
    finally: [{ shell: sleep 0.5; touch cleaned }]
  `);
  const { error } = await project.run('w');
  assert.equal([error.step, error.code, project.has('cleaned')], ['slow', 'timeout', true]);
});

test('a timeout applies to each attempt, and can be tolerated', async () => {
  const project = workflow(`
    steps:
      - { id: nap, sleep: 1h, timeout: 50ms, retry: { max: 1, delay: 1ms }, continue_on_error: true }
    outputs:
      code: \${{ run.errors.?nap.code.orValue("") }}
  `);
  assert.equal((await project.run('w')).outputs, { code: 'timeout' });
  assert.equal(
    (await project.json('show', 'last', '--steps')).steps.map(({ path, status }) => `${path} ${status}`),
    ['nap failed', 'nap@2 failed'],
  );
});

const GATE = `
  timeout: 5s
  steps:
    - shell: echo before >> log
    - id: gate
      approval:
        message: Ship it?
        fields: { count: { type: integer }, note: { default: none } }
  finally:
    - log: \${{ run.status }}
  outputs:
    got: \${{ [steps.gate.by, steps.gate.fields.count + 1, steps.gate.fields.note] }}
`;

test('an approval holds no process, validates its fields, and goes on from the stored plan', async () => {
  const project = workflow(GATE);
  const waiting = await project.cli('run', 'w', '--json');
  const { run, status } = waiting.json;
  assert.equal([waiting.code, status], [3, 'waiting']);
  assert.match(waiting.stderr, `tidegate approve ${run} count=VALUE`);
  project.write({ 'workflows/w.yml': 'broken: [' });
  const wrong = await project.cli('approve', run, 'count=many');
  assert.equal([wrong.code, /whole number/.test(wrong.stderr)], [2, true]);
  const elsewhere = workflow('', {}, { TIDEGATE_HOME: project.home });
  assert.equal((await elsewhere.json('approve', run, 'count=4', '--by', 'ops')).outputs, { got: ['ops', 5, 'none'] });
  assert.equal(project.lines('log'), ['before']);
});

test('a rejected approval fails, and a resume asks again', async () => {
  const project = workflow(GATE);
  await project.run('w');
  const { error } = await project.json('reject', 'last', '--by', 'ops', '--reason', 'too early');
  assert.equal(error, { step: 'gate', code: 'rejected', message: 'Rejected by ops: too early' });
  assert.is((await project.cli('resume', 'last')).code, 3);
});

test('waiting does not count against a timeout, and an approval can expire', async () => {
  const project = workflow(`
    timeout: 1500ms
    steps:
      - approval: First?
      - { id: second, approval: { message: Second?, expires: 1s } }
  `);
  await project.run('w');
  const after = (ms: number, from = Date.now()) => until(() => Date.now() > from + ms);
  await after(1600);
  assert.is((await project.json('approve', 'last')).status, 'waiting');
  await after(1000);
  const { error } = await project.json('approve', 'last');
  assert.equal([error.step, error.code], ['second', 'expired']);
});

test('with several questions open, each is answered by its step', async () => {
  const project = workflow('steps: [{ id: p, parallel: [{ id: a, approval: A? }, { id: b, approval: B? }] }]');
  await project.run('w');
  assert.match((await project.cli('approve', 'last')).stderr, '--step: p/a, p/b');
  assert.is((await project.json('approve', 'last', '--step', 'b')).status, 'waiting');
  assert.is((await project.json('approve', 'last')).status, 'succeeded');
});

test('inputs come from the caller, then the config, then the default', async () => {
  const project = workflow(
    `
    inputs: { a: { default: own }, b: { default: own }, c: { default: own }, d: { type: string, default: null } }
    steps: [{ log: x }]
    outputs:
      got: \${{ [inputs.a, inputs.b, inputs.c, inputs.d, config.vars.team] }}
  `,
    { 'tidegate.yml': 'vars: { team: pay }\nworkflows: { w: { inputs: { a: config, b: config } } }' },
  );
  assert.equal((await project.run('w', 'a=caller')).outputs.got, ['caller', 'config', 'own', null, 'pay']);
});

test('more than 100,000 items are refused by name', async () => {
  const { error } = await workflow('steps: [{ each: "${{ range(100001) }}", log: x }]').run('w');
  assert.equal([error.code, /100000 items/.test(error.message)], ['limit', true]);
});

test.run();
