import { flag, integer, list, number, object, text } from '../../contract/schema.ts';
import { cancelRun } from '../../run/durable/steering.ts';
import type { RunRow } from '../../store/runs.ts';
import { Refusal } from '../../values/errors.ts';
import { SHAPES } from '../api/schemas.ts';
import { lineView } from '../api/views.ts';
import type { Service } from '../service.ts';
import { follow, MODEL_TRIGGER, patienceOf } from './follow.ts';
import { resultOf } from './result.ts';
import type { Tool } from './tool.ts';

const PAGE_LINES = 200;
const PAGE_CHARACTERS = 40_000;
const CANCEL_WAIT_MS = 10_000;

const run = text("The run's id.");

/** Other runs can hold data that the user never meant for a model. */
export function isVisible({ registry }: Service, { trigger, workflow }: RunRow): boolean {
  return trigger === MODEL_TRIGGER || registry.armed(MODEL_TRIGGER, workflow).length > 0;
}

function visibleRun(service: Service, id: string): RunRow {
  const found = service.store.runs.get(id);
  if (found && isVisible(service, found)) return found;
  throw new Refusal('not_found', `There is no run "${id}" of a workflow with an mcp trigger.`);
}

function statusTool(service: Service): Tool {
  const wait = number('Wait up to this long for the run to end. The server may answer sooner.', {
    minimum: 0,
    default: 0,
  });
  return {
    name: 'tidegate_status',
    description: "Gives a run's status and, once it has ended, its outputs or its error.",
    input: object({ run, wait_seconds: wait }),
    output: SHAPES.Result,
    effect: 'pure',
    async call(args, call) {
      const ms = Math.min(Number(args.wait_seconds ?? 0) * 1000, patienceOf(service));
      return resultOf(service, await follow(service, visibleRun(service, String(args.run)).id, call, ms));
    },
  };
}

function logsTool(service: Service): Tool {
  return {
    name: 'tidegate_logs',
    description: "Gives a page of what a run's steps have printed.",
    input: object(
      { run, after: integer('The "next" of the page before.', { minimum: 0, default: 0 }) },
      { step: text('Only this step, and those inside it.') },
    ),
    output: object({
      lines: list('The lines, oldest first.', SHAPES.LogLine),
      next: integer('Give it as "after" to read on.'),
      more: flag('There are further lines already.'),
    }),
    effect: 'pure',
    async call(args) {
      const after = Number(args.after ?? 0);
      const entries = service.store.entries(visibleRun(service, String(args.run)));
      const read = entries.lines(after, PAGE_LINES + 1, String(args.step ?? ''));
      let size = 0;
      const lines = read.slice(0, PAGE_LINES).filter((line, index) => {
        size += line.text.length;
        return index === 0 || size <= PAGE_CHARACTERS;
      });
      const next = lines.at(-1)?.seq ?? after;
      return { structured: { lines: lines.map(lineView), next, more: read.length > lines.length } };
    },
  };
}

function cancelTool(service: Service): Tool {
  return {
    name: 'tidegate_cancel',
    description: 'Ends a run that a model started, with its processes. Its cleanup steps still run.',
    input: object({ run }),
    output: SHAPES.Result,
    effect: 'ensure',
    async call(args, { signal }) {
      const { id, trigger } = visibleRun(service, String(args.run));
      if (trigger !== MODEL_TRIGGER)
        throw new Refusal('forbidden', `No model started this run. The user can end it with "tidegate cancel ${id}".`);
      await cancelRun(service.engine, id, 'a model');
      return resultOf(service, await follow(service, id, { signal }, Math.min(CANCEL_WAIT_MS, patienceOf(service))));
    },
  };
}

export const runTools = (service: Service): Tool[] => [statusTool(service), logsTool(service), cancelTool(service)];
