import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { Sources } from '../../project/cache.ts';
import { BUNDLED_DIR, type Project, workflowsIn } from '../../project/project.ts';
import { PACKAGE_DIR } from '../../system/package.ts';
import { Refusal } from '../../values/errors.ts';
import { suggest } from '../../values/suggest.ts';
import { EXIT, type Invocation } from '../invocation.ts';
import { print, shortPath } from '../output.ts';
import { create, writeEditorSchemas } from '../scaffold.ts';

export async function copyBundled(project: Project, name: string, report = print): Promise<void> {
  const bundled = workflowsIn(BUNDLED_DIR);
  const file = bundled.get(name);
  if (!file) throw new Refusal('not_found', `There is no bundled workflow "${name}".${suggest(name, bundled.keys())}`);
  const own = workflowsIn(project.workflowsDir).get(name);
  if (own) throw new Refusal('conflict', `${shortPath(own)} already exists. Move it away first to get a fresh copy.`);
  // Checking the workflow shows which prompts, schemas and other workflows it reads.
  const sources = new Sources();
  await project.plan(file, sources);
  const isBundled = (path: string): boolean =>
    [BUNDLED_DIR, join(PACKAGE_DIR, 'schemas')].some((dir) => path.startsWith(dir + sep)) && !path.endsWith('/');
  const read = Object.keys(sources.seen).filter(isBundled);
  const tests = read.filter((path) => dirname(path) === BUNDLED_DIR).map((path) => path.replace(/\.yml$/, '.test.yml'));
  for (const path of [...new Set([...read, ...tests])].filter(existsSync))
    create(join(project.projectDir, relative(PACKAGE_DIR, path)), readFileSync(path), report);
  await writeEditorSchemas(project, report);
  report(`\nThis copy now replaces the bundled ${name}.`);
}

export async function copy({ project, subject }: Invocation): Promise<number> {
  await copyBundled(project, subject);
  return EXIT.succeeded;
}
