import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { sha256 } from '../engine/contract/hash.ts';
import type { Schema } from '../engine/contract/schema.ts';
import { compileValidator } from '../engine/schema/compile.ts';
import { META_SCHEMA } from '../engine/schema/meta.ts';
import { fieldsSchema } from '../engine/schema/navigate.ts';
import { validatorFile } from '../engine/schema/validators.ts';
import { ROUTES } from '../engine/server/routes.ts';
import { TEST_FILE_SCHEMA } from '../engine/testing/format.ts';
import { STEP_DEFINITION } from '../engine/workflow/check/user-steps.ts';
import { CONTROL_ACTIONS, STEP_MODIFIERS, triggerSchema, WORKFLOW } from '../engine/workflow/language.ts';
import { bundleForNode } from './bundle.ts';
import { catalogOf, loadFamilies, ROOT, VERSION } from './catalog.ts';
import { buildConsole } from './console.ts';
import { buildDshPlugin } from './dsh-plugin.ts';
import { thirdPartyNotices } from './notices.ts';

const DIST = join(ROOT, 'dist');

/** Changes whenever the engine could check a workflow differently, which empties every plan cache. */
function buildId(): string {
  const sources = ['engine', 'steps'].flatMap((dir) =>
    readdirSync(join(ROOT, dir), { recursive: true, encoding: 'utf8' }).map((file) => join(dir, file)),
  );
  const files = ['package.json', ...sources.filter((file) => file.endsWith('.ts')).sort()];
  return sha256(files.map((file) => readFileSync(join(ROOT, file), 'utf8')).join('\0')).slice(0, 16);
}

const families = await loadFamilies();
const catalog = catalogOf(families);

rmSync(DIST, { recursive: true, force: true });
const chunks = await bundleForNode(
  {
    cli: 'engine/cli/main.ts',
    index: 'dsh-plugin/index.ts',
    embed: 'engine/embed/main.ts',
    temporal: 'engine/temporal/sdk/index.ts',
    ...Object.fromEntries([...families.keys()].map((name) => [`family-${name}`, `steps/${name}/index.ts`])),
  },
  DIST,
  { version: VERSION, id: buildId() },
);

// Temporal's sandbox has nothing of Node, so an import of it here fails the build.
await build({
  absWorkingDir: ROOT,
  entryPoints: { 'temporal-workflow': 'engine/temporal/sdk/workflow.ts' },
  outdir: DIST,
  bundle: true,
  format: 'esm',
  platform: 'browser',
  target: 'es2023',
  minifyWhitespace: true,
  legalComments: 'none',
  logLevel: 'warning',
  external: ['@temporalio/workflow'],
});

chmodSync(join(DIST, 'cli.cjs'), 0o755);
const exported = chunks.find(({ fileName }) => fileName === 'index.cjs')?.exports.join(', ');
writeFileSync(join(DIST, 'index.js'), `import entry from './index.cjs';\nexport const { ${exported} } = entry;\n`);
writeFileSync(join(DIST, 'catalog.json'), JSON.stringify(catalog));
const pages = [await buildConsole(DIST), await buildDshPlugin(DIST, catalog)];
const bundled = [
  ...chunks.flatMap(({ moduleIds }) => moduleIds),
  ...pages.flatMap(({ inputs }) => Object.keys(inputs)),
];
writeFileSync(join(DIST, 'THIRD-PARTY.txt'), thirdPartyNotices(bundled));

const schemas: Schema[] = [
  ...[WORKFLOW, STEP_MODIFIERS, META_SCHEMA, STEP_DEFINITION, TEST_FILE_SCHEMA, catalog.config, fieldsSchema({}), {}],
  ...Object.values(CONTROL_ACTIONS),
  ...ROUTES.map(({ doc }) => doc?.body ?? {}),
  ...Object.values(catalog.steps).flatMap(({ input, output }) => [input, output]),
  ...Object.values(catalog.triggers).flatMap((kind) => [triggerSchema(kind), kind.event ?? {}]),
];
mkdirSync(join(DIST, 'validators'));
for (const schema of schemas) writeFileSync(join(DIST, validatorFile(schema)), compileValidator(schema));
