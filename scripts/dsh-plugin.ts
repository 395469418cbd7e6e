import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { build, type Metafile, transform } from 'esbuild';
import type { Offer } from '../dsh-plugin/tools.ts';
import { modelTools } from '../engine/embed/tool-specs.ts';
import type { Catalog } from '../engine/project/catalog.ts';
import { builtInTools } from '../engine/server/mcp/tools.ts';
import type { Service } from '../engine/server/service.ts';
import { ROOT } from './catalog.ts';

const SOURCE = join(ROOT, 'dsh-plugin');

/** The first paragraph of a skill's file is its description. */
function skills(): Offer['skills'] {
  return readdirSync(join(SOURCE, 'skills')).map((file) => {
    const [description = '', ...rest] = readFileSync(join(SOURCE, 'skills', file), 'utf8').split(/\r?\n\r?\n/);
    const name = basename(file, '.md');
    return { name, description, content: rest.join('\n\n'), family: name.endsWith('-browser') ? 'browser' : undefined };
  });
}

/** Writes the plugin's tools and skills, and its web half in the form that DSH's module loader takes. */
export async function buildDshPlugin(dist: string, catalog: Catalog): Promise<Metafile> {
  // A tool uses its service only when it is called.
  const offer: Offer = { tools: modelTools(catalog, builtInTools({} as Service)), skills: skills() };
  writeFileSync(join(dist, 'dsh-offer.json'), JSON.stringify(offer));
  const style = await transform(readFileSync(join(SOURCE, 'client', 'style.css')), { loader: 'css', minify: true });
  const { metafile } = await build({
    absWorkingDir: ROOT,
    entryPoints: ['dsh-plugin/client/index.tsx'],
    outfile: join(dist, 'dsh-client.js'),
    bundle: true,
    format: 'cjs',
    jsx: 'automatic',
    minify: true,
    metafile: true,
    logLevel: 'warning',
    external: ['react', 'react/jsx-runtime'],
    define: { __STYLE__: JSON.stringify(style.code) },
    banner: {
      js: "window.__ModuleLoader__.load({ id: 'tidegate', factory: (require) => { var module = { exports: {} }, exports = module.exports;",
    },
    footer: { js: 'return module.exports; } });' },
  });
  return metafile;
}
