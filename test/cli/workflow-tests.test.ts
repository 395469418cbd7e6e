import { rmSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { workflow } from '../support/project.ts';

const TEXT = `
  inputs: { names: { type: array, items: { type: string } } }
  steps:
    - id: greet
      each: \${{ inputs.names }}
      retry: { max: 1, delay: 1h }
      exec: [echo, "\${{ item }}"]
    - { id: gate, approval: Go? }
    - { id: soft, continue_on_error: true, shell: exit 3 }
    - { id: save, file.write: { path: out, text: "\${{ steps.greet.map(g, g.stdout).join() }}" } }
  outputs:
    by: \${{ steps.gate.by }}
`;

const STUBS = {
  greet: [{ error: {} }, { output: { stdout: 'A' } }],
  gate: { output: { by: 'ops' } },
  soft: { error: {} },
  save: { output: { path: 'out' } },
};

function tested(stubs: object, expect: object) {
  const project = workflow(TEXT, {
    'workflows/w.test.yml': JSON.stringify({
      tests: [{ inputs: { names: ['a', 'b'] }, stubs: { ...STUBS, ...stubs }, expect }],
    }),
  });
  return project
    .cli('test')
    .then(({ code, stdout, stderr }) => ({ code, text: stdout + stderr, wrote: project.has('out') }));
}

test('a test runs offline on its stubs, and checks calls and outputs', async () => {
  const calls = [
    { step: 'exec', times: 3 },
    { step: 'greet/1', args: { command: ['echo', 'b'] } },
    { step: 'save', args: { text: 'AA' } },
  ];
  const { code, wrote, text } = await tested({}, { calls, outputs: { by: 'ops' } });
  assert.equal([code, wrote], [0, false], text);
});

test('it fails, and says why, on each kind of difference', async () => {
  const cases = [
    [{}, { outputs: { by: 'dev' } }, 1, 'to be "dev", but it is "ops"'],
    [{}, { calls: [{ step: 'save', args: { text: 'B' } }] }, 1, 'save got {"path":"out","text":"AA"'],
    [{}, { error: { code: 'x' } }, 1, 'Expected the status failed'],
    [{ soft: undefined }, {}, 1, 'soft (shell) has no stub'],
    [{ soft: { output: { stdot: '' } } }, {}, 1, 'Did you mean "stdout"?'],
    [{}, { calls: [{ step: 'svae', times: 0 }] }, 2, 'Did you mean "save"?'],
    [{}, { output: {} }, 2, 'Did you mean "outputs"?'],
  ] as const;
  for (const [stubs, expect, wanted, message] of cases) {
    const { code, text } = await tested(stubs, expect);
    assert.equal([code, text.includes(message)], [wanted, true], text);
  }
});

test('items that run at once take a list of stubs in the same order on a slow machine', async () => {
  const project = workflow(
    `
    steps: [{ id: all, each: [0, 1, 2], limit: 3, steps: [{ set: {} }, { id: said, shell: "true" }] }]
    outputs: { said: "\${{ steps.all.map(one, one.said.stdout).join() }}" }
  `,
    {
      'workflows/w.test.yml': `tests:
        - name: in order
          stubs: { said: [{ output: { stdout: a } }, { output: { stdout: b } }, { output: { stdout: c } }] }
          expect: { outputs: { said: abc } }`,
    },
    { NODE_OPTIONS: '--import=data:text/javascript,globalThis.ms=0;performance.now=()=>ms+=8' },
  );
  assert.match((await project.cli('test')).stdout, '1 passed, 0 failed');
});

test('--from-run writes a test that passes, and that notices a change', async () => {
  const project = workflow(TEXT);
  await project.run('w', 'names=["a","b"]');
  await project.cli('approve', 'last');
  rmSync(project.path('out'));
  for (const _time of [1, 2]) await project.cli('test', '--from-run', 'last');
  assert.match((await project.cli('test')).stdout, '2 passed, 0 failed');
  assert.not.ok(project.has('out'));
  project.write({ 'workflows/w.yml': TEXT.replace('join()', "join('-')") });
  assert.is((await project.cli('test')).code, 1);
});

test('a stub of files needs only what the workflow reads', async () => {
  const project = workflow(
    'steps: [{ id: found, file.list: { dir: logs } }, { id: gone, file.prune: { dir: logs, glob: "*" } }]\noutputs: { name: "${{ steps.found.files[0].name }}" }',
    {
      'workflows/w.test.yml':
        'tests: [{ name: one, stubs: { found: { output: { files: [{ path: logs/a, name: a }] } }, gone: {} }, expect: { outputs: { name: a } } }]',
    },
  );
  const { code, stdout, stderr } = await project.cli('test');
  assert.is(code, 0, stdout + stderr);
});

test.run();
