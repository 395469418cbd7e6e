import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { ROOT, Started, scratch } from '../support/project.ts';

const run = (cwd: string, command: string, ...args: string[]) =>
  execFileSync(command, args, { cwd, encoding: 'utf8', stdio: 'pipe' });

/** The working tree as a repository of its own, with nothing installed or built. */
function freshCheckout(): string {
  const dir = scratch();
  const files = run(ROOT, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard').split('\0');
  for (const file of files.filter((name) => name && existsSync(join(ROOT, name))))
    cpSync(join(ROOT, file), join(dir, file));
  run(dir, 'git', 'init', '-q');
  run(dir, 'git', 'add', '-A');
  run(dir, 'git', '-c', 'user.name=Test', '-c', 'user.email=test@localhost', 'commit', '-qm', 'Start here');
  return dir;
}

function installed(spec: string, ...flags: string[]) {
  const dir = scratch();
  writeFileSync(join(dir, 'package.json'), '{ "type": "module" }');
  run(dir, 'npm', 'install', '--no-audit', '--no-fund', '--prefer-offline', '--engine-strict', ...flags, spec);
  const options = { cwd: dir, env: { ...process.env, TIDEGATE_HOME: scratch() } };
  return {
    dir,
    options,
    cli: (...args: string[]) => new Started(join(dir, 'node_modules/.bin/tidegate'), args, options).done,
  };
}

function folderOfScreenshots(dir: string) {
  const days = {
    'new.png': 0,
    'second.PNG': 1,
    'third.png': 2,
    'old.png': 30,
    'old.txt': 30,
    'inner.png/old.png': 30,
    '../outside.png': 30,
  };
  mkdirSync(join(dir, 'inner.png'), { recursive: true });
  for (const [name, age] of Object.entries(days)) {
    writeFileSync(join(dir, name), '0123456789');
    const time = Date.now() / 1000 - age * 86400;
    utimesSync(join(dir, name), time, time);
  }
  symlinkSync('../outside.png', join(dir, 'link.png'));
  return () => readdirSync(dir).sort();
}

const checkout = freshCheckout();

test('on a fresh clone, npm start installs, builds and runs an example', () => {
  const digest = execFileSync('npm', ['start'], {
    cwd: checkout,
    encoding: 'utf8',
    stdio: 'pipe',
    env: { ...process.env, TIDEGATE_HOME: scratch() },
  });
  assert.match(digest, /## \d{4}-\d\d-\d\d\n- \w+ Start here/);
});

test('the packed package installs with scripts off, and screenshot-cleanup prunes a real folder', async () => {
  run(checkout, 'npm', 'pack');
  const { dir, cli, options } = installed(
    join(
      checkout,
      readdirSync(checkout).find((name) => name.endsWith('.tgz')),
    ),
    '--ignore-scripts',
  );
  const left = folderOfScreenshots(join(dir, 'shots'));
  const all = left();
  const cleanup = (...args: string[]) => cli('run', 'screenshot-cleanup', 'dir=shots', ...args);
  assert.match((await cleanup('--dry-run')).stdout, /Would delete 1 files? \(10 bytes\).*\n +old\.png\n/);
  assert.equal([(await cleanup('max_age_days=0', 'max_count=0', '--json')).json.outputs.deleted, left()], [0, all]);
  assert.equal((await cleanup('max_count=2', '--json')).json.outputs, { deleted: 2, freed_bytes: 20, kept: 2 });
  assert.equal(left(), ['inner.png', 'link.png', 'new.png', 'old.txt', 'second.PNG']);
  assert.ok(existsSync(join(dir, 'outside.png')) && existsSync(join(dir, 'shots/inner.png/old.png')));
  assert.is((await cli('run', 'screenshot-cleanup')).code, 0);

  mkdirSync(join(dir, 'steps'));
  const step = `import { defineStep } from 'tidegate';
    export default defineStep({ name: 'twice', description: '', effect: 'pure',
      input: { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] },
      output: { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] },
      run: ({ n }) => ({ n: 2 * n }) });`;
  writeFileSync(join(dir, 'steps/twice.mjs'), step);
  writeFileSync(join(dir, 'w.yml'), 'steps: [{ id: a, twice: { n: 4 } }]\noutputs: { n: "${{ steps.a.n }}" }');
  const program = "import { runWorkflow } from 'tidegate'; console.log((await runWorkflow('w.yml')).outputs.n)";
  assert.is((await new Started(process.execPath, ['--input-type=module', '-e', program], options).done).stdout, '8\n');

  writeFileSync(join(dir, 'typed.ts'), step.replace('2 * n', 'n.length'));
  const flags = ['--noEmit', '--strict', '--skipLibCheck', '--module', 'nodenext', 'typed.ts'];
  assert.match(
    (await new Started(join(ROOT, 'node_modules/.bin/tsc'), flags, options).done).stdout,
    /^typed\.ts.*'length' does not exist on type 'number'\.\n$/,
  );
});

test('it installs from a git URL', async () => {
  const { cli } = installed(`git+${pathToFileURL(checkout)}`);
  assert.is((await cli('run', 'screenshot-cleanup', '--json')).json.status, 'succeeded');
});

test.run();
