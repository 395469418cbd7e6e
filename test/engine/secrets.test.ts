import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { localServer } from '../support/http.ts';
import { workflow } from '../support/project.ts';

const VALUE = 's3cr/et+"value-0042';

test('a secret reaches its step, and no journal, log, output, test or receipt', async () => {
  const server = await localServer((request, response) => response.end(JSON.stringify(request.headers)));
  const project = workflow(
    `
    inputs: { given: { type: string } }
    steps:
      - { id: early, shell: cat .env }
      - id: sent
        http: { url: "${server.url}", headers: { authorization: "Bearer \${{ secrets.PASS }}" } }
      - id: printed
        shell:
          script: printf %s "$P" | cut -c1-9 | tr -d '\\n'; sleep 0.1; printf %s "$P" | cut -c10-; printf 'u:%s' "$P" | base64 >&2
          env: { P: "\${{ secrets.PASS }}" }
      - { id: failed, continue_on_error: true, exec: [sh, -c, 'echo "$0" >&2; exit 1', "\${{ secrets.PASS }}"] }
    outputs:
      all: \${{ [inputs.given, steps.sent.json.authorization, steps.printed.stdout] }}
  `,
    { '.env': `PASS='${VALUE}'` },
  );
  const ran = await project.cli('run', 'w', `given=${VALUE}`, '--json');
  assert.is(server.requests[0].headers.authorization, `Bearer ${VALUE}`);
  assert.equal(ran.json.outputs.all, ['[masked:PASS]', 'Bearer [masked:PASS]', '[masked:PASS]']);
  const shown = [
    ran,
    await project.cli('logs', 'last'),
    await project.cli('show', 'last', '--steps'),
    await project.cli('receipt', 'last'),
    await project.cli('test', '--from-run', 'last'),
  ];
  const everything = [
    project.stored(),
    project.read('workflows/w.test.yml'),
    ...shown.flatMap(({ stdout, stderr }) => [stdout, stderr]),
  ].join();
  for (const form of ['value-0042', Buffer.from(`u:${VALUE}`).toString('base64').slice(4, 24)])
    assert.not.match(everything, form);
});

test('a write that is given masked text fails', async () => {
  const project = workflow(
    'steps:\n  - { id: a, file.read: .env }\n  - { id: copy, file.write: { path: .env, text: "${{ steps.a.text }}B=1" } }',
    { '.env': 'API_TOKEN=0123456789\n', 'workflows/other.yml': 'steps: [{ http: "${{ secrets.API_TOKEN }}" }]' },
  );
  assert.equal(
    [(await project.run('w')).error.code, project.read('.env')],
    ['masked_secret', 'API_TOKEN=0123456789\n'],
  );
});

test('a value in .env that no workflow uses as a secret leaves data alone', async () => {
  const project = workflow('steps: [{ id: a, file.read: row }]\noutputs: { v: "${{ steps.a.text }}" }', {
    '.env': 'SORT_KEY=created_at\nDB_PASSWORD=postgres',
    row: 'created_at postgres',
  });
  assert.is((await project.run('w')).outputs.v, 'created_at postgres');
});

test('a child inherits the environment less its secrets, also those of other workflows', async () => {
  const env = { PLAIN: 'kept', MY_TOKEN: 'x', db_password: 'x', OWN: 'x', OTHERS: 'x' };
  const project = workflow(
    'steps:\n  - { id: a, shell: env }\n  - exec: { command: ["true"], env: { A: "${{ secrets.OWN }}" } }\noutputs: { env: "${{ steps.a.stdout }}" }',
    { 'workflows/other.yml': 'steps: [{ http: "${{ secrets.OTHERS }}" }]' },
    env,
  );
  const names = (await project.run('w')).outputs.env.split('\n').map((line) => line.split('=')[0]);
  assert.equal(
    Object.keys(env).filter((name) => names.includes(name)),
    ['PLAIN'],
  );
});

test('data that looks like a reference stays text, and a missing secret says what to set', async () => {
  const project = workflow(
    `
    inputs: { text: { type: string } }
    steps:
      - file.write: { path: out, text: "\${{ inputs.text }} \${{ secrets.SHORT }}" }
      - exec: [echo, "\${{ secrets.ABSENT }}"]
  `,
    {},
    { SHORT: 'abc' },
  );
  const { error } = await project.run('w', 'text=${{ secrets.SHORT }}');
  assert.is(project.read('out'), '${{ secrets.SHORT }} abc');
  assert.equal([error.code, /ABSENT is not set.*\.env/.test(error.message)], ['missing_secret', true]);
});

test('in .env, a # inside a word belongs to the value', async () => {
  const env = ['A', 'B', 'C', 'D'].map((name) => `${name}: "\${{ secrets.${name} }}"`).join(', ');
  const project = workflow(`steps: [{ shell: { script: 'echo "$A|$B|$C|$D" > seen', env: { ${env} } } }]`, {
    '.env': '## A=old\nA=p#ss#word\nB=b##1 # a note\nC="x # y"# a note\nD=# none yet\nD=d\n',
  });
  await project.run('w');
  assert.is(project.read('seen'), 'p#ss#word|b##1|x # y|d\n');
});

test.run();
