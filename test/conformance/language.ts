import * as assert from 'uvu/assert';
import type { Rule } from './host.ts';

/** What holds on every host. */
export function languageRules(rule: Rule) {
  rule('values keep their type, and a result is never evaluated again', async (workflow) => {
    const project = await workflow(`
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
    const { outputs } = await project.run('n=7', 'flag=false', 'list=[1,2]', 'title=${{ 1 + 1 }}');
    assert.equal(outputs, { a: { half: 3.5, text: 'n is 7, list is [1,2]', title: '${{ 1 + 1 }}' }, off: true });
  });

  rule('each keeps item order, tests if per item, and lists tolerated failures', async (workflow) => {
    const project = await workflow(`
      steps:
        - id: all
          each: [3, 0, 1, 9, 2]
          as: n
          limit: 3
          if: n != 0
          continue_on_error: true
          sh:
            script: sleep "0.0$N"; test "$N" != 9; echo "$I:$N"
            env:
              N: \${{ n }}
              I: \${{ index }}
      outputs:
        out: \${{ steps.all.map(r, r.stdout) }}
        failed: \${{ run.errors.all.map(e, [e.index, e.item, e.code]) }}
    `);
    assert.equal((await project.run()).outputs, { out: ['0:3', '2:1', '4:2'], failed: [[3, 9, 'exit_code']] });
  });

  rule('each runs exactly limit items at once', async (workflow) => {
    const probe = `
      let [now, most] = [0, 0];
      export default { effect: 'read', async run() {
        most = Math.max(most, ++now);
        do await new Promise((resolve) => setTimeout(resolve, 30));
        while (most < 3);
        now--;
        return { most };
      } };`;
    const project = await workflow(
      `
      steps:
        - { id: p, each: "\${{ range(12) }}", limit: "\${{ 1 + 2 }}", probe: }
      outputs:
        most: \${{ max(steps.p.map(r, r.most)) }}
    `,
      { 'steps/probe.mjs': probe },
    );
    assert.equal((await project.run()).outputs, { most: 3 });
  });

  rule('a has() in the if of an each guards its list', async (workflow) => {
    const project = await workflow(`
      steps:
        - { id: a, if: "false", set: { items: [1] } }
        - id: b
          if: has(steps.a) && item > 0
          each: \${{ steps.a.items }}
          set: { v: 1 }
      outputs:
        b: \${{ steps.b }}
    `);
    assert.equal((await project.run()).outputs, { b: [] });
  });

  rule('repeat binds previous, reads inner ids in until, and gives the last round', async (workflow) => {
    const project = await workflow(`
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
    assert.equal((await project.run()).outputs, { n: [3, 3] });
  });

  rule('a repeat that runs out fails', async (workflow) => {
    const { error } = await (await workflow('steps: [{ id: r, repeat: { max: 2, until: "false" }, log: x }]')).run();
    assert.equal([error.step, error.code], ['r', 'exhausted']);
  });

  rule('retry tries max more times, and a group retries as a whole', async (workflow) => {
    const project = await workflow(`
      steps:
        - retry: { max: 2, delay: 10ms }
          steps:
            - sh: echo try >> tries
            - sh: test "$(wc -l < tries)" -ge 3
        - id: never
          retry: { max: 1, delay: 10ms }
          sh: echo again >> tries; exit 7
    `);
    const { error } = await project.run();
    assert.equal(project.lines('tries'), ['try', 'try', 'try', 'again', 'again']);
    assert.match(error.message, 'exit code 7');
  });

  rule('parallel branches overlap, and their outputs are under the group', async (workflow) => {
    const project = await workflow(`
      timeout: 60s
      steps:
        - id: both
          parallel:
            - { id: a, sh: 'touch a; until [ -e b ]; do sleep 0.01; done; echo A' }
            - { id: b, sh: 'touch b; until [ -e a ]; do sleep 0.01; done; echo B' }
      outputs:
        got: \${{ steps.both.a.stdout + steps.both.b.stdout }}
    `);
    assert.equal((await project.run()).outputs, { got: 'AB' });
  });

  rule('call is typed by the other workflow, whose stop and finally are its own', async (workflow) => {
    const callee = `
      inputs:
        n: { type: integer }
        by: { default: 2 }
      steps:
        - { id: r, set: { v: "\${{ inputs.n * inputs.by }}" } }
        - stop: done
        - fail: not reached
      finally:
        - sh: echo cleaned >> log
      outputs:
        v: \${{ steps.r.v }}
    `;
    const project = await workflow(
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
    assert.equal((await project.run()).outputs, { sum: 6 });
    assert.equal(project.lines('log'), ['cleaned', 'cleaned']);
  });

  rule('finally sees the ending, and every step of it runs', async (workflow) => {
    const project = await workflow(`
      inputs: { ok: { type: boolean } }
      steps:
        - { id: made, set: { v: here } }
        - { id: boom, if: "!inputs.ok", fail: It broke. }
      finally:
        - { id: first, sh: exit 3 }
        - sh:
            script: printf %s "$SEEN" > seen
            env:
              SEEN: is \${{ [run.status, run.?error.orValue({}), steps.?made.v.orValue("")] }}
    `);
    assert.equal((await project.run('ok=false')).error, { step: 'boom', code: 'failed', message: 'It broke.' });
    assert.equal(JSON.parse(project.read('seen').slice(3)), [
      'failed',
      { step: 'boom', code: 'failed', message: 'It broke.' },
      'here',
    ]);
    assert.is((await project.run('ok=true')).error.step, 'finally/first');
    assert.equal(JSON.parse(project.read('seen').slice(3)), ['succeeded', {}, 'here']);
  });

  rule("a run's timeout names the step, and leaves finally outside it", async (workflow) => {
    const project = await workflow(`
      timeout: 2s
      steps: [{ id: slow, sh: sleep 60 }]
      finally: [{ sh: sleep 0.5; touch cleaned }]
    `);
    const { error } = await project.run();
    assert.equal([error.step, error.code, project.has('cleaned')], ['slow', 'timeout', true]);
  });

  rule('more than 100,000 items are refused by name', async (workflow) => {
    const { error } = await (await workflow('steps: [{ each: "${{ range(100001) }}", log: x }]')).run();
    assert.equal([error.code, /100000 items/.test(error.message)], ['limit', true]);
  });

  rule('a skip does not spread, and stop succeeds with outputs', async (workflow) => {
    const project = await workflow(`
      steps:
        - { id: a, if: 1 > 2, set: { v: 1 } }
        - { id: b, set: { v: "\${{ steps.?a.v.orValue(5) }}" } }
        - stop: Nothing to do.
        - fail: not reached
      outputs:
        v: \${{ steps.?b.v.orValue(0) }}
    `);
    const { status, outputs } = await project.run();
    assert.equal([status, outputs], ['succeeded', { v: 5 }]);
  });

  rule('patterns, hashes, time zones and the clock work in expressions', async (workflow) => {
    const project = await workflow(`
      steps: [{ id: t, set: { late: '\${{ now() > timestamp("2020-01-01") }}' } }]
      outputs:
        got:
          - \${{ "abc".matches("^a.c$") && glob("src/a.ts", "**/*.ts") && steps.t.late }}
          - \${{ sha256("é").slice(0, 8) }}
          - \${{ timestamp("2027-01-31T23:30:00Z").format("DD HH", "Europe/Berlin") }}
    `);
    assert.equal((await project.run()).outputs, { got: [true, '4a99557e', '01 00'] });
  });
}
