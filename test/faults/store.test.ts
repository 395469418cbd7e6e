import { readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { CLI, Started, until, workflow } from '../support/project.ts';
import { serve, TestServer, TOKEN } from '../support/server.ts';

const { DatabaseSync } =
  process.getBuiltinModule('node:sqlite') ?? createRequire(import.meta.url)('@photostructure/sqlite');
const ECHO =
  'inputs: { text: { default: "" } }\nsteps: [{ id: a, set: { text: "${{ inputs.text }}" } }]\noutputs: { size: "${{ size(steps.a.text) }}" }';

/** A limit on the size of files makes writes fail just as a full disk does. */
const cramped = (project, ...args: string[]) =>
  new Started('sh', ['-c', 'trap "" XFSZ; ulimit -f 1024; exec "$@"', 'sh', process.execPath, CLI, ...args], {
    cwd: project.dir,
    env: project.env,
  });

test('on a full disk the server answers 503, and every run that it acknowledged is there afterwards', async () => {
  const project = workflow(ECHO, {}, { TIDEGATE_TOKEN: TOKEN });
  const process = cramped(project, 'serve', '--port', '0');
  const server = new TestServer(process, await until(() => /listening on (\S+)/.exec(process.stdout)?.[1]), TOKEN);
  const acknowledged: string[] = [];
  const refused = await until(async () => {
    const replies = await Promise.all(
      [2000, 3000, 20_000].map((size) =>
        server.api('POST', '/api/workflows/w/runs', { inputs: { text: 'x'.repeat(size) } }),
      ),
    );
    acknowledged.push(...replies.filter(({ status }) => status === 202).map(({ body }) => body.run));
    return replies.find(({ status }) => status !== 202);
  });
  assert.equal(
    [refused.status, /Free some disk space/.test(refused.body.error.message), acknowledged.length > 0],
    [503, true, true],
  );
  assert.is((await server.request('/healthz')).status, 200);
  await server.kill();
  const roomy = await serve(project);
  for (const run of acknowledged) assert.is((await roomy.reached(run)).status, 'succeeded');
  await roomy.stop();
});

test('on a full disk a run stops before its next write, and can be resumed', async () => {
  const project = workflow(
    'steps:\n  - shell: echo one >> log\n  - set: { large: "${{ range(300000) }}" }\n  - shell: echo two >> log',
  );
  const { code, stderr } = await cramped(project, 'run', 'w').done;
  assert.equal([code, /Free some disk space/.test(stderr), project.lines('log')], [1, true, ['one']], stderr);
  assert.is((await project.json('resume', 'last')).status, 'succeeded');
  assert.equal(project.lines('log'), ['one', 'two']);
});

test('on a full disk state does not change unless its earlier value is on record', async () => {
  const project = workflow(`
    inputs: { size: { type: integer } }
    steps: [{ id: seen, state.set: { key: k, value: "\${{ range(inputs.size) }}" } }]
    outputs: { before: "\${{ size(steps.seen.previous) }}", changed: "\${{ steps.seen.changed }}" }
  `);
  await project.cli('run', 'w', 'size=300000');
  assert.match((await cramped(project, 'run', 'w', 'size=1').done).stderr, 'Free some disk space');
  assert.equal((await project.json('resume', 'last')).outputs, { before: 300_000, changed: true });
});

test('a locked, a damaged and a newer store each get a clear error, and are left as they are', async () => {
  const project = workflow(ECHO);
  await project.run('w');
  const file = join(project.stateDir, 'tidegate.db');
  const db = new DatabaseSync(file);
  db.exec('BEGIN IMMEDIATE');
  assert.match((await project.cli('run', 'w')).stderr, 'kept the store locked');
  assert.is((await project.json('runs')).length, 1);
  db.exec('ROLLBACK; PRAGMA user_version = 999');
  db.close();
  assert.match((await project.cli('run', 'w')).stderr, 'written by a newer Tidegate');
  const damaged = readFileSync(file).fill(7, 0, 200);
  writeFileSync(file, damaged);
  for (const command of [['run', 'w'], ['runs'], ['serve', '--port', '0'], ['doctor']]) {
    const { code, stdout, stderr } = await project.cli(...command);
    assert.equal([code, /store is damaged/.test(stdout + stderr)], [1, true], command.join(' '));
  }
  assert.ok(readFileSync(file).equals(damaged));
});

test('a value that was cut short and pages that were overwritten each get a clear error', async () => {
  const project = workflow('steps: [{ id: a, exec: [seq, 5000] }, { approval: Go }, { log: "${{ steps.a.stdout }}" }]');
  const { run } = await project.run('w');
  truncateSync(join(project.stateDir, 'runs', run, 'values'), 100);
  assert.match((await project.json('approve', run)).error.message, 'A stored value is missing');
  const file = join(project.stateDir, 'tidegate.db');
  const db = new DatabaseSync(file);
  db.exec('PRAGMA wal_checkpoint(TRUNCATE)');
  db.close();
  writeFileSync(file, readFileSync(file).fill(7, 2 * 4096));
  for (const command of [['run', 'w'], ['runs'], ['resume', run], ['serve', '--port', '0'], ['doctor']]) {
    const { code, stdout, stderr } = await project.cli(...command);
    assert.equal([code, /is damaged.*from a backup/s.test(stdout + stderr)], [1, true], `${command}: ${stderr}`);
  }
});

test('each limit holds under a cap of 256 MB on the heap', async () => {
  const files = {
    'workflows/items.yml':
      'steps: [{ id: a, each: "${{ range(100000) }}", set: { n: "${{ item }}" } }]\noutputs: { n: "${{ size(steps.a) }}" }',
    'workflows/flood.yml': 'steps: [{ shell: "head -c 300000000 /dev/zero | tr \'\\\\0\' x" }]',
    'workflows/value.yml':
      'steps: [{ id: a, file.read: big }, { set: { twice: "${{ steps.a.text + steps.a.text }}" } }]',
    'workflows/long.yml': `steps:\n${'  - log: a line that is only here to fill the file up to its limit, and a bit\n'.repeat(26_000)}`,
    big: 'x'.repeat(16 * 1024 * 1024),
  };
  const project = workflow(ECHO, files, { NODE_OPTIONS: '--max-old-space-size=256' });
  assert.equal((await project.run('items')).outputs, { n: 100_000 });
  assert.is((await project.run('flood')).status, 'succeeded');
  const { error } = await project.run('value');
  assert.equal([error.step, error.code], ['set#1', 'too_large']);
  assert.equal(await project.json('check', 'long'), []);
  const server = await serve(project);
  assert.is((await server.run('w', { text: 'x'.repeat(25 * 1024 * 1024 - 100) })).error.code, 'too_large');
  assert.equal((await server.run('w', { text: 'x'.repeat(15e6) })).outputs, { size: 15e6 });
  await server.stop();
});

test.run();
