import { join } from 'node:path';
import { messageOf } from '../values/errors.ts';
import { suggest } from '../values/suggest.ts';
import { type Diagnostic, Invalid, inOrder } from '../workflow/diagnostic.ts';
import type { HashedPlan } from '../workflow/plan.ts';
import { Sources } from './cache.ts';
import { type Project, workflowsIn } from './project.ts';
import { type Config, sectionOf, workflows } from './settings.ts';

export interface Surveyed {
  plan?: HashedPlan;
  diagnostics: readonly Diagnostic[];
}

/** A file that cannot even be read is a mistake in that file, so that it never hides the others. */
export function diagnosticsOf(error: unknown, file: string): readonly Diagnostic[] {
  if (error instanceof Invalid) return error.diagnostics;
  return [
    { file, line: 1, column: 1, code: 'unreadable', message: `This file cannot be checked: ${messageOf(error)}` },
  ];
}

/** With `config`, that stands in for the project's, and nothing is cached. */
export function survey(project: Project, file: string, sources = new Sources(), config?: Config): Promise<Surveyed> {
  return (config ? project.check(file, config, sources) : project.plan(file, sources)).then(
    (plan) => ({ plan, diagnostics: [] }),
    (error) => ({ diagnostics: diagnosticsOf(error, file) }),
  );
}

async function misnamedInConfig(project: Project, named: readonly string[]): Promise<Diagnostic[]> {
  const all = project.workflows();
  const unknown = named.filter((name) => !all.has(name));
  if (unknown.length === 0) return [];
  const document = (await import('./config.ts')).configDocument(project, new Sources());
  for (const name of unknown)
    document.report(
      ['workflows', name],
      'unknown_workflow',
      `There is no workflow "${name}".${suggest(name, all.keys())}`,
      { onKey: true },
    );
  return document.diagnostics;
}

/** Every mistake in the project: in its config, its own steps, its workflows and the bundled ones that it configures. */
export async function surveyProject(project: Project): Promise<{ files: string[]; diagnostics: Diagnostic[] }> {
  const named = await project.config().then(
    (config) => Object.keys(sectionOf(config, workflows)),
    (): string[] => [],
  );
  const configured = [...project.workflows()].flatMap(([name, file]) => (named.includes(name) ? [file] : []));
  const files = [...new Set([...workflowsIn(project.workflowsDir).values(), ...configured])];
  const found = [
    await project.config().then(
      () => misnamedInConfig(project, named),
      (error) => diagnosticsOf(error, join(project.projectDir, 'tidegate.yml')),
    ),
    (await (await import('../workflow/check/user-steps.ts')).findUserSteps(project, new Sources())).diagnostics,
  ];
  for (const file of files) found.push((await survey(project, file)).diagnostics);
  return { files, diagnostics: inOrder(found.flat()) };
}
