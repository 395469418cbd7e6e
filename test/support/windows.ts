// The command line on Node for Windows: natively there, and under Wine elsewhere.
import { spawnSync } from 'node:child_process';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { CLI, Started, scratch, TestProject } from './project.ts';
import { condaPrefix, debianPackage, must, onPath } from './tools.ts';

/** How Wine names a path of the host. */
const onDriveZ = (path: string) => `Z:${path.replaceAll('/', '\\')}`;

async function wine() {
  if (!onPath('wine')) for (const name of ['wine64', 'wine']) await debianPackage(name);
  const node = join(await condaPrefix('nodejs=22', 'win-64'), 'node.exe');
  const env = {
    WINEPREFIX: scratch(),
    WINEPATH: onDriveZ(dirname(node)),
    WINEDEBUG: '-all',
    // Wine would offer to download these two.
    WINEDLLOVERRIDES: 'mscoree,mshtml=',
  };
  const options = { env: { ...process.env, ...env }, stdio: 'ignore' as const };
  // This ends only the processes of that prefix, and has to come before its folder goes.
  process.prependListener('exit', () => spawnSync('wineserver', ['--kill'], options));
  must('wineserver', ['--persistent'], options);
  must('wine', ['winecfg', '-v', 'win10'], options);
  return { node, env };
}

/** Gives the maker of projects whose commands run on Windows. */
export async function windowsProjects() {
  if (process.platform === 'win32') return (files = {}) => new TestProject(files);
  const { node, env } = await wine();
  return (files = {}) => {
    const project = new TestProject(files, env);
    project.env.TIDEGATE_HOME = onDriveZ(project.home);
    project.start = (...args) => {
      // Node for Windows cannot write to the host's pipes.
      const outputs = ['stdout', 'stderr'].map((name) => ({ name, file: join(scratch(), name) }));
      const descriptors = outputs.map(({ file }) => openSync(file, 'w'));
      const options = { cwd: project.dir, env: project.env, stdio: ['ignore' as const, ...descriptors] };
      const started = new Started('wine', [node, onDriveZ(CLI), ...args], options);
      descriptors.forEach(closeSync);
      for (const { name, file } of outputs)
        Object.defineProperty(started, name, { get: () => readFileSync(file, 'utf8') });
      return started;
    };
    return project;
  };
}
