import { existsSync, statSync } from 'node:fs';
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

type Watcher = { close(): Promise<void> };

const SWAP_CHECK_MS = 500;

function ancestorsOf(path: string): string[] {
  return path === dirname(path) ? [] : [dirname(path), ...ancestorsOf(dirname(path))];
}

async function startWatcher({ targets, home, skips, onFile, onError }: Watching): Promise<Watcher> {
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

function identityOf(path: string): string {
  try {
    const found = statSync(path);
    return found.isDirectory() ? `${found.ino} ${found.birthtimeMs}` : '';
  } catch {
    return '';
  }
}

/**
 * Resolves once the watch is in place. The system watches a folder, not its name, so the watch starts anew when another
 * folder takes a target's place.
 */
export async function watchPaths(watching: Watching): Promise<Watcher> {
  const identities = (): string => watching.targets.map(identityOf).join();
  let watched = identities();
  let current = startWatcher(watching);
  await current;
  const timer = setInterval(() => {
    if (watched === identities()) return;
    watched = identities();
    current = current.then((watcher) => watcher.close()).then(() => startWatcher(watching));
  }, SWAP_CHECK_MS);
  return {
    async close() {
      clearInterval(timer);
      await (await current).close();
    },
  };
}
