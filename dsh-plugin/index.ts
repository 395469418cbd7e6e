// The package's entry: the library, and the plugin as DSH loads it. Neither loads the engine until it is used.
import type { Context } from './dsh.ts';

export * from '../engine/index.ts';

export const name = 'tidegate';

/** A throw from here would end DSH. */
export async function apply(ctx: Context, config: unknown): Promise<void> {
  try {
    (await import('./plugin.ts')).start(ctx, config);
  } catch (error) {
    process.stderr.write(`tidegate: The plugin is off. ${error instanceof Error ? error.message : error}\n`);
  }
}
