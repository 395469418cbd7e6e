import { createHash } from 'node:crypto';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { TestProject, workflow } from '../support/project.ts';

const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');
const SECRET = 'a-value-of-the-secret';

const REPORT = `
  import { writeFileSync } from 'node:fs';
  export default {
    name: 'report',
    description: 'Writes a report.',
    input: { type: 'object', properties: { text: { type: 'string' }, key: { type: 'string' } } },
    output: { type: 'object' },
    effect: 'ensure',
    async run({ text, key }, context) {
      writeFileSync(context.projectDir + '/report.txt', text);
      await context.artifact('report.txt', 'text/plain');
      context.spend(42);
      context.attest('review', { checked: 3, with: key });
      return { text };
    },
  };
`;

async function finished() {
  const project = workflow(
    `
    inputs:
      topic: { type: string }
    steps:
      - { id: first, set: { b: 2, a: 1 } }
      - { id: never, if: 1 > 2, log: never }
      - id: go
        approval:
          message: Publish \${{ inputs.topic }}?
          fields: { note: { type: string } }
      - id: report
        report:
          text: On \${{ inputs.topic }}
          key: \${{ secrets.API_KEY }}
    outputs:
      topic: \${{ inputs.topic }}
  `,
    { 'steps/report.mjs': REPORT },
    { API_KEY: SECRET },
  );
  await project.run('w', 'topic=walruses');
  const early = await project.cli('receipt', 'last');
  assert.is((await project.json('approve', 'last', 'note=narwhals', '--by', 'ops')).status, 'succeeded');
  const printed = await project.cli('receipt', 'last');
  project.write({ 'receipt.json': printed.stdout });
  return { project, early, text: printed.stdout, receipt: printed.json };
}

async function differences(project: TestProject, receipt: unknown) {
  project.write({ 'other.json': JSON.stringify(receipt) });
  const result = await project.cli('verify', 'other.json', '--json');
  assert.is(result.code, 1);
  return result.json.differences.map(({ at }) => at);
}

test('a receipt has hashes, approvals, usage and attested facts, and no content or secret', async () => {
  const { project, text, receipt } = await finished();
  const [first, never, , report] = receipt.steps;
  assert.is(receipt.inputs_sha256, sha256('{"topic":"walruses"}'));
  assert.is(first.input_sha256, sha256('{"b":2,"a":1}'));
  assert.is(first.output_sha256, sha256('{"a":1,"b":2}'));
  assert.is(never.status, 'skipped');
  assert.equal(report.artifacts, [
    { path: 'report.txt', media_type: 'text/plain', bytes: 11, sha256: sha256('On walruses') },
  ]);
  assert.is(receipt.tokens, 42);
  const [{ step, decision, by, fields_sha256 }] = receipt.approvals;
  assert.equal([step, decision, by, fields_sha256], ['go', 'approved', 'ops', sha256('{"note":"narwhals"}')]);
  assert.equal(receipt.attested, {
    review: [{ checked: 3, with: '[masked:API_KEY]', step: 'report', action: 'report' }],
  });
  for (const hidden of ['walruses', 'narwhals', SECRET, project.dir, project.home]) assert.not.match(text, hidden);
  assert.is((await project.cli('receipt', receipt.run)).stdout, text);
});

test('verify accepts a receipt from any folder, also as PowerShell saves it', async () => {
  const { project, text } = await finished();
  assert.is((await project.cli('verify', 'receipt.json')).code, 0);
  const elsewhere = new TestProject(
    { 'r.json': Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le') },
    { TIDEGATE_HOME: project.home },
  );
  assert.is((await elsewhere.json('verify', 'r.json')).verified, true);
});

test('verify names each edit of a receipt', async () => {
  const { project, receipt, early } = await finished();
  const edited = structuredClone(receipt);
  edited.steps.splice(1, 1);
  edited.steps[2].output_sha256 = sha256('');
  edited.approvals[0].by = 'another';
  edited.audited = true;
  assert.equal(await differences(project, edited), [
    'steps[never]',
    'steps[report].output_sha256',
    'approvals[go].by',
    'audited',
  ]);
  assert.equal(await differences(project, { ...receipt, steps: receipt.steps.toReversed() }), ['steps']);
  assert.equal(await differences(project, { ...receipt, sha256: sha256('') }), ['sha256']);
  assert.match(early.stderr, /still waiting/);
  assert.is(early.json.approvals[0].decision, 'waiting');
  assert.ok((await differences(project, early.json)).includes('status'));
});

test('verify names an artifact that has changed or gone', async () => {
  const { project } = await finished();
  project.write({ 'report.txt': 'On seals' });
  const changed = await project.cli('verify', 'receipt.json');
  assert.is(changed.code, 1);
  assert.match(changed.stdout, /steps\[report\]\.artifacts\[report\.txt\]: .* has changed/);
  rmSync(project.path('report.txt'));
  assert.match((await project.cli('verify', 'receipt.json')).stdout, /is gone/);
});

test('large values hash like small ones, and an edit of the store shows', async () => {
  const long = 'x'.repeat(20_000);
  const project = workflow(`steps: [{ id: big, set: { v: ${long} } }, { id: end, fail: The walruses left. }]`);
  const { run } = await project.run('w');
  const { json: receipt, stdout } = await project.cli('receipt', run);
  assert.is(receipt.steps[0].input_sha256, sha256(`{"v":"${long}"}`));
  assert.equal([receipt.status, receipt.error.step], ['failed', 'end']);
  assert.not.match(stdout, 'walruses');
  const values = join(project.stateDir, 'runs', run, 'values');
  writeFileSync(values, readFileSync(values, 'utf8').replace('xx', 'xy'));
  assert.equal(await differences(project, receipt), ['steps[big].output_sha256']);
});

test('verify refuses what is no receipt, and a run that is not here', async () => {
  const project = new TestProject({
    'a.json': '{',
    'b.json': '[]',
    'c.json': '{"receipt":1,"run":"0123456789abcdef"}',
  });
  const cases = { 'none.json': /ENOENT/, 'a.json': /as JSON/, 'b.json': /not a receipt/, 'c.json': /no run/ };
  for (const [file, message] of Object.entries(cases)) {
    const { code, stderr } = await project.cli('verify', file);
    assert.is(code, 2);
    assert.match(stderr, message);
  }
});

test.run();
