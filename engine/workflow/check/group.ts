import type { TypeScope } from '../../expression/check/scope.ts';
import { ANY, asMap, type Field, layered, listOf, type Type } from '../../expression/check/types.ts';
import { ERRORS_VARIABLE, stepVariable } from '../../expression/runtime/expr.ts';
import { isObject, type Json, type Pointer } from '../../values/json.ts';
import { LIMITS } from '../../values/limits.ts';
import { CONTROL_ACTIONS } from '../language.ts';
import type { PlanStep } from '../plan.ts';
import { type CheckedAction, type CheckedStep, checkStep } from './step.ts';
import type { Unit } from './unit.ts';

/** The type of what a group or a loop has made when the run ends inside it. */
function partialOf(step: Omit<PlanStep, 'key'>, type: Type, absent: string): Type {
  if (type.kind === 'list' && step.each) return listOf(partialOf({ ...step, each: undefined }, type.item, absent));
  if (type.kind !== 'map' || !('steps' in step.action)) return type;
  const inner = step.action.steps.flatMap((one) => {
    const field = type.fields.get(one.id ?? '');
    return field
      ? [[one.id ?? '', { type: partialOf(one, field.type, absent), absent: field.absent ?? absent }] as const]
      : [];
  });
  return { kind: 'map', fields: new Map(inner) };
}

/** What the steps of one list have made so far, as the scope of the next. */
export class Made {
  readonly scope: TypeScope;
  readonly outputs = new Map<string, Field>();
  readonly errors = new Map<string, Field>();

  constructor(outer: TypeScope) {
    this.scope = outer.child();
  }

  /** `absent` gives a reason, besides the step's own, why its output may not be there. */
  add({ step, output, errors }: CheckedStep, absent?: string, isPartial = false): void {
    if (step.id) {
      const field = {
        type: isPartial && absent ? partialOf(step, output.type, absent) : output.type,
        absent: output.absent ?? absent,
      };
      this.outputs.set(step.id, field);
      this.scope.variables.set(stepVariable(step.id), field);
    }
    if (errors.size > 0 && this.errors.size === 0) {
      const outer = asMap(this.scope.variables.get(ERRORS_VARIABLE)?.type ?? ANY)?.fields ?? new Map();
      this.scope.define(ERRORS_VARIABLE, { kind: 'map', fields: layered(outer, this.errors) });
    }
    for (const [id, field] of errors) this.errors.set(id, field);
  }
}

export interface CheckedList {
  steps: PlanStep[];
  checked: CheckedStep[];
  made: Made;
}

/** Checks a list of steps. In a sequence each sees those before it; in parallel none sees another. */
export async function checkList(
  unit: Unit,
  at: Pointer,
  given: Json | undefined,
  outer: TypeScope,
  order: 'steps' | 'parallel' | 'finally',
): Promise<CheckedList> {
  const list: CheckedList = { steps: [], checked: [], made: new Made(outer) };
  const counts = new Map<string, number>();
  for (const [index, raw] of (Array.isArray(given) ? given : []).entries()) {
    if (!isObject(raw)) continue;
    const checked = await checkStep(unit, [...at, index], raw, order === 'parallel' ? outer : list.made.scope);
    const { id, uses } = checked.step;
    if (id && list.made.scope.variables.get(stepVariable(id))) {
      unit.report(
        [...at, index, 'id'],
        'duplicate_id',
        `An earlier step already has the id "${id}". Give each step its own.`,
      );
    }
    if (!id) counts.set(uses, (counts.get(uses) ?? 0) + 1);
    list.steps.push({ key: id ?? `${uses}#${counts.get(uses)}`, ...checked.step });
    list.checked.push(checked);
    list.made.add(checked, order === 'finally' ? 'the steps of "finally" go on after one of them fails' : undefined);
    if (order === 'steps') list.made.scope.assume(checked.guards);
  }
  return list;
}

export async function checkGroup(
  unit: Unit,
  at: Pointer,
  kind: 'steps' | 'parallel',
  given: Json,
  scope: TypeScope,
): Promise<CheckedAction> {
  if (at.length > 2 * LIMITS.nesting + 1) {
    unit.report(
      at,
      'limit',
      `Steps nest at most ${LIMITS.nesting} deep. Move the inner ones to a workflow of their own.`,
      { onKey: true },
    );
    return { action: { kind, steps: [] }, type: ANY };
  }
  const shape = Array.isArray(given) ? given.map((step) => (isObject(step) ? {} : step)) : given;
  await unit.validate(at, CONTROL_ACTIONS[kind], shape, kind, false);
  const { steps, checked, made } = await checkList(unit, at, given, scope, kind);
  const mayStop = checked.some((step) => step.mayStop);
  return {
    action: { kind, steps },
    type: { kind: 'map', fields: made.outputs },
    errors: made.errors,
    scope: made.scope,
    mayStop,
  };
}
