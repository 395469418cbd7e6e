// A kill loses nothing that the system has been given, synced or not. Only the system calls show what a power cut would.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { CLI, Started, until, workflow } from '../support/project.ts';
import { TestServer, TOKEN } from '../support/server.ts';
import { debianPackage, needs } from '../support/tools.ts';

await needs('strace', () => debianPackage('strace'));

const STRACE = ['-D', '-f', '-y', '-o', 'trace', '-e', 'trace=write,writev,pwrite64,fsync,fdatasync,execve'];
const STORED = /(write|sync)\w*\(\d+<[^>]*\/(tidegate\.db-wal|values)>/;
const ACT = /HTTP\/1\.1 20[02]|execve\(.*"touch done"/;

test('the store is synced before each reply, and before a step acts', async () => {
  const project = workflow(
    'inputs: { text: { type: string } }\nsteps: [{ shell: touch done }]',
    {},
    { TIDEGATE_TOKEN: TOKEN },
  );
  const started = new Started('strace', [...STRACE, process.execPath, CLI, 'serve', '--port', '0'], {
    cwd: project.dir,
    env: project.env,
  });
  const server = new TestServer(started, await until(() => /listening on (\S+)/.exec(started.stdout)?.[1]), TOKEN);
  for (const size of [1, 20_000]) assert.is((await server.run('w', { text: 'x'.repeat(size) })).status, 'succeeded');
  await server.stop();

  const unsynced = new Set<string>();
  let synced = new Set<string>();
  const acts: string[][] = [];
  for (const line of project.lines('trace')) {
    const [, call, file] = STORED.exec(line) ?? [];
    if (call === 'write') unsynced.add(file);
    if (call === 'sync' && unsynced.delete(file)) synced.add(file);
    if (line.includes('listening on')) synced = new Set();
    if (!ACT.test(line)) continue;
    if (line.includes('HTTP')) assert.equal([...unsynced], [], line);
    acts.push([...synced].sort());
    synced = new Set();
  }
  const log = 'tidegate.db-wal';
  assert.equal(acts, [[log], [log], [log, 'values'], [log]]);
});

test.run();
