import { dirname } from 'node:path';
import { scheduleOf } from '../triggers/schedule.ts';
import { type Json, type JsonObject, member } from '../values/json.ts';
import type { Diagnostic } from '../workflow/diagnostic.ts';
import { BUNDLED_DIR } from './project.ts';
import { type Config, sectionOf, workflows } from './settings.ts';
import type { Surveyed } from './survey.ts';

/** A workflow as `list` and the API show it. */
export type WorkflowView = {
  name: string;
  file: string;
  bundled: boolean;
  enabled: boolean;
  valid: boolean;
  description: string;
  /** JSON Schemas. */
  inputs: JsonObject;
  outputs: JsonObject;
  triggers: { kind: string; value: Json; next?: string }[];
  diagnostics: readonly Diagnostic[];
};

export function isEnabled(config: Config, name: string): boolean {
  return member(sectionOf(config, workflows), name)?.enabled ?? true;
}

export function describeWorkflow(
  config: Config,
  name: string,
  file: string,
  { plan: hashed, diagnostics }: Surveyed,
): WorkflowView {
  const { main, triggers = [] } = hashed?.plan ?? {};
  const enabled = isEnabled(config, name);
  return {
    name,
    file,
    bundled: dirname(file) === BUNDLED_DIR,
    enabled,
    valid: diagnostics.length === 0,
    description: main?.description ?? '',
    inputs: main?.inputs ?? {},
    outputs: main?.outputSchema ?? {},
    triggers: triggers.map((trigger) => ({
      kind: trigger.kind,
      value: trigger.value,
      next:
        trigger.kind === 'cron' && enabled ? new Date(scheduleOf(trigger).next(Date.now())).toISOString() : undefined,
    })),
    diagnostics,
  };
}
