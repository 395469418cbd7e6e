import { hostname } from 'node:os';
import type { RunRow } from '../../store/runs.ts';
import type { Store } from '../../store/store.ts';
import { isAlive } from '../../system/alive.ts';
import { isObject } from '../../values/json.ts';

export const LEASE_MS = 15_000;
export const RENEW_MS = 3000;

/** With the start time in it, a restarted container that has the same process id is not taken for its former self. */
const thisProcess = (): string => `${hostname()}/${process.pid}/${Math.round(performance.timeOrigin)}`;

export function newOwner(): string {
  return `${thisProcess()}/${Math.random().toString(36).slice(2, 8)}`;
}

/** On this machine a dead process is known at once. On another, only its lease tells. */
export function hasExited(owner: string): boolean {
  const [host, pid] = owner.split('/');
  if (host !== hostname()) return false;
  return Number(pid) === process.pid ? !owner.startsWith(thisProcess()) : !isAlive(Number(pid));
}

export function isAbandoned({ owner, lease_until }: Pick<RunRow, 'owner' | 'lease_until'>): boolean {
  return owner !== null && ((lease_until ?? 0) < Date.now() || hasExited(owner));
}

export type Presence = { supplier: string; url: string; until: number };

/** A server that is up on this store, and would take this supplier's runs. */
export function liveServer(store: Store, supplier?: string): Presence | undefined {
  for (const [owner, value] of store.items('servers').all()) {
    const presence = isObject(value) ? (value as Presence) : undefined;
    if (
      presence &&
      (supplier ?? presence.supplier) === presence.supplier &&
      !isAbandoned({ owner, lease_until: presence.until })
    )
      return presence;
  }
  return undefined;
}
