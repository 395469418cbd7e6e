import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { cluster, startTemporal } from '../support/temporal.ts';

const temporal = await startTemporal();
const project = temporal.project({
  'workflows/w.yml': `
    inputs: { pass: { type: string, format: password, maxLength: 9 } }
    steps:
      - id: export
        shell: { script: 'printf "day;pass;size\\n3.11.2026;%s;%s\\n" "$PASS" "\${#PASS}"', env: { PASS: "\${{ inputs.pass }}" } }
    outputs:
      rows: \${{ steps.export.stdout.fromCsv().map(r, [timestamp(r.day, "D.M.YYYY", "Europe/Berlin"), r.pass, r.size]) }}
  `,
  'workflows/outer.yml': `
    inputs: { secret: { type: string, format: password } }
    steps:
      - { id: first, call: { workflow: w, inputs: { pass: "\${{ inputs.secret }}" } } }
      - approval: Go on?
      - { id: second, call: { workflow: w, inputs: { pass: "\${{ inputs.secret }}" } } }
    outputs:
      sizes: \${{ [steps.first.rows[0][2], steps.second.rows[0][2]] }}
  `,
});
const { server, workers, kill } = await cluster(project, 1);

test("a password reaches a worker's step and is masked, and CSV and zones work in the sandbox", async () => {
  const { outputs, error } = await server.reached(await server.start('w', { pass: 'hunter2' }));
  assert.equal([error, outputs.rows], [null, [['2026-11-02T23:00:00.000Z', '[masked:pass]', '7']]]);
});

test('no file of serve or of a worker holds a password, and a resume takes it anew', async () => {
  const run = await server.start('outer', { secret: 'hunter2' });
  await server.reached(run, 'waiting');
  assert.not.match(project.stored() + workers[0].project.stored(), 'hunter2');
  assert.equal((await project.json('approve', run)).outputs.sizes, ['7', '7']);
  assert.match((await project.cli('resume', run, '--from', 'second')).stderr, 'secret=VALUE');
  assert.equal((await project.json('resume', run, '--from', 'second', 'secret=hunter22')).outputs.sizes, ['7', '8']);
  assert.not.match(project.stored() + workers[0].project.stored(), 'hunter2');
});

test.after(async () => {
  await kill();
  await temporal.stop();
});

test.run();
