import { atMost } from '../../../engine/contract/index.ts';

/** Settles as `work` does, unless the signal fires first. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    signal.addEventListener('abort', abort, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
    if (signal.aborted) abort();
  });
}

/** Gives undefined if `work` fails or takes longer. */
export function within<T>(ms: number, work: Promise<T>): Promise<T | undefined> {
  return atMost(ms, work).catch(() => undefined);
}

/** Lets callers through one at a time, in the order in which they came. */
export class Turns {
  #last: Promise<unknown> = Promise.resolve();

  /** Gives the function that ends the turn. */
  async take(signal: AbortSignal): Promise<() => void> {
    const before = this.#last;
    let end = (): void => {};
    const mine = new Promise<void>((resolve) => {
      end = resolve;
    });
    this.#last = before.then(() => mine);
    await unlessAborted(before, signal).catch((reason) => {
      end();
      throw reason;
    });
    return end;
  }

  async run<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    const end = await this.take(signal);
    return work().finally(end);
  }
}
