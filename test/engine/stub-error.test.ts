import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { workflow } from '../support/project.ts';

test("a stub's error may leave out its code and its message", async () => {
  const tests = `
    tests:
      - stubs: { shell: { error: {} } }
        expect: { error: { code: error, message: A stubbed failure. } }
  `;
  const { code, stdout, stderr } = await workflow('steps: [{ shell: make }]', { 'workflows/w.test.yml': tests }).cli(
    'test',
    'w',
  );
  assert.is(code, 0, stdout + stderr);
});

test.run();
