import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { openApi } from '../engine/server/api/openapi.ts';
import { ROUTES } from '../engine/server/routes.ts';
import { listIfPresent, readIfPresent } from '../engine/system/files.ts';
import { TEST_FILE_SCHEMA } from '../engine/testing/format.ts';
import { published, workflowEditorSchema } from '../engine/workflow/editor-schema.ts';
import { catalogOf, loadFamilies, ROOT, VERSION } from './catalog.ts';
import { configPage, eventsPage, familyPage } from './reference.ts';

const json = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

const families = await loadFamilies();
const catalog = catalogOf(families);
const files = new Map([
  [
    'schemas/workflow.schema.json',
    json(workflowEditorSchema(Object.values(catalog.steps), Object.values(catalog.triggers))),
  ],
  ['schemas/config.schema.json', json(published('config', catalog.config))],
  ['schemas/test.schema.json', json(published('workflow test', TEST_FILE_SCHEMA))],
  ['schemas/openapi.json', json(openApi(ROUTES, VERSION))],
  ['docs/reference/config.md', configPage(catalog)],
  ['docs/reference/triggers.md', eventsPage(catalog)],
]);
for (const [name, family] of families) {
  if (family.steps.length > 0) files.set(`docs/reference/${name}.md`, familyPage(catalog, name));
  for (const [title, schema] of Object.entries(family.schemas ?? {}))
    files.set(`schemas/${title}.schema.json`, json(published(title, schema)));
}

const present = ['schemas', 'docs/reference'].flatMap((dir) =>
  listIfPresent(join(ROOT, dir)).map((name) => `${dir}/${name}`),
);
const stale = [...new Set([...files.keys(), ...present])].filter(
  (file) => readIfPresent(join(ROOT, file))?.toString() !== files.get(file),
);

if (process.argv.includes('--check')) {
  for (const file of stale) console.error(`${file} differs from the definitions. Run "npm run generate".`);
  process.exitCode = Number(stale.length > 0);
} else {
  for (const file of stale) {
    const content = files.get(file);
    mkdirSync(dirname(join(ROOT, file)), { recursive: true });
    if (content === undefined) rmSync(join(ROOT, file));
    else writeFileSync(join(ROOT, file), content);
  }
}
