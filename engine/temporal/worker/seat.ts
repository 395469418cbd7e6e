import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { lock } from 'proper-lockfile';
import writeAtomically from 'write-file-atomic';
import { hasExited, newOwner } from '../../run/durable/owner.ts';
import { makePrivateDir, readIfPresent } from '../../system/files.ts';
import { codeOf } from '../../values/errors.ts';

const STALE_MS = 5000;

/** A worker's name and folder. Both outlive its process, so that a restarted worker gets back the runs tied to it. */
export interface Seat {
  id: string;
  dir: string;
  release(): Promise<void>;
}

/** Workers that share a state folder each take the first seat in it that no live process has. */
export async function takeSeat(stateDir: string): Promise<Seat> {
  for (let number = 1; ; number++) {
    const dir = makePrivateDir(join(stateDir, 'workers', String(number)));
    const read = (name: string) => readIfPresent(join(dir, name))?.toString();
    const holder = read('holder');
    const isAlive = holder?.startsWith(`${hostname()}/`) && !hasExited(holder);
    // The lock of a worker that was killed takes a while to go stale.
    const retries = { retries: isAlive ? 0 : 8, factor: 1, minTimeout: STALE_MS / 5 };
    const release = await lock(dir, { stale: STALE_MS, retries, onCompromised() {} }).catch((error) =>
      codeOf(error) === 'ELOCKED' ? undefined : Promise.reject(error),
    );
    if (!release) continue;
    const id = read('id') ?? `${hostname().replace(/[^\w.-]/g, '_')}-${randomBytes(4).toString('hex')}`;
    await writeAtomically(join(dir, 'id'), id);
    await writeAtomically(join(dir, 'holder'), newOwner());
    return { id, dir, release };
  }
}
