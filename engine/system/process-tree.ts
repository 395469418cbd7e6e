import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { linuxStatus } from './alive.ts';
import { markerVariable } from './marker.ts';
import { pause } from './timer.ts';

const KILL_GRACE_MS = 2000;
let termGraceMs = 2000;

/** From now on, processes are ended by force at once. */
export function withdrawGrace(): void {
  termGraceMs = 0;
}

interface Member {
  pid: number;
  group: number;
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
  const start = performance.now();
  let forcedAt: number | undefined;
  for (let round = 0; ; round++) {
    const found = (process.platform === 'linux' ? linuxMembers : bsdMembers)(isMarked, groups);
    const members = found.filter(({ pid }) => pid !== process.pid);
    const now = performance.now();
    if (members.length === 0 || now - (forcedAt ?? now) >= KILL_GRACE_MS) return members;
    for (const { pid, group } of members) if (pid === group) groups.add(group);
    if (now - start >= termGraceMs) forcedAt ??= now;
    // A group gets its signal in one go, or a shell could see its child die and start its next command.
    const ownGroup = found.find(({ pid }) => pid === process.pid)?.group;
    const isWhole = (group: number): boolean => groups.has(group) && group !== ownGroup && group > 1;
    const targets = new Set(members.map(({ pid, group }) => (isWhole(group) ? -group : pid)));
    // SIGTERM is sent once: what a process starts in answer to it is its clean-up.
    if (round === 0 || forcedAt) for (const target of targets) send(target, forcedAt ? 'SIGKILL' : 'SIGTERM');
    await pause(Math.min(2 * 2 ** round, 100));
  }
}
