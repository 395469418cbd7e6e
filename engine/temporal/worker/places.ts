/** A worker's places for runs, given in the order of asking. Temporal limits only the runs that any worker may take. */
export class Places {
  readonly #waiting = new Set<() => void>();
  #free: number;

  constructor(count: number) {
    this.#free = count;
  }

  /** Waits for a place, unless `atOnce`. False if the signal or the time ended the wait. */
  take(signal: AbortSignal, atOnce: boolean, patienceMs?: number): Promise<boolean> {
    return new Promise((resolve) => {
      const end = (isGiven: boolean): void => {
        clearTimeout(timer);
        signal.removeEventListener('abort', leave);
        this.#waiting.delete(admit);
        if (isGiven) this.#free--;
        resolve(isGiven);
      };
      const [admit, leave] = [() => end(true), () => end(false)];
      const timer = patienceMs === undefined ? undefined : setTimeout(leave, patienceMs);
      signal.addEventListener('abort', leave);
      this.#waiting.add(admit);
      if (atOnce || this.#free > 0) admit();
      else if (signal.aborted) leave();
    });
  }

  release(): void {
    const [first] = this.#waiting;
    if (++this.#free > 0) first?.();
  }

  /** Ends every wait. */
  open(): void {
    for (const admit of [...this.#waiting]) admit();
  }
}
