import type { Schema } from '../../contract/schema.ts';
import type { TypeScope } from '../../expression/check/scope.ts';
import { ANY, type Type } from '../../expression/check/types.ts';
import { OPEN } from '../../expression/split.ts';
import { workflowName, workflowsIn } from '../../project/project.ts';
import { asSchema } from '../../schema/navigate.ts';
import { isObject, type Json, type Pointer } from '../../values/json.ts';
import { LIMITS } from '../../values/limits.ts';
import { suggest } from '../../values/suggest.ts';
import { CONTROL_ACTIONS } from '../language.ts';
import type { Action } from '../plan.ts';
import type { Value } from './text.ts';
import type { Callee, Unit } from './unit.ts';
import { checkValue, outline, placeFor } from './value.ts';

async function findCallee(unit: Unit, at: Pointer, name: string): Promise<Callee | undefined> {
  const { project, sources, stack } = unit.all;
  const folders = project.searchPath(stack[0]).map((dir) => workflowsIn(dir, sources.list(dir)));
  const file = folders.find((folder) => folder.has(name))?.get(name);
  if (!file) {
    const advice = name.includes(OPEN)
      ? ' The name cannot be an expression; use one call per workflow, each with an "if".'
      : suggest(
          name,
          folders.flatMap((folder) => [...folder.keys()]),
        );
    unit.report(at, 'unknown_workflow', `There is no workflow "${name}".${advice}`);
  } else if (stack.includes(file)) {
    unit.report(
      at,
      'call_cycle',
      `The calls go in a circle: ${[...stack, file].map(workflowName).join(' -> ')}. Use "repeat" for a loop.`,
    );
  } else if (stack.length >= LIMITS.nesting) {
    unit.report(at, 'limit', `Calls nest at most ${LIMITS.nesting} deep.`);
  } else return unit.all.callee(file);
  return undefined;
}

/** Checks a mapping that becomes a workflow's inputs, in a call or a trigger. */
export async function checkInputsFor(
  unit: Unit,
  at: Pointer,
  given: Json | undefined,
  schema: Schema,
  scope: TypeScope,
  subject: string,
): Promise<Value> {
  const inputs = await checkValue(unit, at, given ?? {}, placeFor(scope, schema));
  await unit.validate(at, schema, outline(inputs.template), subject);
  return inputs;
}

export async function checkCall(
  unit: Unit,
  at: Pointer,
  given: Json,
  scope: TypeScope,
): Promise<{ action: Action; type: Type }> {
  const call = typeof given === 'string' ? { workflow: given } : given;
  await unit.validate(at, CONTROL_ACTIONS.call, call, 'call');
  const { workflow, inputs: mapping } = isObject(call) ? call : { workflow: undefined, inputs: undefined };
  const callee = typeof workflow === 'string' ? await findCallee(unit, [...at, 'workflow'], workflow) : undefined;
  const inputs = await checkInputsFor(
    unit,
    [...at, 'inputs'],
    mapping,
    asSchema(callee?.workflow.inputs),
    scope,
    `the inputs of ${workflow}`,
  );
  return {
    action: { kind: 'call', workflow: String(workflow), inputs: inputs.template },
    type: callee?.outputs ?? ANY,
  };
}
