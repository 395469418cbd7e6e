import { readFileSync } from 'node:fs';
import { codeOf } from '../values/errors.ts';

/** State, process group and start from /proc, which come after the program's name in brackets. */
export function linuxStatus(pid: number | string): { zombie: boolean; group: number; start: number } {
  const fields = readFileSync(`/proc/${pid}/stat`, 'latin1')
    .replace(/^.*\) /s, '')
    .split(' ');
  return { zombie: fields[0] === 'Z', group: Number(fields[2]), start: Number(fields[19]) };
}

export function isAlive(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return process.platform !== 'linux' || !linuxStatus(pid).zombie;
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}
