import { build } from '../system/package.ts';
import type { Health } from '../triggers/family.ts';
import { scheduleOf } from '../triggers/schedule.ts';
import { secretNameOf } from '../triggers/webhook.ts';
import type { Diagnostic } from '../workflow/diagnostic.ts';
import type { McpStatus } from './mcp/endpoint.ts';
import type { Armed } from './registry.ts';
import type { Service } from './service.ts';

export type TriggerStatus = { workflow: string; kind: string; armed: boolean; detail: string; next?: string };

export type ServerStatus = {
  version: string;
  project: string;
  started_at: string;
  runs: Record<string, number>;
  triggers: TriggerStatus[];
  sources: Health[];
  mcp?: McpStatus;
  diagnostics: Diagnostic[];
};

async function triggerStatus({ runtime }: Service, armed: Armed): Promise<TriggerStatus> {
  const { workflow, trigger } = armed;
  const status = { workflow, kind: trigger.kind, armed: true };
  if (trigger.kind === 'cron')
    return {
      ...status,
      detail: String(trigger.value),
      next: new Date(scheduleOf(trigger).next(Date.now())).toISOString(),
    };
  if (trigger.kind !== 'webhook')
    return {
      ...status,
      detail: [trigger.value]
        .flat()
        .filter((part) => typeof part === 'string')
        .join(', '),
    };
  const isSet = (await runtime.secrets.get(secretNameOf(armed))) !== undefined;
  return {
    ...status,
    armed: isSet,
    detail: isSet ? `POST /hooks/${workflow}` : `the secret ${secretNameOf(armed)} is not set`,
  };
}

export async function statusOf(service: Service): Promise<ServerStatus> {
  const { registry, runtime, store, families } = service;
  return {
    version: build().version,
    project: runtime.project.projectDir,
    started_at: new Date(service.startedAt).toISOString(),
    runs: store.runs.liveCounts(),
    triggers: await Promise.all(registry.armed().map((armed) => triggerStatus(service, armed))),
    sources: [...families.values()].flatMap(({ health }) => [...health.values()]),
    mcp: service.mcp?.status(),
    diagnostics: [
      ...registry.configDiagnostics,
      ...[...registry.workflows.values()].flatMap(({ diagnostics }) => diagnostics),
    ],
  };
}
