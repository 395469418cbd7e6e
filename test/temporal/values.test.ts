import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { cluster, startTemporal } from '../support/temporal.ts';

const temporal = await startTemporal();
const project = temporal.project({
  'workflows/w.yml': `
    inputs: { pass: { type: string, format: password } }
    steps:
      - id: export
        shell: { script: 'printf "day;pass;size\\n3.11.2026;%s;%s\\n" "$PASS" "\${#PASS}"', env: { PASS: "\${{ inputs.pass }}" } }
    outputs:
      rows: \${{ steps.export.stdout.fromCsv().map(r, [timestamp(r.day, "D.M.YYYY", "Europe/Berlin"), r.pass, r.size]) }}
  `,
});
const { server, kill } = await cluster(project, 1);

test("a password reaches a worker's step and is masked, and CSV and zones work in the sandbox", async () => {
  const { outputs, error } = await server.reached(await server.start('w', { pass: 'hunter2' }));
  assert.equal([error, outputs.rows], [null, [['2026-11-02T23:00:00.000Z', '[masked:pass]', '7']]]);
});

test.after(async () => {
  await kill();
  await temporal.stop();
});

test.run();
