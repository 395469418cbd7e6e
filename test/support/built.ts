import { cpSync, symlinkSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { bundleForNode } from '../../scripts/bundle.ts';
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
  await bundleForNode({ parts: entry, 'family-core': 'steps/core/index.ts' }, dist, { version: '0', id: 'test' });
  return createRequire(import.meta.url)(join(dist, 'parts.cjs'));
}
