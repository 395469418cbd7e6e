import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { call, overHttp } from '../mcp/support.ts';
import { workflow } from '../support/project.ts';
import { serve } from '../support/server.ts';

const VALUE = 'planted-4f9a1c7e2b';

test('a planted secret is in no reply, log or file of a server, whichever way it comes in', async () => {
  const project = workflow(
    `
    inputs: { text: { type: string }, count: { type: integer, default: 0 } }
    triggers:
      - mcp: {}
      - webhook: { secret: "\${{ secrets.PLANTED }}" }
        inputs: { text: "\${{ event.body.text }}", count: "\${{ event.body.?count.orValue(0) }}" }
    steps:
      - { id: large, shell: { script: 'seq 5000; echo "$P"', env: { P: "\${{ secrets.PLANTED }}" } } }
      - continue_on_error: true
        state.set: { key: "\${{ inputs.text }}", value: "\${{ steps.large.stdout }}" }
      - log: \${{ inputs.text }}
      - { continue_on_error: true, careless: {} }
      - { if: inputs.count > 0, shell: cat .env >&2; exit 1 }
    outputs: { text: "\${{ inputs.text }}", last: "\${{ steps.large.stdout.lines().slice(5000) }}" }
  `,
    {
      '.env': `PLANTED=${VALUE}`,
      'steps/careless.mjs':
        'export default { async run(_, { secret }) { throw new Error(await secret("PLANTED")); } };',
    },
  );
  const server = await serve(project);
  const client = await overHttp(server);
  const seen: unknown[] = [];
  for (const count of [0, 1, VALUE]) {
    const inputs = { text: VALUE, count };
    const headers = { authorization: `Bearer ${VALUE}`, 'x-copy': VALUE };
    seen.push(
      (await server.api('POST', `/hooks/w?copy=${VALUE}`, inputs, headers)).body,
      await server.run('w', inputs),
      await call(client, 'w', inputs),
    );
  }
  const runs = await server.get('/api/runs');
  for (const { run } of runs) {
    seen.push(await server.reached(run), await project.cli('receipt', run));
    for (const part of ['steps', 'steps?path=large', 'logs', 'events'])
      seen.push(await server.get(`/api/runs/${run}/${part}`));
  }
  for (const path of ['/api/runs', '/api/deliveries', '/api/status', '/api/workflows/w', '/metrics'])
    seen.push(await server.get(path));
  await client.close();
  await server.stop();
  const endings = (await project.json('runs')).map(({ status, error }) => error?.code ?? status);
  assert.equal(endings.sort(), [...Array(3).fill('exit_code'), ...Array(3).fill('succeeded')]);
  assert.match(JSON.stringify(seen), '[masked:PLANTED]');
  const places = [
    ...seen.map((one) => JSON.stringify(one)),
    server.process.stdout,
    server.process.stderr,
    project.stored(),
  ];
  assert.equal(
    places.flatMap((text) => text.match(new RegExp(`.{0,120}${VALUE}`)) ?? []),
    [],
  );
});

test.run();
