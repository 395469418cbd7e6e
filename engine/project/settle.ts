import type { Store } from '../store/store.ts';
import { identityOf, setTenant, tenantOf } from './folders.ts';

/** Records whose store this is. After a move, its runs go on in the new folder. */
export function settleIn(store: Store, projectDir: string): void {
  const before = tenantOf(store.dir);
  const identity = identityOf(projectDir);
  if (before?.dir === projectDir && before.identity === identity) return;
  const hasMoved = before !== undefined && before.dir !== projectDir;
  if (hasMoved) {
    // The runs come first: after a crash or a failed commit, the move is noticed again.
    store.db.write(() => store.db.run('UPDATE runs SET project = ?', projectDir));
    store.db.commit();
    if (store.db.get('SELECT 1 FROM runs WHERE project != ? LIMIT 1', projectDir)) return;
  }
  const former = [before?.dir, ...(before?.former ?? [])].flatMap((dir) => (dir && dir !== projectDir ? [dir] : []));
  setTenant(store.dir, { dir: projectDir, identity, former });
}
