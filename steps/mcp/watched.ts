import type { ProjectContext, Spawned, SpawnOptions } from '../../engine/contract/index.ts';

/** Nothing is ever written to its input, which ends only when this process has died. */
const WATCHER = 'read -r line; kill -s TERM -- "-$1" && sleep 2 && kill -s KILL -- "-$1"';

/**
 * Starts a server that cannot outlive this process. Runs share it, so no run's next owner would end it after a crash.
 * Windows ends a process's children with it, and needs no watcher.
 */
export async function spawnWatched(
  command: readonly string[],
  options: SpawnOptions,
  context: ProjectContext,
): Promise<Spawned> {
  const server = await context.spawn(command, options);
  if (process.platform === 'win32') return server;
  try {
    const watcher = await context.spawn(['/bin/sh', '-c', WATCHER, 'watcher', String(server.child.pid)]);
    return {
      child: server.child,
      async close() {
        await server.close();
        await watcher.close();
      },
    };
  } catch (error) {
    await server.close();
    throw error;
  }
}
