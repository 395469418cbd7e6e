import { join, sep } from 'node:path';
import { sha256 } from '../contract/hash.ts';
import { type Fingerprints, isCurrent, Sources } from '../project/cache.ts';
import { describeWorkflow, isEnabled, type WorkflowView } from '../project/describe.ts';
import { BUNDLED_DIR, workflowsIn } from '../project/project.ts';
import { CONFIG_FILES } from '../project/settings.ts';
import { diagnosticsOf, type Surveyed, survey } from '../project/survey.ts';
import type { Runtime } from '../run/runtime.ts';
import { listIfPresent } from '../system/files.ts';
import { Refusal } from '../values/errors.ts';
import { suggest } from '../values/suggest.ts';
import { type Diagnostic, Invalid } from '../workflow/diagnostic.ts';
import type { HashedPlan, PlanTrigger } from '../workflow/plan.ts';
import type { Log } from './log.ts';

/** `plan` is the last good one, which stays in force while `diagnostics` has anything. */
export interface Registered extends Surveyed {
  name: string;
  file: string;
  seen: Fingerprints;
}

/** One trigger of a workflow that is enabled. */
export interface Armed {
  workflow: string;
  plan: HashedPlan;
  trigger: PlanTrigger;
}

function fileIn(dir: string, workflow: string): string | undefined {
  return workflowsIn(
    dir,
    listIfPresent(dir).filter((name) => name.startsWith(workflow)),
  ).get(workflow);
}

/** As `isCurrent`, with one look at what many workflows depend on, such as the config. */
function sharingLooks(): typeof isCurrent {
  const answers = new Map<string, boolean>();
  return (seen) =>
    Object.entries(seen).every(([path, hash]) => {
      const answer = answers.get(hash + path) ?? isCurrent({ [path]: hash });
      answers.set(hash + path, answer);
      return answer;
    });
}

/** The config and the workflows that a long-lived process works with. A broken edit never replaces a good version. */
export class Registry {
  workflows = new Map<string, Registered>();
  configDiagnostics: readonly Diagnostic[] = [];
  /** Called after each reload. */
  readonly listeners = new Set<() => void | Promise<void>>();
  readonly #runtime: Runtime;
  readonly #log: Log;
  #configSeen: Fingerprints = {};
  #reloading: Promise<unknown> = Promise.resolve();

  constructor(runtime: Runtime, log: Log) {
    this.#runtime = runtime;
    this.#log = log;
  }

