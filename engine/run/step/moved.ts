import { sha256 } from '../../contract/hash.ts';
import { isWrite } from '../../contract/step.ts';
import { planPathOf, recordOf } from '../interpreter/paths.ts';
import { type Entry, type Journal, memoEntry } from '../journal.ts';

/**
 * An edit may move an item to another place in its list, and so to another path. Before a reload, each finished write
 * of a loop is therefore also filed under its step and its arguments.
 */
export const MOVABLE = recordOf('', 'movable');

const fileOf = ({ path, action, args }: Pick<Entry, 'path' | 'action' | 'args'>): string =>
  `${MOVABLE}:${sha256(`${planPathOf(path)} ${action} ${args}`).slice(0, 32)}`;

/** Items with equal arguments are told apart only by their place, so those are left out. */
export function fileMovable(entries: readonly Entry[], withOutput: (path: string) => Entry | undefined): Entry[] {
  const writes = entries.filter(
    ({ kind, status, effect, path }) =>
      kind === 'step' && status === 'succeeded' && isWrite(effect) && /\/\d/.test(path),
  );
  const paths = new Map<string, string | undefined>();
  for (const entry of writes) paths.set(fileOf(entry), paths.has(fileOf(entry)) ? undefined : entry.path);
  const filed = [...paths].flatMap(([file, path]) => (path === undefined ? [] : [memoEntry(file, withOutput(path))]));
  return filed.length > 0 ? [memoEntry(MOVABLE), ...filed] : [];
}

/** Moves the finished write with these arguments, if one is filed, to its new path. */
export function takeMoved(journal: Journal, wanted: Pick<Entry, 'path' | 'action' | 'args'>): Entry | undefined {
  const filed = journal.get(MOVABLE) && (journal.get(fileOf(wanted))?.output as Entry | undefined);
  if (!filed) return undefined;
  const moved = { ...filed, path: wanted.path };
  journal.put(moved);
  journal.put(memoEntry(fileOf(wanted)));
  return moved;
}
