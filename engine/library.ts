import { Project } from './project/project.ts';
import { attend, submit } from './run/durable/attend.ts';
import { Engine } from './run/durable/engine.ts';
import { cancelRun } from './run/durable/steering.ts';
import type { Watcher } from './run/journal.ts';
import type { RunSummary } from './store/store.ts';
import { candidateFor } from './triggers/candidate.ts';
import type { JsonObject } from './values/json.ts';
import { type Diagnostic, Invalid } from './workflow/diagnostic.ts';

export interface ProjectOptions {
  /** The project folder. The default is the current one. */
  project?: string;
  /** In place of `TIDEGATE_HOME`. */
  home?: string;
}

export interface RunOptions extends ProjectOptions {
  inputs?: JsonObject;
  /** Cancels the run. */
  signal?: AbortSignal;
  watcher?: Watcher;
}

export async function checkWorkflow(workflow: string, options: ProjectOptions = {}): Promise<readonly Diagnostic[]> {
  const project = new Project(options.project ?? '.', options.home);
  try {
    await project.plan(project.fileOf(workflow));
    return [];
  } catch (error) {
    if (error instanceof Invalid) return error.diagnostics;
    throw error;
  }
}

export async function runWorkflow(workflow: string, options: RunOptions = {}): Promise<RunSummary> {
  const project = new Project(options.project ?? '.', options.home);
  const plan = await project.plan(project.fileOf(workflow));
  const engine = new Engine(project, await project.config());
  let cancel = (): void => {};
  try {
    const candidate = await candidateFor(engine.runtime, plan, options.inputs ?? {}, 'code');
    options.signal?.throwIfAborted();
    const run = submit(engine, candidate);
    // The run may end by itself just before the signal fires.
    cancel = () => void cancelRun(engine, run.id).catch(() => {});
    options.signal?.addEventListener('abort', cancel);
    return engine.store.summary(await attend(engine, run, options.watcher));
  } finally {
    options.signal?.removeEventListener('abort', cancel);
    await engine.close();
  }
}
