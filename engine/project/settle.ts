import type { Store } from '../store/store.ts';
import { identityOf, placeOf, setTenant, tenantOf } from './folders.ts';

/** Records whose store this is, and gives the project's place. After a move, its runs go on in the new folder. */
export function settleIn(store: Store, projectDir: string): string {
  const before = tenantOf(store.dir);
  const [place, identity] = [placeOf(projectDir), identityOf(projectDir)];
  if (before?.dir === place && before.identity === identity && [place, ...before.former].includes(projectDir))
    return place;
  if (before !== undefined && before.dir !== place) {
    // The runs come first: after a crash or a failed commit, the move is noticed again.
    store.db.write(() => store.db.run('UPDATE runs SET project = ?', place));
    store.db.commit();
    if (store.db.get('SELECT 1 FROM runs WHERE project != ? LIMIT 1', place)) return place;
  }
  const all = new Set([projectDir, before?.dir ?? place, ...(before?.former ?? [])]);
  setTenant(store.dir, { dir: place, identity, former: [...all].filter((dir) => dir !== place) });
  return place;
}
