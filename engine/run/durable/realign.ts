import { sha256 } from '../../contract/hash.ts';
import { groupBy } from '../../values/group.ts';
import type { HashedPlan, Plan, PlanStep } from '../../workflow/plan.ts';

/** What a step or an action says, apart from where it is written. */
export function shapeOf(value: PlanStep | PlanStep['action'] | undefined): string {
  const unplaced = (_name: string, item: unknown): unknown =>
    typeof item === 'object' && item !== null && 'uses' in item && 'action' in item
      ? { ...item, key: undefined, line: undefined }
      : item;
  return JSON.stringify(value ?? null, unplaced);
}

const childrenOf = ({ action }: PlanStep): PlanStep[] => ('steps' in action ? action.steps : []);

function realignList(former: readonly PlanStep[], steps: readonly PlanStep[]): void {
  const unpaired = new Set(former);
  const pairs = new Map<PlanStep, PlanStep>();
  for (const traitOf of [
    ({ id }: PlanStep) => id,
    (step: PlanStep) => step.uses + shapeOf(step.action),
    ({ id, uses }: PlanStep) => (id ? undefined : uses),
  ]) {
    const byTrait = groupBy([...unpaired].reverse(), traitOf);
    for (const step of steps.filter((one) => !pairs.has(one) && traitOf(one) !== undefined)) {
      const old = byTrait.get(traitOf(step))?.pop();
      if (old && unpaired.delete(old)) pairs.set(step, old);
    }
  }
  const used = new Set([...pairs.values()].map(({ key }) => key));
  const formerKeys = new Set(former.map(({ key }) => key));
  for (const step of steps) {
    const old = pairs.get(step);
    for (let count = former.length + 1; !old && (used.has(step.key) || formerKeys.has(step.key)); count++)
      step.key = `${step.id ?? step.uses}#${count}`;
    if (old) step.key = old.key;
    used.add(step.key);
    realignList(old ? childrenOf(old) : [], childrenOf(step));
  }
}

/**
 * Gives the steps of an edited plan the paths that they had in the run's plan. A step without an id is keyed by its
 * position, so without this a line added above a finished write would make it run again.
 */
export function realign(former: Plan, edited: Plan): HashedPlan {
  const plan = structuredClone(edited);
  for (const workflow of [plan.main, ...Object.values(plan.called)]) {
    const old = workflow === plan.main ? former.main : former.called[workflow.name];
    for (const list of ['steps', 'finally'] as const) realignList(old?.[list] ?? [], workflow[list]);
  }
  return { hash: sha256(JSON.stringify(plan)), plan };
}
