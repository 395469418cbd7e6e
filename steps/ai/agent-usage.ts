import type { SessionUpdate } from '@agentclientprotocol/sdk';
import type { StepContext } from '../../engine/contract/index.ts';
import { guessTokens } from './tokens.ts';

/** The run's budget, for an agent that reports its tokens while it works. */
export interface Budget {
  /** Fires with the budget's error. */
  spent: AbortSignal;
  spend(tokens: number): void;
}

export function budgetOf(context: Pick<StepContext, 'spend'>): Budget {
  const controller = new AbortController();
  function spend(tokens: number): void {
    try {
      context.spend(tokens);
    } catch (error) {
      controller.abort(error);
    }
  }
  return { spent: controller.signal, spend };
}

/** Counts what an ACP agent uses against the run's budget. */
export interface Meter extends Pick<Budget, 'spent'> {
  follow(update: SessionUpdate): void;
  /** All that the agent says the task took, which includes what has been counted on the way. */
  total(tokens: number): void;
}

/**
 * An agent may report nothing until it ends, and then only its last request, as opencode does. So there are three
 * figures, and the greatest counts: its total, the growth of its context, and the sum of its requests as we see them.
 */
export function meterFor(task: string, context: Pick<StepContext, 'spend'>): Meter {
  const { spent, spend } = budgetOf(context);
  const running = new Set<string>();
  let [counted, growth, requests] = [0, 0, 0];
  // Its context holds what it last reported, and what we have seen since.
  let [reported, since] = [0, guessTokens([task])];
  function total(tokens: number): void {
    const more = tokens - counted;
    if (more <= 0) return;
    counted = tokens;
    spend(more);
  }
  function follow(update: SessionUpdate): void {
    if (update.sessionUpdate === 'usage_update') {
      // One request may be reported many times.
      growth += Math.max(0, update.used - reported);
      [reported, since] = [update.used, 0];
    } else if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update') {
      // Calls that overlap come from one request, which sent the whole context.
      if (update.sessionUpdate === 'tool_call') {
        if (running.size === 0) requests += reported + since;
        running.add(update.toolCallId);
      }
      if ((update.status === 'completed' || update.status === 'failed') && running.delete(update.toolCallId)) {
        const parts = (update.content ?? []).flatMap((part) => (part.type === 'content' ? part.content : []));
        since += guessTokens(parts.flatMap((part) => (part.type === 'text' ? part.text : [])));
      }
    }
    total(Math.max(growth, requests));
  }
  return { spent, follow, total };
}
