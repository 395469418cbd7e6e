/** A worker's places for runs, given in the order of asking. Temporal limits only the runs that any worker may take. */
export class Places {
  readonly #waiting = new Set<() => void>();
  #free: number;

  constructor(count: number) {
    this.#free = count;
  }

  /** Waits for a place, unless `atOnce`. Every call needs its `release`, even if the signal cut the wait short. */
  async take(signal: AbortSignal, atOnce: boolean): Promise<void> {
    if (atOnce || signal.aborted || this.#free > 0) return void this.#free--;
    await new Promise<void>((resolve) => {
      const admit = (): void => {
        signal.removeEventListener('abort', admit);
        this.#waiting.delete(admit);
        this.#free--;
        resolve();
      };
      signal.addEventListener('abort', admit);
      this.#waiting.add(admit);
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
