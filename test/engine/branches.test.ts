import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { workflow } from '../support/project.ts';

test('a step knows the concurrent branches that it is in, also in a called workflow', async () => {
  const project = workflow(
    `
    steps:
      - { id: alone, each: [1, 2], where: {} }
      - { id: many, each: [1, 2, 3], limit: 2, call: { workflow: inner } }
    outputs:
      alone: \${{ steps.alone }}
      many: \${{ steps.many.map(one, one.branches) }}
    `,
    {
      'workflows/inner.yml': 'steps: [{ id: at, where: {} }]\noutputs: { branches: "${{ steps.at }}" }',
      'steps/where.mjs': `export default {
        name: 'where', description: 'Gives its branches.', input: { type: 'object' }, output: {}, effect: 'read',
        run: (args, context) => context.branches ?? [],
      };`,
    },
  );
  const { alone, many } = (await project.run('w')).outputs;
  assert.equal(alone, [[], []]);
  assert.equal(many.slice(0, 2), [[{ id: 'many/0', slot: '0' }], [{ id: 'many/1', slot: '1' }]]);
  assert.is(many[2][0].id, 'many/2');
  assert.ok(['0', '1'].includes(many[2][0].slot));
});

test.run();
