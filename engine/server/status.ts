import { build } from '../system/package.ts';
import type { Health } from '../triggers/family.ts';
import { scheduleOf } from '../triggers/schedule.ts';
import { secretNameOf } from '../triggers/webhook.ts';
import { isObject } from '../values/json.ts';
import type { Diagnostic } from '../workflow/diagnostic.ts';
import type { McpStatus } from './mcp/endpoint.ts';
import type { Armed } from './registry.ts';
import type { Service } from './service.ts';

type TriggerStatus = { workflow: string; kind: string; armed: boolean; detail: string; hook?: true; next?: string };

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

async function whyUnarmed({ runtime, families }: Service, armed: Armed): Promise<string | undefined> {
  if (armed.trigger.kind !== 'webhook') return families.get(armed.trigger.kind)?.unarmed(armed);
  const name = secretNameOf(armed);
  return (await runtime.secrets.get(name)) === undefined ? `the secret ${name} is not set` : undefined;
}

function settingOf({ workflow, trigger: { kind, value } }: Armed): string {
  if (kind === 'webhook') return `POST /hooks/${workflow}`;
  return [isObject(value) ? value.events : value]
    .flat()
    .filter((part) => typeof part === 'string')
    .join(', ');
}

async function triggerStatus(service: Service, armed: Armed): Promise<TriggerStatus> {
  const { workflow, trigger } = armed;
  const reason = await whyUnarmed(service, armed);
  const status = { workflow, kind: trigger.kind, armed: reason === undefined, detail: reason ?? settingOf(armed) };
  if (trigger.kind === 'webhook' || (await service.families.get(trigger.kind)?.isHooked()))
    return { ...status, hook: true };
  if (trigger.kind !== 'cron') return status;
  return { ...status, next: new Date(scheduleOf(trigger).next(Date.now())).toISOString() };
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
