import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { ROOT, TestProject } from '../support/project.ts';

const PAGES = [
  'README.md',
  ...readdirSync(join(ROOT, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];
const textOf = (page: string) => readFileSync(join(ROOT, page), 'utf8');
const CONFIG_KEYS = Object.keys(JSON.parse(textOf('schemas/config.schema.json')).properties);

for (const page of PAGES) {
  test(`${page}: its links lead somewhere, and its workflows and configs pass the check`, async () => {
    for (const [, target] of textOf(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g))
      assert.ok(existsSync(join(ROOT, dirname(page), target)), target);
    // A workflow may rest on the config that the page has shown before it.
    const project = new TestProject();
    for (const [, block] of textOf(page).matchAll(/^```yaml\n(.*?)^```/gms)) {
      const isWorkflow = /^steps:/m.test(block);
      if (!isWorkflow && !CONFIG_KEYS.includes(/^(\w+):/m.exec(block)?.[1] ?? '')) continue;
      project.write({
        'workflows/w.yml': 'steps: [{ log: x }]',
        [isWorkflow ? 'workflows/w.yml' : 'tidegate.yml']: block,
      });
      const found = await project.json('check');
      // A page does not show the prompt files that its examples name.
      assert.equal(
        found.filter(({ code }) => code !== 'missing_file'),
        [],
        block,
      );
    }
  });
}

test.run();
