import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { workflow } from '../support/project.ts';

const STEP = `
  export default {
    name: 'where', description: 'Reads a setting.', effect: 'read', input: { type: 'object' }, output: {},
    run: async (_, context) => ({ url: await context.setting('SERVICE_URL') }),
  };
`;

test('a setting comes from the environment or else .env, and is not masked', async () => {
  const project = workflow('steps: [{ id: a, where: {} }]\noutputs: { url: "${{ steps.a.url }}" }', {
    'steps/where.mjs': STEP,
    '.env': 'SERVICE_URL=from-the-file',
  });
  assert.is((await project.run('w')).outputs.url, 'from-the-file');
  project.env.SERVICE_URL = 'from-the-environment';
  assert.is((await project.run('w')).outputs.url, 'from-the-environment');
});

test.run();
