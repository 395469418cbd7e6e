import { type ChildProcess, spawnSync } from 'node:child_process';
import { basename, delimiter, isAbsolute, join } from 'node:path';
import which from 'which';

type Variables = Record<string, string | undefined>;

/** Names have no case here, so a later variable replaces an earlier one however either is written. */
export function withoutShadowed(env: Variables): Variables {
  const byName = new Map(Object.entries(env).map((variable) => [variable[0].toUpperCase(), variable]));
  return Object.fromEntries(byName.values());
}

/**
 * The file of a program that is given by its bare name. Windows would look in the working folder first, and that may be
 * a stranger's repository with a `git.cmd` in it.
 */
export function programOnPath(program: string, env: Variables): string {
  if (basename(program) !== program) return program;
  const [, path = ''] = Object.entries(env).find(([name]) => name.toUpperCase() === 'PATH') ?? [];
  for (const dir of path.replaceAll('"', '').split(delimiter).filter(isAbsolute)) {
    const file = which.sync(join(dir, program), { nothrow: true });
    if (file) return file;
  }
  throw Object.assign(new Error(`${program} is not on the PATH.`), { code: 'ENOENT' });
}

/** Once the child has exited, its id may be another program's, and no longer leads to its children. */
export function endTree(child: ChildProcess): void {
  if (child.exitCode !== null || child.signalCode !== null) return;
  const taskkill = join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', 'taskkill.exe');
  spawnSync(taskkill, ['/pid', String(child.pid), '/t', '/f'], { stdio: 'ignore', windowsHide: true });
  // A policy may forbid taskkill, and the step must end all the same.
  child.kill();
}
