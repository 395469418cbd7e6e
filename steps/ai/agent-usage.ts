import type { StepContext } from '../../engine/contract/index.ts';

/** Counts what an agent reports against the run's budget. */
export interface Meter {
  /** Fires with the budget's error. */
  spent: AbortSignal;
  /** The size of its context now. Only growth counts, since one request may be reported many times. */
  inContext(tokens: number): void;
  /** All that the task took, which includes what has been counted on the way. */
  total(tokens: number): void;
}

export function meterFor(context: Pick<StepContext, 'spend'>): Meter {
  const controller = new AbortController();
  let [counted, size] = [0, 0];
  function count(tokens: number): void {
    if (tokens <= 0) return;
    counted += tokens;
    try {
      context.spend(tokens);
    } catch (error) {
      controller.abort(error);
    }
  }
  return {
    spent: controller.signal,
    inContext(tokens) {
      count(tokens - size);
      size = tokens;
    },
    total: (tokens) => count(tokens - counted),
  };
}
