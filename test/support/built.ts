import { cpSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { lazyBuiltins } from '../../scripts/bundle.ts';
import { ROOT, scratch } from './project.ts';

/**
 * Imports parts of the engine that the package does not export, for tests that try too many cases to start a process for
 * each. They are built with the core steps beside a copy of `dist`, where they find the catalog and the validators.
 */
export async function importBuilt(exports: Record<string, string>) {
  const dir = scratch();
  const dist = join(dir, 'dist');
  cpSync(join(ROOT, 'dist'), dist, { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), join(dir, 'node_modules'), 'junction');
  const entry = join(dir, 'parts.ts');
  const lines = Object.entries(exports).map(
    ([name, file]) => `export { ${name} } from ${JSON.stringify(join(ROOT, file))};`,
  );
  writeFileSync(entry, lines.join('\n'));
  await build({
    entryPoints: { parts: entry, 'family-core': join(ROOT, 'steps/core/index.ts') },
    outdir: dist,
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    mainFields: ['module', 'main'],
    plugins: [lazyBuiltins],
    define: { __BUILD__: JSON.stringify({ version: '0', id: 'test' }), __filename: 'import.meta.url' },
  });
  writeFileSync(join(dir, 'package.json'), '{ "type": "module" }');
  return import(pathToFileURL(join(dist, 'parts.js')).href);
}
