import type { Closable } from '../contract/context.ts';
import type { Armed, Registry } from '../server/registry.ts';
import type { Items } from '../store/items.ts';
import { canonical } from '../values/json.ts';

/** Something that watches for events while the server is up. */
export interface TriggerSource extends Closable {
  /** Brings it in line with the registry, at the start and after each reload. */
  sync(): void | Promise<void>;
}

/** The armed triggers of one kind, under names that last for as long as a trigger means the same. */
export function byIdentity(registry: Registry, kind: string): Map<string, Armed> {
  const all = new Map<string, Armed>();
  for (const armed of registry.armed(kind)) {
    const { value, options } = armed.trigger;
    let identity = canonical([armed.workflow, value, options.timezone]);
    while (all.has(identity)) identity += '+';
    all.set(identity, armed);
  }
  return all;
}

/**
 * Forgets the positions of triggers that were removed or switched off, so that one that comes back does not make up for
 * the time in between. A workflow that is only broken keeps its position.
 */
export function forgetOthers(positions: Items, armed: ReadonlyMap<string, Armed>, registry: Registry): string[] {
  const isBroken = (identity: string): boolean => {
    const found = registry.workflows.get(JSON.parse(identity.replace(/\++$/, ''))[0]);
    return found !== undefined && found.plan === undefined;
  };
  const gone = positions
    .all()
    .map(([identity]) => identity)
    .filter((identity) => !armed.has(identity) && !isBroken(identity));
  for (const identity of gone) positions.delete(identity);
  return gone;
}
