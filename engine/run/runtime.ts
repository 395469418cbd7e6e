import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import type { ExecOptions, ProjectContext, Services } from '../contract/context.ts';
import type { AnyStep } from '../contract/step.ts';
import { loadFamily } from '../project/catalog.ts';
import { relocated } from '../project/folders.ts';
import { type Project, workflowsIn } from '../project/project.ts';
import { type Config, sectionOf } from '../project/settings.ts';
import { type Launch, runChild, startChild } from '../system/child.ts';
import { messageOf, StepError } from '../values/errors.ts';
import type { Plan, StepSource } from '../workflow/plan.ts';
import { Resources } from './resources.ts';
import { SECRET_LIKE, Secrets } from './secrets.ts';

export const LOCAL_SERVICES: Services = { name: 'local' };

async function findDefinition(project: Project, given: StepSource, name: string): Promise<AnyStep> {
  let cause = '';
  const source = 'file' in given ? { file: relocated(project.stateDir, given.file) } : given;
  try {
    if ('file' in source && !project.mayLoad(source.file)) throw new Error('Nobody has agreed to it as it is now.');
    const step =
      'family' in source
        ? (await loadFamily(source.family)).steps.find((one) => one.name === name)
        : await (await import('../project/user-steps.ts')).importUserStep(source.file);
    if (step?.name === name) return step;
  } catch (error) {
    cause = ` ${messageOf(error)}`;
  }
  throw new StepError(
    'missing_step',
    `The step ${name} cannot be loaded from ${Object.values(source).join()}.${cause}`,
    { permanent: true },
  );
}

/** What steps need from the process that runs them: their code, the config, secrets and shared resources. */
export class Runtime {
  readonly project: Project;
  readonly secrets: Secrets;
  readonly context: ProjectContext;
  config: Config;
  readonly #closing = new AbortController();
  readonly #shared = new Resources();
  #definitions = new Map<string, Promise<AnyStep>>();
  /** A step file that an edit has broken leaves its last good version in force. */
  #former = new Map<string, Promise<AnyStep>>();
  #projectSecrets: string[] | undefined;
  #prepared = new WeakMap<Plan, Promise<unknown>>();
  #environment: { secrets: number; values: Record<string, string> } | undefined;

  constructor(project: Project, config: Config, services: Services = LOCAL_SERVICES) {
    this.project = project;
    this.config = config;
    this.secrets = new Secrets(project, services);
    const { projectDir, stateDir, homeDir } = project;
    const { signal } = this.#closing;
    this.context = {
      projectDir,
      stateDir,
      homeDir,
      services,
      signal,
      config: (section) => sectionOf(this.config, section),
      reveal: (configured) => this.secrets.reveal(configured),
      secret: (name) => this.secrets.get(name),
      setting: (name) => this.secrets.setting(name),
      addSecret: (name, value) => this.secrets.add(name, value),
      mask: (text) => this.secrets.mask(text),
      mayLoad: (path) => project.mayLoad(path),
      childEnv: () => ({ ...this.#inherited() }),
      exec: (command, options) => runChild(command, this.launch(options, signal)),
      spawn: (command, options) => startChild(command, this.launch(options, signal)),
      shared: (resource) => this.#shared.get(resource, this.context),
    };
  }

  /** Takes a new config, and reads `.env` and the user's steps again. */
  reload(config: Config): void {
    this.config = config;
    this.secrets.reload();
    this.#former = new Map([...this.#former, ...this.#definitions]);
    this.#definitions = new Map();
    this.#prepared = new WeakMap();
    this.#projectSecrets = undefined;
    this.#environment = undefined;
  }

  /** Learns the plan's secrets before anything is recorded, since a step may print one before another uses it. */
  prepare(plan: Plan): Promise<unknown> {
    const names = (): string[] => [
      ...plan.secrets,
      ...this.config.secrets,
      'TIDEGATE_TOKEN',
      ...(plan.effect === 'pure' ? [] : this.secretsOfProject()),
    ];
    const known = this.#prepared.get(plan) ?? Promise.all(names().map((name) => this.secrets.get(name)));
    this.#prepared.set(plan, known);
    return known;
  }

  definition(source: StepSource, name: string): Promise<AnyStep> {
    // A run of an earlier release has a file of its own under the same name.
    const key = 'file' in source ? `${name} ${source.file}` : name;
    const known = this.#definitions.get(key);
    if (known) return known;
    const former = this.#former.get(key);
    const loading = findDefinition(this.project, source, name).catch((error) => former ?? Promise.reject(error));
    this.#definitions.set(key, loading);
    loading.catch(() => this.#definitions.delete(key));
    return loading;
  }

  /** Another workflow's secret is as secret as this one's, whatever its name. */
  secretsOfProject(): string[] {
    const files = (): string[] => this.project.workflowDirs.flatMap((dir) => [...workflowsIn(dir).values()]);
    this.#projectSecrets ??= files().flatMap((file) => {
      try {
        return [
          ...readFileSync(file, 'latin1')
            .replaceAll('\0', '')
            .matchAll(/\$\{\{\s*secrets\.(\w+)/g),
        ].map(([, name]) => name ?? '');
      } catch {
        return [];
      }
    });
    return [...new Set(this.#projectSecrets)];
  }

  #inherited(): Record<string, string> {
    const { names } = this.secrets;
    if (this.#environment?.secrets !== names.size) {
      const hidden = new Set([...names, ...this.secretsOfProject()].map((name) => name.toUpperCase()));
      // Git fails outright when it gets GIT_CONFIG_COUNT without the keys that it counts.
      const isHidden = (name: string): boolean =>
        hidden.has(name.toUpperCase()) || SECRET_LIKE.test(name) || /^GIT_CONFIG_(COUNT|VALUE_)/.test(name);
      const kept = Object.entries(process.env).flatMap(([name, value]) =>
        value === undefined || isHidden(name) ? [] : [[name, value]],
      );
      this.#environment = { secrets: names.size, values: Object.fromEntries(kept) };
    }
    return this.#environment.values;
  }

  launch(options: ExecOptions = {}, signal: AbortSignal): Launch {
    const cwd = resolve(this.project.projectDir, options.cwd ?? '.');
    return {
      ...options,
      cwd,
      inherited: this.#inherited(),
      signal: options.signal ? AbortSignal.any([signal, options.signal]) : signal,
    };
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#shared.close();
  }
}
