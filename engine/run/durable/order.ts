import { innerSteps, type Plan, type PlanStep } from '../../workflow/plan.ts';
import { FINALLY, ownerOf, under } from '../interpreter/paths.ts';

/** One choice on the way to a step. Branches of a `parallel` have no order among themselves. */
type Turn = { index: number; ordered: boolean };

/** Finds steps in a plan by their paths, and tells which of two comes later. */
export class PlanOrder {
  readonly #plan: Plan;
  readonly #indexes = new Map<readonly PlanStep[], Map<string, number>>();

  constructor(plan: Plan) {
    this.#plan = plan;
  }

  #indexOf(list: readonly PlanStep[], key: string): number | undefined {
    const index = this.#indexes.get(list) ?? new Map(list.map((step, at) => [step.key, at]));
    this.#indexes.set(list, index);
    return index.get(key);
  }

  /** Undefined for a path that the plan does not have. */
  locate(path: string): { turns: Turn[]; step?: PlanStep } | undefined {
    const turns: Turn[] = [];
    let workflow = this.#plan.main;
    let list: readonly PlanStep[] = workflow.steps;
    let step: PlanStep | undefined;
    for (const segment of ownerOf(path).split('/').filter(Boolean)) {
      const [key = '', attempt] = segment.split('@');
      if (key === FINALLY) {
        turns.push({ index: Number.MAX_SAFE_INTEGER, ordered: true });
        list = workflow.finally;
        continue;
      }
      const isCount = /^\d+$/.test(key);
      const index = isCount ? Number(key) : this.#indexOf(list, key);
      if (index === undefined) return undefined;
      // A later attempt falls between its step and the next.
      turns.push({
        index: index + (Number(attempt ?? 1) - 1) / 2000,
        ordered: isCount || step?.action.kind !== 'parallel',
      });
      if (isCount) continue;
      step = list[index];
      if (step?.action.kind === 'call') workflow = this.#plan.called[step.action.workflow] ?? workflow;
      list = step ? innerSteps(step, this.#plan) : [];
    }
    return { turns, step };
  }

  /** How `path` stands to `from`. `around` means that it holds it. */
  relation(from: readonly Turn[], path: string): 'later' | 'around' | 'other' {
    const turns = this.locate(path)?.turns;
    if (!turns) return 'other';
    for (const [at, turn] of from.entries()) {
      const own = turns[at];
      if (!own) return 'around';
      const isSameStep = Math.floor(own.index) === Math.floor(turn.index);
      if (own.index !== turn.index) return own.index > turn.index && (turn.ordered || isSameStep) ? 'later' : 'other';
    }
    return 'later';
  }

  /** The path of every step, without items, rounds and attempts. */
  paths(steps: readonly PlanStep[] = this.#plan.main.steps, prefix = ''): string[] {
    return steps.flatMap((step) => [
      under(prefix, step.key),
      ...this.paths(innerSteps(step, this.#plan), under(prefix, step.key)),
    ]);
  }
}
