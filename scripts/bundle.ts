import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { builtinModules } from 'node:module';
import { join } from 'node:path';
import type { Metafile, Plugin } from 'esbuild';
import { ROOT } from './catalog.ts';

/**
 * Importing a Node module as ESM runs all its lazy getters, which loads web crypto, streams and more at every start.
 * Through `getBuiltinModule`, only what is used is loaded.
 */
export const lazyBuiltins: Plugin = {
  name: 'lazy-builtins',
  setup(build) {
    const filter = new RegExp(`^(node:.*|${builtinModules.join('|')})$`);
    build.onResolve({ filter }, ({ path }) => ({
      path: `node:${path.replace('node:', '')}`,
      namespace: 'builtin',
      sideEffects: false,
    }));
    build.onLoad({ filter: /./, namespace: 'builtin' }, ({ path }) => ({
      contents: `module.exports = process.getBuiltinModule('${path}');`,
    }));
  },
};

/** The licences of the libraries that are inside the bundle. */
export function thirdPartyNotices(metafiles: readonly Metafile[]): string {
  const inputs = metafiles.flatMap((metafile) => Object.keys(metafile.inputs));
  const packages = new Set(inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []));
  const notices = [...packages].sort().flatMap((folder) => {
    const dir = join(ROOT, folder);
    if (!existsSync(join(dir, 'package.json'))) return [];
    const { name, version, license } = JSON.parse(readFileSync(join(dir, 'package.json'), 'utf8'));
    const texts = readdirSync(dir)
      .filter((file) => /^(licen[sc]e|notice)/i.test(file))
      .map((file) => readFileSync(join(dir, file), 'utf8').trim());
    return [[`${name} ${version} (${license})`, ...texts].join('\n\n')];
  });
  return `${notices.join(`\n\n${'-'.repeat(80)}\n\n`)}\n`;
}
