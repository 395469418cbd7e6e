// A file that lists the process groups of a run's commands. It finds those that have cleared their environment, and with
// it their marker. It is never synced, since a loss of power ends the processes too.
import { execFileSync } from 'node:child_process';
import { appendFileSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { dirname, sep } from 'node:path';
import { isAlive, linuxStatus } from './alive.ts';
import { makePrivateDir, readIfPresent } from './files.ts';

/** `ps` gives a start in whole seconds, and a group is noted a moment after its start. */
const PS_SLACK_MS = 1500;

let bootId: string | undefined;

export const ledgerOf = (stateDir: string, run: string): string => `${stateDir}${sep}groups${sep}${run}`;

/** Tells a process from any other with its id: a later one, or one in another container that shares the state folder. */
function stampOf(pid: number): string {
  // Elsewhere only `ps` knows a start, and it costs as much as the command.
  if (process.platform !== 'linux') return String(Date.now());
  bootId ??= readFileSync('/proc/sys/kernel/random/boot_id', 'latin1').trim();
  return `${linuxStatus(pid).start}@${bootId}`;
}

function isSameProcess(pid: number, noted: string): boolean {
  try {
    if (process.platform === 'linux') return stampOf(pid) === noted;
    if (!isAlive(pid)) return false;
    const env = { ...process.env, LC_ALL: 'C', TZ: 'UTC' };
    const start = execFileSync('ps', ['-o', 'lstart=', '-p', String(pid)], { encoding: 'latin1', env });
    const lag = Number(noted) - Date.parse(`${start.trim()} UTC`);
    return lag >= 0 && lag < PS_SLACK_MS;
  } catch {
    // It has ended.
    return false;
  }
}

/** Call it in the turn that started the leader, in which its id cannot yet be another's. */
export function noteGroup(ledger: string, marker: string, leader: number): void {
  try {
    if (!existsSync(ledger)) makePrivateDir(dirname(ledger));
    appendFileSync(ledger, `${marker} ${leader} ${stampOf(leader)}\n`, { mode: 0o600 });
  } catch {
    // The command is running, and must not be given up for a full disk. Its marker remains.
  }
}

/** The groups whose marker starts with one of these, and whose leader is still the process that was noted. */
export function liveGroups(ledger: string, markers: readonly string[]): number[] {
  return (readIfPresent(ledger)?.toString() ?? '').split('\n').flatMap((line) => {
    const [marker = '', leader, noted = ''] = line.split(' ');
    return markers.some((start) => marker.startsWith(start)) && isSameProcess(Number(leader), noted)
      ? Number(leader)
      : [];
  });
}

export function dropLedger(ledger: string): void {
  if (existsSync(ledger)) rmSync(ledger, { force: true });
}