  /** Reads again whatever has changed. Reloads take turns. */
  reload(): Promise<void> {
    const next = this.#reloading.then(async () => {
      await this.#reloadConfig();
      await this.#reloadWorkflows();
      for (const listener of this.listeners) await listener();
    });
    this.#reloading = next.catch(() => {});
    return next;
  }

  /** Makes sure that one workflow, the config and the secrets are as they are now. Only a change costs a reload. */
  async refresh(name: string): Promise<void> {
    await this.#reloading;
    const { project, secrets } = this.#runtime;
    const known = this.workflows.get(name);
    const file = project
      .searchPath()
      .map((dir) => fileIn(dir, name))
      .find(Boolean);
    if (!known || known.file !== file || !isCurrent(this.#configSeen) || !isCurrent(known.seen)) return this.reload();
    secrets.reload();
    await Promise.all([...secrets.names].map((secret) => secrets.get(secret)));
  }

  #report(subject: string, diagnostics: readonly Diagnostic[], hasFallback: boolean): void {
    const message = `${subject} has mistakes${hasFallback ? ', so its last good version stays in force' : ''}`;
    for (const { excerpt: _excerpt, message: problem, ...place } of diagnostics)
      this.#log('error', message, { ...place, problem });
  }

  async #reloadConfig(): Promise<void> {
    const runtime = this.#runtime;
    const isFirst = Object.keys(this.#configSeen).length === 0;
    if (!isFirst && isCurrent(this.#configSeen)) return runtime.reload(runtime.config);
    const sources = new Sources();
    const file = join(runtime.project.projectDir, CONFIG_FILES[0]);
    try {
      const config = await runtime.project.config(sources);
      // Editors empty a file before they write it, and the defaults could arm what the config had switched off.
      const emptied = Object.keys(sources.seen).find(
        (path) => sources.seen[path] === sha256('') && !isFirst && this.#configSeen[path] !== 'absent',
      );
      if (emptied)
        throw new Invalid([
          {
            file: emptied,
            line: 1,
            column: 1,
            code: 'empty',
            message: 'The file has become empty. To use the defaults, delete it.',
          },
        ]);
      runtime.reload(config);
      this.configDiagnostics = [];
      if (!isFirst) this.#log('info', 'config reloaded');
    } catch (error) {
      // The secrets may have changed with it.
      runtime.reload(runtime.config);
      this.configDiagnostics = diagnosticsOf(error, file);
      this.#report('the config', this.configDiagnostics, true);
    }
    this.#configSeen = sources.seen;
  }

  async #reloadWorkflows(): Promise<void> {
    const { project, config } = this.#runtime;
    const before = this.workflows;
    const after = new Map<string, Registered>();
    const isStillSo = sharingLooks();
    for (const [name, file] of project.workflows()) {
      const known = before.get(name);
      const isUnchanged = known?.file === file && isStillSo(known.seen);
      const sources = new Sources();
      const surveyed = isUnchanged
        ? known
        : await survey(project, file, sources, this.configDiagnostics.length > 0 ? config : undefined);
      const seen = isUnchanged ? known.seen : { ...this.#configSeen, ...sources.seen };
      after.set(name, { name, file, seen, diagnostics: surveyed.diagnostics, plan: surveyed.plan ?? known?.plan });
      if (isUnchanged) continue;
      this.#report(`the workflow ${name}`, surveyed.diagnostics, known?.plan !== undefined);
      const plan = surveyed.plan?.hash;
      if (before.size > 0 && plan && plan !== known?.plan?.hash)
        this.#log('info', known ? 'workflow reloaded' : 'workflow added', { workflow: name, plan });
    }
    for (const workflow of before.keys()) if (!after.has(workflow)) this.#log('info', 'workflow removed', { workflow });
    this.workflows = after;
  }

  /** The files and folders on which the config and the plans depend. */
  get sources(): string[] {
    const { projectDir, workflowDirs, stepDirs } = this.#runtime.project;
    const folders = [...workflowDirs, ...stepDirs];
    const read = [this.#configSeen, ...[...this.workflows.values()].map(({ seen }) => seen)].flatMap(Object.keys);
    const elsewhere = read.filter(
      (path) => !path.endsWith('/') && ![...folders, BUNDLED_DIR].some((dir) => path.startsWith(dir + sep)),
    );
    return [...new Set([...folders, join(projectDir, '.env'), ...elsewhere])].sort();
  }

  get(name: string): Registered {
    const found = this.workflows.get(name);
    if (found) return found;
    throw new Refusal('not_found', `There is no workflow "${name}".${suggest(name, this.workflows.keys())}`);
  }

  plan(name: string): HashedPlan {
    const { plan, diagnostics } = this.get(name);
    if (plan) return plan;
    throw new Invalid(diagnostics);
  }

  view({ name, file, ...surveyed }: Registered): WorkflowView {
    return describeWorkflow(this.#runtime.config, name, file, surveyed);
  }

  /** The triggers of one kind or of all, in one workflow or in all. */
  armed(kind?: string, only?: string): Armed[] {
    const workflows = only === undefined ? [...this.workflows.values()] : [this.workflows.get(only) ?? []].flat();
    const { config, project } = this.#runtime;
    return workflows.flatMap(({ name, file, plan }) => {
      if (!plan || !isEnabled(config, name)) return [];
      return plan.plan.triggers
        .filter((trigger) => (kind ?? trigger.kind) === trigger.kind && project.arms(file, trigger.kind))
        .map((trigger) => ({ workflow: name, plan, trigger }));
    });
  }
}
