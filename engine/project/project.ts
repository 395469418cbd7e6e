import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { Validators } from '../schema/validators.ts';
import { listIfPresent } from '../system/files.ts';
import { PACKAGE_DIR } from '../system/package.ts';
import { Refusal } from '../values/errors.ts';
import { suggest } from '../values/suggest.ts';
import type { HashedPlan } from '../workflow/plan.ts';
import { cached, isCached, Sources } from './cache.ts';
import { type Catalog, readCatalog } from './catalog.ts';
import { type Folders, foldersOf } from './folders.ts';
import type { Config } from './settings.ts';

export const BUNDLED_DIR = join(PACKAGE_DIR, 'workflows');
const YAML = /\.ya?ml$/i;
export const TEST_FILE = /\.test\.ya?ml$/i;

export function workflowName(file: string): string {
  return basename(file).replace(YAML, '');
}

/** Name to file. Editors' hidden copies and tests are not workflows. */
export function workflowsIn(dir: string, names = listIfPresent(dir)): Map<string, string> {
  const files = names.filter((name) => YAML.test(name) && !TEST_FILE.test(name) && !/^[.~#]/.test(name));
  return new Map(files.map((name) => [workflowName(name), join(dir, name)]));
}

/**
 * A folder with `tidegate.yml`, `workflows/` and `steps/`, all of them optional. The engine asks it where things are,
 * so that a subclass can add folders or hold files back.
 */
export class Project implements Folders {
  readonly projectDir: string;
  readonly homeDir: string;
  readonly stateDir: string;
  readonly workflowsDir: string;
  readonly validators: Validators;
  #catalog: Catalog | undefined;

  constructor(dir: string, home?: string) {
    const folders = foldersOf(dir, home);
    this.projectDir = folders.projectDir;
    this.homeDir = folders.homeDir;
    this.stateDir = folders.stateDir;
    this.workflowsDir = join(this.projectDir, 'workflows');
    this.validators = new Validators(this.stateDir);
  }

  get catalog(): Catalog {
    this.#catalog ??= readCatalog();
    return this.#catalog;
  }

  /** Where the workflows that are not bundled lie, first match first. */
  get workflowDirs(): string[] {
    return [this.workflowsDir];
  }

  get stepDirs(): string[] {
    return [join(this.projectDir, 'steps')];
  }

  get dotenvFile(): string | undefined {
    return join(this.projectDir, '.env');
  }

  /** Keeps apart the cached plans of projects that read one folder in different ways. */
  protected get variant(): string {
    return '';
  }

  /** Whether a step's code, or a family's definitions, may be taken from this path. */
  mayLoad(_path: string): boolean {
    return true;
  }

  /** Whether a server arms the triggers of this kind in a workflow's file. */
  arms(_file: string, _kind: string): boolean {
    return true;
  }

  /** Throws `Invalid`. */
  config(sources = new Sources()): Promise<Config> {
    return cached(this, 'config', sources, async () => {
      const { checkConfig, configDocument } = await import('./config.ts');
      return checkConfig(this, configDocument(this, sources));
    });
  }

  /** The folders in which a name is looked up, first match first. A file outside the project sees its neighbours. */
  searchPath(beside?: string): string[] {
    const own = beside === undefined || dirname(beside) === BUNDLED_DIR ? [] : [dirname(beside)];
    return [...new Set([...own, ...this.workflowDirs, BUNDLED_DIR])];
  }

  /** Name to file. The project's workflow replaces the bundled one of that name. */
  workflows(beside?: string): Map<string, string> {
    const all = this.searchPath(beside)
      .reverse()
      .flatMap((dir) => [...workflowsIn(dir)]);
    return new Map(all.sort(([a], [b]) => (a < b ? -1 : Number(a > b))));
  }

  /** The file of a workflow given by name or by path. */
  fileOf(target: string): string {
    if (YAML.test(target) || /[\\/]/.test(target)) {
      const places = [resolve(target), resolve(this.projectDir, target), join(this.workflowsDir, target)];
      const file = places.find((place) => statSync(place, { throwIfNoEntry: false })?.isFile());
      if (file) return file;
      throw new Refusal('not_found', `There is no file ${resolve(target)}. "tidegate list" shows the workflows.`);
    }
    const usual = join(this.workflowsDir, `${target}.yml`);
    const file = existsSync(usual) ? usual : this.workflows().get(target);
    if (file) return file;
    const above = dirname(this.projectDir);
    const advice = workflowsIn(join(above, 'workflows')).has(target)
      ? ` It is in the project ${above}. Go there, or name it with --project.`
      : suggest(target, this.workflows().keys());
    throw new Refusal('not_found', `There is no workflow "${target}".${advice}`);
  }

  /** Relative, so that the plans of a new release replace those of the last. */
  #planKey(file: string): string {
    return `plan ${relative(this.projectDir, file)}${this.variant}`;
  }

  hasCachedPlan(file: string): boolean {
    return isCached(this, this.#planKey(file));
  }

  /** The checked plan of a workflow file. Throws `Invalid` with every mistake in it. */
  plan(file: string, sources = new Sources()): Promise<HashedPlan> {
    return cached(this, this.#planKey(file), sources, async () => {
      const ofConfig = new Sources();
      const config = await this.config(ofConfig).finally(() => Object.assign(sources.seen, ofConfig.seen));
      return this.check(file, config, sources);
    });
  }

  /** As `plan`, with a config of the caller's and no cache. With `text`, that is checked as if it were the file. */
  async check(file: string, config: Config, sources = new Sources(), text?: Uint8Array): Promise<HashedPlan> {
    return (await import('../workflow/check/plan.ts')).checkPlan({ project: this, config, sources }, file, text);
  }
}
