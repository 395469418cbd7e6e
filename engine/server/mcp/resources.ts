import { ErrorCode, McpError, type Resource, type ResourceTemplate } from '@modelcontextprotocol/sdk/types.js';
import { receiptOf } from '../../receipt/receipt.ts';
import { viewOf } from '../../run/durable/view.ts';
import type { RunRow } from '../../store/runs.ts';
import { runHeading } from '../api/views.ts';
import type { Service } from '../service.ts';
import { questionsForModel } from './result.ts';
import { isVisible } from './run-tools.ts';

const RUNS = 'tidegate://runs/';
const PAGE_RUNS = 50;
const SHOWN_STEPS = 1000;
const RESOURCE_NOT_FOUND = -32002;
const mimeType = 'application/json';

export const TEMPLATES: ResourceTemplate[] = [
  { name: 'run', uriTemplate: `${RUNS}{id}`, mimeType, description: "A run's result, and how each step went." },
  {
    name: 'receipt',
    uriTemplate: `${RUNS}{id}/receipt`,
    mimeType,
    description: "A run's receipt: hashes, approvals and usage.",
  },
];

/** One page of runs, newest first. */
export function listResources(service: Service, cursor?: string): { resources: Resource[]; nextCursor?: string } {
  if (cursor !== undefined && !/^\d{1,15}$/.test(cursor))
    throw new McpError(ErrorCode.InvalidParams, 'The cursor is not one that this server gave.');
  const page = service.store.runs.list({ limit: PAGE_RUNS, before: cursor ? Number(cursor) : undefined });
  const resources = page
    .filter((run) => isVisible(service, run))
    .flatMap(({ id, workflow, status }) => [
      { uri: RUNS + id, name: id, mimeType, description: `A run of ${workflow}: ${status}.` },
      { uri: `${RUNS}${id}/receipt`, name: `${id} receipt`, mimeType, description: `The receipt of run ${id}.` },
    ]);
  return { resources, nextCursor: page[PAGE_RUNS - 1]?.seq.toString() };
}

/** Inputs and arguments are left out, since they can hold what the trigger hides. */
function detailOf(service: Service, run: RunRow) {
  const { store } = service;
  const steps = store.entries(run).steps(0, SHOWN_STEPS + 1);
  return {
    ...runHeading(run),
    ...store.summary(run),
    questions: questionsForModel(service, run),
    steps: steps.slice(0, SHOWN_STEPS).map((entry) => viewOf({ ...entry, args: undefined })),
    more_steps: steps.length > SHOWN_STEPS,
  };
}

export async function readResource(service: Service, uri: string) {
  const [, id = '', receipt] = /^tidegate:\/\/runs\/([^/]+)(\/receipt)?$/.exec(uri) ?? [];
  const run = service.store.runs.get(id);
  if (!run || !isVisible(service, run)) throw new McpError(RESOURCE_NOT_FOUND, `There is no resource ${uri}.`, { uri });
  const text = JSON.stringify(receipt ? receiptOf(service.store, run) : detailOf(service, run));
  await service.store.db.committed();
  return { contents: [{ uri, mimeType, text }] };
}
