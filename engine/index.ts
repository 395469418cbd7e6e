// DSH imports this too, so the engine is loaded only by the first call.
import type { ProjectOptions, RunOptions } from './library.ts';
import type { RunSummary } from './store/store.ts';
import type { Diagnostic } from './workflow/diagnostic.ts';

export type { StepContext } from './contract/context.ts';
export type { Infer, Schema } from './contract/schema.ts';
export { defineStep, type Effect, type StepDefinition } from './contract/step.ts';
export { Refusal, StepError } from './values/errors.ts';
export type { Diagnostic, ProjectOptions, RunOptions, RunSummary };

/** Every mistake in a workflow, which is given by name or by path. */
export async function checkWorkflow(workflow: string, options?: ProjectOptions): Promise<readonly Diagnostic[]> {
  return (await import('./library.ts')).checkWorkflow(workflow, options);
}

/** Runs a workflow durably, until it ends or waits for a person. A wrong workflow or input throws a `Refusal`. */
export async function runWorkflow(workflow: string, options?: RunOptions): Promise<RunSummary> {
  return (await import('./library.ts')).runWorkflow(workflow, options);
}
