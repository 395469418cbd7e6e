import { realpathSync, statSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { Sources } from '../../project/cache.ts';
import { BUNDLED_DIR, type Project } from '../../project/project.ts';
import type { Config } from '../../project/settings.ts';
import { diagnosticsOf } from '../../project/survey.ts';
import { isPlainlyIn } from '../../system/files.ts';
import { LIMITS } from '../../values/limits.ts';
import type { Diagnostic } from '../../workflow/diagnostic.ts';

/** Reads only the plain files of the project and of the bundled workflows. */
class ConfinedSources extends Sources {
  readonly #project: Project;

  constructor(project: Project) {
    super();
    this.#project = project;
  }

  #allows(file: string, real: (path: string) => string): boolean {
    const { projectDir, homeDir, workflowDirs, stepDirs } = this.#project;
    const added = [...workflowDirs, ...stepDirs].filter((dir) => !isPlainlyIn(projectDir, dir));
    const isIn = (dir: string): boolean => isPlainlyIn(real(dir), real(file));
    const isState = isPlainlyIn(projectDir, homeDir) && isPlainlyIn(homeDir, real(file));
    return [projectDir, BUNDLED_DIR, ...added].some(isIn) && !isState;
  }

  override read(file: string): Buffer | undefined {
    const outside = new Error('Only files in the project folder can be named here, and no hidden ones.');
    // The name is judged before the disk is touched, so that the answer does not tell whether the file exists.
    if (!this.#allows(file, (path) => path)) throw outside;
    const found = statSync(file, { throwIfNoEntry: false });
    if (!found) return undefined;
    if (!this.#allows(file, realpathSync.native)) throw outside;
    if (!found.isFile() || found.size > LIMITS.outputBytes) throw new Error('It is too large, or no regular file.');
    return super.read(file);
  }
}

/** The mistakes in a model's text, as if it were `workflows/NAME.yml`. Only workflows and their files are quoted. */
export async function checkConfined(
  project: Project,
  config: Config,
  name: string,
  yaml: string,
): Promise<Diagnostic[]> {
  const file = join(project.workflowsDir, `${name}.yml`);
  const found = await project.check(file, config, new ConfinedSources(project), Buffer.from(yaml)).then(
    () => [],
    (error) => diagnosticsOf(error, file),
  );
  const withheld = 'This file has a mistake, or does not fit here. "tidegate check" shows the user what it is.';
  return found.map(({ file: where, line, column, code, message }) => ({
    file: relative(project.projectDir, where).replaceAll(sep, '/'),
    line,
    column,
    code,
    message: [project.workflowsDir, BUNDLED_DIR].some((dir) => isPlainlyIn(dir, where)) ? message : withheld,
  }));
}
