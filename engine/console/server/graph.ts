import { FINALLY, under } from '../../run/interpreter/paths.ts';
import { innerSteps, type Plan, type PlanStep } from '../../workflow/plan.ts';

/** Workflows that each call the next several times multiply, so past this many nodes a call is left folded. */
const UNFOLDED_NODES = 2000;

export interface GraphNode {
  /** The step path without items, rounds and attempts. */
  path: string;
  label: string;
  action: string;
  modifiers: { name: string; detail?: string }[];
  parallel: boolean;
  steps: GraphNode[];
}

export type Graph = { steps: GraphNode[]; finally: GraphNode[] };

function modifiersOf(step: PlanStep): GraphNode['modifiers'] {
  const condition = step.if ?? step.each?.before;
  return [
    step.each && { name: 'each' },
    condition && { name: 'if', detail: condition.source },
    step.repeat && { name: 'repeat', detail: step.repeat.until && `until ${step.repeat.until.source}` },
    step.retry && { name: 'retry' },
  ].filter((one) => one !== undefined);
}

export function graphOf(plan: Plan): Graph {
  let count = 0;
  const nodes = (steps: readonly PlanStep[], prefix: string): GraphNode[] =>
    steps.map((step) => {
      const { action } = step;
      const path = under(prefix, step.key);
      const called = action.kind === 'call' ? plan.called[action.workflow] : undefined;
      const isFolded = ++count > UNFOLDED_NODES && called !== undefined;
      return {
        path,
        label: step.name ?? step.key,
        action: called ? `call ${called.name}` : step.uses,
        modifiers: modifiersOf(step),
        parallel: action.kind === 'parallel',
        steps: isFolded
          ? []
          : [...nodes(innerSteps(step, plan), path), ...nodes(called?.finally ?? [], under(path, FINALLY))],
      };
    });
  return { steps: nodes(plan.main.steps, ''), finally: nodes(plan.main.finally, FINALLY) };
}
