import * as assert from 'uvu/assert';
import { isAlive } from '../../engine/system/alive.ts';
import { until } from '../support/project.ts';
import type { Rule } from './host.ts';

/** What holds on the hosts that keep a run, and on which waits take real time. */
export function waitingRules(rule: Rule) {
  rule('after a branch fails, running steps finish, waits end and nothing new starts', async (workflow) => {
    const project = await workflow(`
      steps:
        - parallel:
            - { id: bad, sh: 'until [ -e started ]; do sleep 0.01; done; touch failing; exit 1' }
            - sleep: 1h
            - steps:
                - sh: touch started; until [ -e failing ]; do sleep 0.01; done; sleep 1; touch finished
                - sh: touch later
    `);
    assert.is((await project.run()).error.step, 'parallel#1/bad');
    assert.equal([project.has('finished'), project.has('later')], [true, false]);
  });

  rule('a timeout applies to each attempt, and can be tolerated', async (workflow) => {
    const project = await workflow(`
      steps:
        - { id: nap, sleep: 1h, timeout: 1s, retry: { max: 1, delay: 1ms }, continue_on_error: true }
      outputs:
        code: \${{ run.errors.?nap.code.orValue("") }}
    `);
    assert.equal((await project.run()).outputs, { code: 'timeout' });
    assert.equal(
      (await project.json('show', 'last', '--steps')).steps.map(({ path, status }) => `${path} ${status}`),
      ['nap failed', 'nap@2 failed'],
    );
  });

  const GATE = `
    timeout: 5m
    steps:
      - sh: echo before >> log
      - id: gate
        approval:
          message: Ship it?
          fields: { count: { type: integer }, note: { default: none } }
    finally:
      - log: \${{ run.status }}
    outputs:
      got: \${{ [steps.gate.by, steps.gate.fields.count + 1, steps.gate.fields.note] }}
  `;

  rule('a rejected approval fails, and a resume asks again', async (workflow) => {
    const project = await workflow(GATE);
    await project.run();
    const { error } = await project.json('reject', 'last', '--by', 'ops', '--reason', 'too early');
    assert.equal(error, { step: 'gate', code: 'rejected', message: 'Rejected by ops: too early' });
    assert.is((await project.cli('resume', 'last')).code, 3);
  });

  rule('waiting does not count against a timeout, and an approval can expire', async (workflow) => {
    const project = await workflow(`
      timeout: 8s
      steps:
        - approval: First?
        - { id: second, approval: { message: Second?, expires: 1s } }
    `);
    await project.run();
    const after = (ms: number, from = Date.now()) => until(() => Date.now() > from + ms);
    await after(8100);
    await project.cli('approve', 'last');
    await after(1000);
    // Where a server is up it has expired by itself, and elsewhere the late answer makes it.
    await project.cli('approve', 'last');
    const error = await until(async () => (await project.json('show', 'last')).error);
    assert.equal([error.step, error.code], ['second', 'expired']);
  });

  rule('with several questions open, each is answered by its step', async (workflow) => {
    const project = await workflow('steps: [{ id: p, parallel: [{ id: a, approval: A? }, { id: b, approval: B? }] }]');
    await project.run();
    assert.match((await project.cli('approve', 'last')).stderr, '--step: p/a, p/b');
    assert.is((await project.json('approve', 'last', '--step', 'b')).status, 'waiting');
    assert.is((await project.json('approve', 'last')).status, 'succeeded');
  });

  rule('an approval gives its fields, and what came before it does not run again', async (workflow) => {
    const project = await workflow(GATE);
    assert.is((await project.run()).status, 'waiting');
    const wrong = await project.cli('approve', 'last', 'count=many');
    assert.equal([wrong.code, /whole number/.test(wrong.stderr)], [2, true]);
    assert.equal((await project.json('approve', 'last', 'count=4', '--by', 'ops')).outputs, {
      got: ['ops', 5, 'none'],
    });
    assert.equal(project.lines('log'), ['before']);
    assert.match((await project.cli('logs', 'last')).stdout, 'succeeded');
  });

  rule('a resume goes on from the step that failed, and --from goes back further', async (workflow) => {
    const project = await workflow(`
      steps:
        - { id: a, sh: echo a >> log }
        - { id: b, sh: echo b >> log; test "$(wc -l < log)" -ge 3 }
    `);
    assert.is((await project.run()).error.step, 'b');
    assert.is((await project.json('resume', 'last')).status, 'succeeded');
    assert.is((await project.json('resume', 'last', '--from', 'a')).status, 'succeeded');
    assert.equal(project.lines('log'), ['a', 'b', 'b', 'a', 'b']);
  });

  rule('a cancel ends the running command, and finally runs', async (workflow) => {
    const project = await workflow(`
      steps: [{ sh: echo $$ > pid; exec sleep 600 }]
      finally: [{ sh: touch cleaned }]
    `);
    const running = project.run();
    const pid = Number(await until(() => project.read('pid')));
    await project.cli('cancel', 'last');
    assert.equal([(await running).status, project.has('cleaned')], ['cancelled', true]);
    assert.throws(() => process.kill(pid, 0));
  });

  rule('a cancel also ends what a finished command has left in the background', async (workflow) => {
    const project = await workflow('steps: [{ shell: sleep 600 >/dev/null 2>&1 & echo pid $! }, { approval: Go? }]');
    await project.run();
    const pid = Number(/pid (\d+)/.exec((await project.cli('logs', 'last')).stdout)?.[1]);
    assert.ok(isAlive(pid));
    await project.cli('cancel', 'last');
    await until(async () => (await project.json('show', 'last')).status === 'cancelled');
    assert.not(isAlive(pid));
  });

  rule('a writeOnly argument is not shown, and a replay knows its step as finished', async (workflow) => {
    const step = `export default {
      input: { properties: { pin: { type: 'string', writeOnly: true } } },
      run: ({ pin }, context) => context.log('got ' + pin.length),
    };`;
    const project = await workflow('steps: [{ unlock: { pin: "90210" } }, { approval: Go? }]', {
      'steps/unlock.mjs': step,
    });
    await project.run();
    assert.is((await project.json('approve', 'last')).status, 'succeeded');
    const { stdout } = await project.cli('show', 'last', '--steps', '--json');
    assert.equal([stdout.includes('[hidden]'), /"90210/.test(stdout)], [true, false]);
    assert.equal((await project.cli('logs', 'last')).stdout.match(/got \d/g), ['got 5']);
  });

  rule('state outlives a run, and changes at the same time lose none of the values', async (workflow) => {
    const project = await workflow(`
      steps:
        - { id: was, state.get: { key: k, default: none } }
        - { id: set, each: [a, b, c, d], limit: 4, state.set: { key: k, value: "\${{ item }}" } }
        - { id: is, state.get: { key: k, default: none } }
      outputs:
        was: \${{ steps.was.value }}
        is: \${{ steps.is.value }}
        replaced: \${{ steps.set.map(one, one.?previous.orValue("none")) }}
    `);
    const { outputs } = await project.run();
    assert.equal([...outputs.replaced, outputs.is].sort(), ['a', 'b', 'c', 'd', 'none']);
    assert.is((await project.run()).outputs.was, outputs.is);
  });
}
