import { sep } from 'node:path';
import type { Closable } from '../contract/context.ts';
import { sectionOf, server } from '../project/settings.ts';
import { watchPaths } from '../system/watch.ts';
import { messageOf } from '../values/errors.ts';
import type { Service } from './service.ts';

/** A save is often several writes. Files are read once they have been quiet for this long. */
const QUIET_MS = 200;

/** Reloads the registry when a file that it depends on changes. */
export async function startHotReload({ registry, runtime, log }: Service): Promise<Closable> {
  let timer: NodeJS.Timeout | undefined;
  let watcher: Closable | undefined;
  let watched = '';
  const onError = (error: unknown): void =>
    log('error', 'changed files cannot be reloaded', { problem: messageOf(error) });
  const reload = (): void => {
    if (sectionOf(runtime.config, server).reload === 'auto') registry.reload().catch(onError);
  };
  const onFile = (): void => {
    clearTimeout(timer);
    timer = setTimeout(reload, QUIET_MS);
  };
  const rewatch = async (): Promise<void> => {
    const targets = registry.sources;
    if (targets.join('\n') === watched) return;
    watched = targets.join('\n');
    await watcher?.close();
    const skips = (path: string): boolean => path.endsWith(`${sep}node_modules`) || path.endsWith(`${sep}.git`);
    watcher = await watchPaths({ targets, home: runtime.project.projectDir, skips, onFile, onError });
  };
  registry.listeners.add(rewatch);
  await rewatch();
  return {
    async close() {
      registry.listeners.delete(rewatch);
      await watcher?.close();
      clearTimeout(timer);
    },
  };
}
