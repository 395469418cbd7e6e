import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { StepError } from '../values/errors.ts';

/** Git for Windows puts `cmd` on the PATH, and keeps `sh` in the `bin` beside it. */
function windowsShell(): string {
  const { PATH = '', ProgramFiles = '' } = process.env;
  const gitFolders = PATH.split(delimiter).filter((dir) => existsSync(join(dir, 'git.exe')));
  const roots = [...gitFolders.flatMap((dir) => [join(dir, '..'), join(dir, '..', '..')]), join(ProgramFiles, 'Git')];
  const shell = roots.map((root) => join(root, 'bin', 'sh.exe')).find((file) => existsSync(file));
  if (shell) return shell;
  throw new StepError('not_found', 'Shell scripts need the sh of Git for Windows. Install Git, or use exec.', {
    permanent: true,
  });
}

/** The command that runs a script and stops at its first failure. */
export function shellCommand(script: string): string[] {
  return [process.platform === 'win32' ? windowsShell() : '/bin/sh', '-e', '-c', script];
}
