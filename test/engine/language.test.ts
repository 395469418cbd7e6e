// The language as the command line shows it. What every host must do alike is in test/conformance.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { workflow } from '../support/project.ts';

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

test('an approval holds no process, and goes on from the stored plan', async () => {
  const project = workflow(`
    steps: [{ id: gate, approval: { message: Go?, fields: { count: { type: integer } } } }]
    outputs: { count: "\${{ steps.gate.fields.count }}" }
  `);
  const waiting = await project.cli('run', 'w', '--json');
  const { run, status } = waiting.json;
  assert.equal([waiting.code, status], [3, 'waiting']);
  assert.match(waiting.stderr, `tidegate approve ${run} count=VALUE`);
  project.write({ 'workflows/w.yml': 'broken: [' });
  const elsewhere = workflow('', {}, { TIDEGATE_HOME: project.home });
  assert.equal((await elsewhere.json('approve', run, 'count=4')).outputs, { count: 4 });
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

test.run();
