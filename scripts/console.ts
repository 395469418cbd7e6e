import { join } from 'node:path';
import { build, type Metafile } from 'esbuild';
import { ROOT } from './catalog.ts';

const PAGE = 'engine/console/page';

/** Bundles the console's page into `dist/console`. */
export async function buildConsole(dist: string): Promise<Metafile> {
  const { metafile } = await build({
    absWorkingDir: ROOT,
    entryPoints: [
      { in: `${PAGE}/main.tsx`, out: 'app' },
      { in: `${PAGE}/styles/index.css`, out: 'app' },
      { in: `${PAGE}/index.html`, out: 'index' },
      { in: `${PAGE}/icon.svg`, out: 'icon' },
    ],
    loader: { '.html': 'copy', '.svg': 'copy' },
    outdir: join(dist, 'console'),
    tsconfig: `${PAGE}/tsconfig.json`,
    bundle: true,
    format: 'esm',
    target: 'es2023',
    minify: true,
    legalComments: 'none',
    metafile: true,
    logLevel: 'warning',
  });
  return metafile;
}
