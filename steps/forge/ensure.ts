import { setTimeout as delay } from 'node:timers/promises';
import type { StepContext } from '../../engine/contract/index.ts';
import { ForgeError } from './errors.ts';

/** A forge may still be at work on a write whose answer we never got. */
const SETTLING_MS = 2000;
const ATTEMPTS = 2;

export type Write = <R>(send: () => Promise<R>) => Promise<R>;

const isInDoubt = (error: unknown): boolean => error instanceof ForgeError && !error.failure.permanent;

/**
 * Runs `converge`, which must read what is on the forge and write only what is missing. After a crash or a write with
 * no clear answer, it lets the forge settle and runs it again, so nothing is ever sent twice unseen.
 */
export async function ensure<T>(context: StepContext, converge: (write: Write) => Promise<T>): Promise<T> {
  let doubt: unknown;
  for (let attempt = 0; ; attempt++) {
    if (context.memo.get()) await delay(SETTLING_MS, undefined, { signal: context.signal });
    let hasSent = false;
    try {
      return await converge(async (send) => {
        // The last round only looks.
        if (attempt === ATTEMPTS) throw doubt;
        if (!context.memo.get()) await context.memo.set(true);
        hasSent = true;
        return send();
      });
    } catch (error) {
      if (!hasSent || !isInDoubt(error)) throw error;
      doubt = error;
    }
  }
}
