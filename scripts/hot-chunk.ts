import { readFileSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import type { Metafile, Plugin } from 'esbuild';
import { ROOT } from './catalog.ts';

/** With what they import, these are all that a run of a cached plan needs. Nothing imports them statically. */
const HOT = ['engine/cli/commands/run.ts', 'steps/core/index.ts'];

function closureOf({ inputs }: Metafile, roots: readonly string[]): Set<string> {
  const files = new Set(roots);
  for (const file of files) {
    for (const { path, kind } of inputs[file]?.imports ?? []) if (kind !== 'dynamic-import') files.add(path);
  }
  return files;
}

/**
 * The bundler makes a chunk for each set of entry points that share some code, and loading sixty small chunks took a
 * third of a short run. Once every entry point imports the hot modules, they all land in one chunk.
 */
export function hotChunk(firstPass: Metafile): Plugin {
  const hot = closureOf(firstPass, HOT);
  const entries = new Set(Object.values(firstPass.outputs).map(({ entryPoint }) => entryPoint));
  const imports = HOT.map((file) => `import ${JSON.stringify(join(ROOT, file))};`).join('');
  return {
    name: 'hot-chunk',
    setup(build) {
      build.onLoad({ filter: /\.ts$/ }, ({ path }) => {
        const file = relative(ROOT, path).replaceAll(sep, '/');
        if (!entries.has(file) || (hot.has(file) && !HOT.includes(file))) return undefined;
        return { contents: `${readFileSync(path, 'utf8')}\n${imports}`, loader: 'ts' };
      });
    },
  };
}
