import { join } from 'node:path';
import { build, type ChunkingContext, type OutputChunk } from 'rolldown';
import { ROOT } from './catalog.ts';

/** These have native parts, or read files of their own package, so they stay outside the bundle. */
const EXTERNAL = ['@photostructure/sqlite', 'playwright-core', /^@temporalio\//];
const MAIN = join(ROOT, 'engine/cli/main.ts');
/** With what they import, these are all that a run of a cached plan needs. */
const RUN = ['engine/cli/commands/run.ts', 'steps/core/index.ts'].map((file) => join(ROOT, file));

function runChunk(id: string, modules: ChunkingContext): string | undefined {
  return RUN.includes(id) || modules.getModuleInfo(id)?.importers.includes(MAIN) ? 'run' : undefined;
}

/**
 * Bundles code for Node as `NAME.cjs` and the chunks that those load on demand. A short run is mostly the loading of
 * code, so it gets one chunk, and in CommonJS, which Node loads much faster than ES modules.
 */
export async function bundleForNode(
  input: Record<string, string>,
  dir: string,
  stamp: { version: string; id: string },
): Promise<OutputChunk[]> {
  const { output } = await build({
    cwd: ROOT,
    input,
    platform: 'node',
    external: EXTERNAL,
    preserveEntrySignatures: 'allow-extension',
    checks: { ineffectiveDynamicImport: false },
    resolve: {
      mainFields: ['module', 'main'],
      alias: {
        // The same parser, less the debugging switch for which its Node build reads the environment at every token.
        yaml: join(ROOT, 'node_modules/yaml/browser/index.js'),
        // cron-parser requires it and we import it, which would be two copies.
        luxon: join(ROOT, 'node_modules/luxon/build/es6/luxon.mjs'),
      },
    },
    plugins: [
      {
        // A default import of `process` copies all its properties, which makes Node load what is behind them.
        name: 'global-process',
        resolveId: {
          filter: { id: /^node:process$/ },
          handler: (_id, _from, { kind }) => (kind === 'import-statement' ? '\0process' : null),
        },
        load: { filter: { id: /^\0process$/ }, handler: () => 'export default process;' },
      },
    ],
    transform: { target: 'node20', define: { __BUILD__: JSON.stringify(stamp) } },
    output: {
      dir,
      format: 'cjs',
      exports: 'named',
      strict: true,
      entryFileNames: '[name].cjs',
      chunkFileNames: '[name]-[hash].cjs',
      comments: false,
      minify: { compress: true, mangle: { keepNames: true } },
      codeSplitting: {
        groups: [{ name: runChunk, debugName: 'run' }],
      },
    },
  });
  return output.filter((file) => file.type === 'chunk');
}
