import { sha256 } from '../../contract/hash.ts';
import type { Schema } from '../../contract/schema.ts';
import { cancelRun } from '../../run/durable/steering.ts';
import { asSchema, rebase } from '../../schema/navigate.ts';
import { Refusal } from '../../values/errors.ts';
import { isObject, type JsonObject } from '../../values/json.ts';
import { suggest } from '../../values/suggest.ts';
import { SHAPES } from '../api/schemas.ts';
import type { Armed } from '../registry.ts';
import type { Service } from '../service.ts';
import { follow, MODEL_TRIGGER, patienceOf } from './follow.ts';
import { resultOf } from './result.ts';
import { CALLER_GONE, type Tool, type ToolCall, type ToolResult } from './tool.ts';

const NAME_LENGTH = 64;

/** A file's name can hold what a tool's cannot. The hash keeps two such names apart. */
function toolName(workflow: string): string {
  const safe = workflow.replace(/[^\w-]/g, '_');
  const fits = safe === workflow && safe.length <= NAME_LENGTH;
  return fits ? workflow : `${safe.slice(0, NAME_LENGTH - 7)}_${sha256(workflow).slice(0, 6)}`;
}

/** The inputs that a model may give. What any of the workflow's triggers hides is hidden. */
function offeredInputs(triggers: readonly Armed[]): Schema {
  const hidden = triggers.flatMap(({ trigger: { value } }) => (isObject(value) ? (value.hide ?? []) : []));
  const schema = asSchema(triggers[0]?.plan.plan.main.inputs);
  const shown = Object.entries(schema.properties ?? {}).filter(([name]) => !hidden.includes(name));
  return { ...schema, type: 'object', properties: Object.fromEntries(shown) };
}

/** Runs a workflow for a model: only one with an `mcp` trigger, and without its hidden inputs. Throws a `Refusal`. */
export async function runForModel(
  service: Service,
  workflow: string,
  inputs: JsonObject,
  call: ToolCall,
): Promise<ToolResult> {
  const triggers = service.registry.armed(MODEL_TRIGGER, workflow);
  if (triggers.length === 0) {
    const offered = service.registry.armed(MODEL_TRIGGER).map((armed) => armed.workflow);
    throw new Refusal('not_found', `No workflow "${workflow}" has an mcp trigger.${suggest(workflow, offered)}`);
  }
  const known = Object.keys(offeredInputs(triggers).properties ?? {});
  const unknown = Object.keys(inputs).find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw new Refusal('invalid', `${workflow} takes no input "${unknown}".${suggest(unknown, known)}`);
  call.signal.throwIfAborted();
  const id = await service.start(workflow, inputs, MODEL_TRIGGER);
  await service.store.db.committed();
  let run = await follow(service, id, call, patienceOf(service), true);
  if (call.signal.aborted && call.signal.reason !== CALLER_GONE && run.ended_at === null)
    run = await cancelRun(service.engine, id, 'the model that started it');
  return { ...resultOf(service, run), isError: run.status === 'failed' || run.status === 'cancelled' };
}

/** A tool for each enabled workflow that has an `mcp` trigger, as they are loaded now. */
export function workflowTools(service: Service): Tool[] {
  const { registry } = service;
  const plans = new Map(registry.armed(MODEL_TRIGGER).map(({ workflow, plan }) => [workflow, plan.plan]));
  return [...plans].map(([workflow, { main, effect }]) => ({
    name: toolName(workflow),
    description: main.description ?? `Runs the workflow ${workflow}.`,
    input: offeredInputs(registry.armed(MODEL_TRIGGER, workflow)),
    output: {
      ...SHAPES.Result,
      properties: { ...SHAPES.Result.properties, outputs: rebase(asSchema(main.outputSchema), '/properties/outputs') },
    },
    effect,
    // Admission converts a number or flag that comes as text, which models often send.
    validates: true,
    call: (args, call) => runForModel(service, workflow, args, call),
  }));
}
