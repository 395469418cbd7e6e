import { readFileSync } from 'node:fs';
import { codeOf } from '../values/errors.ts';

/** State and process group from /proc, which come after the program's name in brackets. */
export function linuxStatus(pid: number | string): { zombie: boolean; group: number } {
  const [state, , group] = readFileSync(`/proc/${pid}/stat`, 'latin1')
    .replace(/^.*\) /s, '')
    .split(' ');
  return { zombie: state === 'Z', group: Number(group) };
}

export function isAlive(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return process.platform !== 'linux' || !linuxStatus(pid).zombie;
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}
