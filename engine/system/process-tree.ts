import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { linuxStatus } from './alive.ts';
import { pause } from './timer.ts';

const TERM_GRACE_MS = 2000;
const KILL_GRACE_MS = 2000;

interface Member {
  pid: number;
  group: number;
}

/**
 * Every child of a step carries this variable in its environment. That finds the step's processes after they have left
 * their process group, and after a crash that came before any process id could be written down.
 */
export function markerVariable(marker: string): string {
  return `TIDEGATE_STEP_${marker}`;
}

function linuxMembers(isMarked: (environment: string) => boolean, groups: ReadonlySet<number>): Member[] {
  return readdirSync('/proc').flatMap((name) => {
    if (!/^\d+$/.test(name)) return [];
    try {
      const { zombie, group } = linuxStatus(name);
      const ours = !zombie && (groups.has(group) || isMarked(readFileSync(`/proc/${name}/environ`, 'latin1')));
      return ours ? [{ pid: Number(name), group }] : [];
    } catch {
      // It has just ended, or it is another user's.
      return [];
    }
  });
}

function bsdMembers(isMarked: (environment: string) => boolean, groups: ReadonlySet<number>): Member[] {
  const options = ['-axww', process.platform === 'darwin' ? '-E' : '-e', '-o', 'pid=,pgid=,state=,command='];
  const table = execFileSync('ps', options, { encoding: 'latin1', maxBuffer: 2 ** 28 });
  return table.split('\n').flatMap((line) => {
    const [pid, group, state] = line.trim().split(/\s+/, 3);
    const ours = state && !state.startsWith('Z') && (groups.has(Number(group)) || isMarked(line));
    return ours ? [{ pid: Number(pid), group: Number(group) }] : [];
  });
}

function send(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It ended by itself in the meantime, or it is another user's.
  }
}

/**
 * Ends the process groups of `leaders` and every process whose marker starts with one of these: politely first, then by
 * force. Gives those that it could not end.
 */
export async function endProcesses(markers: readonly string[], leaders: readonly number[] = []): Promise<Member[]> {
  // Windows shows no other process's environment.
  if (process.platform === 'win32') return [];
  const variables = markers.map(markerVariable);
  const isMarked = (environment: string): boolean => variables.some((variable) => environment.includes(variable));
  const groups = new Set(leaders);
  const asked = new Set<number>();
  const start = performance.now();
  for (let wait = 2; ; wait = Math.min(wait * 2, 100)) {
    const found = (process.platform === 'linux' ? linuxMembers : bsdMembers)(isMarked, groups);
    const members = found.filter(({ pid }) => pid !== process.pid);
    if (members.length === 0 || performance.now() - start >= TERM_GRACE_MS + KILL_GRACE_MS) return members;
    const force = performance.now() - start >= TERM_GRACE_MS;
    // Leaders go first, or a shell could see its child die and start its next command.
    for (const { pid, group } of members.sort((a, b) => Number(b.pid === b.group) - Number(a.pid === a.group))) {
      if (pid === group) groups.add(group);
      if (force || !asked.has(pid)) send(pid, force ? 'SIGKILL' : 'SIGTERM');
      asked.add(pid);
    }
    await pause(wait);
  }
}
