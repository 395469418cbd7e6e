import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Sources } from '../project/cache.ts';
import type { Project } from '../project/project.ts';
import { PACKAGE_DIR } from '../system/package.ts';
import { findUserSteps } from '../workflow/check/user-steps.ts';
import { workflowEditorSchema } from '../workflow/editor-schema.ts';
import { print, shortPath } from './output.ts';

/** Writes a file unless there is one. A person's file is never replaced. */
export function create(file: string, content: string | Uint8Array, report = print): void {
  const exists = existsSync(file);
  if (!exists) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content, { flag: 'wx' });
  }
  report(`${exists ? 'kept ' : 'wrote'}  ${shortPath(file)}`);
}

/** Writes the schemas that the `$schema` lines point at, with the project's own steps in them. */
export async function writeEditorSchemas(project: Project, report = print): Promise<void> {
  const own = [...(await findUserSteps(project, new Sources())).steps.values()].map(({ info }) => info);
  const workflow = workflowEditorSchema(
    [...Object.values(project.catalog.steps), ...own],
    Object.values(project.catalog.triggers),
  );
  const published = (name: string): Buffer => readFileSync(join(PACKAGE_DIR, 'schemas', `${name}.schema.json`));
  const dir = join(project.projectDir, 'schemas');
  mkdirSync(dir, { recursive: true });
  for (const [name, content] of Object.entries({
    workflow: `${JSON.stringify(workflow, null, 2)}\n`,
    config: published('config'),
    test: published('test'),
  })) {
    const file = join(dir, `${name}.schema.json`);
    // The project may keep schemas of its own under these names.
    if (existsSync(file) && readFileSync(file, 'utf8').includes('"title": "Tidegate ')) writeFileSync(file, content);
    else create(file, content, report);
  }
}
