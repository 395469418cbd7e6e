import { existsSync } from 'node:fs';
import { dirname, resolve, sep } from 'node:path';
import { watch } from 'chokidar';

export interface Watching {
  /** Folders and files. They need not exist yet. */
  targets: readonly string[];
  /** A folder that is sure to last. Targets inside it are watched from there, so that they may go and come back. */
  home: string;
  /** Leaves out something inside a target. */
  skips?(path: string): boolean;
  /** Also called for each file that is there at the start. */
  onFile(path: string): void;
  onError(error: unknown): void;
}

function ancestorsOf(path: string): string[] {
  return path === dirname(path) ? [] : [dirname(path), ...ancestorsOf(dirname(path))];
}

/** Resolves once the watch is in place. */
export async function watchPaths({
  targets,
  home,
  skips,
  onFile,
  onError,
}: Watching): Promise<{ close(): Promise<void> }> {
  const wanted = new Set(targets);
  const onTheWay = new Set(targets.flatMap(ancestorsOf));
  const roots = new Set(
    targets.map((target) =>
      `${target}${sep}`.startsWith(home + sep) ? home : (ancestorsOf(target).find(existsSync) ?? target),
    ),
  );
  const ignored = (given: string): boolean => {
    const path = resolve(given);
    if (wanted.has(path) || onTheWay.has(path)) return false;
    return !ancestorsOf(path).some((above) => wanted.has(above)) || skips?.(path) === true;
  };
  const watcher = watch([...roots], { ignored, ignorePermissionErrors: true, atomic: false });
  watcher.on('all', (_event, path) => onFile(resolve(path))).on('error', onError);
  await new Promise<void>((ready) => watcher.once('ready', ready));
  return watcher;
}
