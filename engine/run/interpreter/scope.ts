/** `drain` starts nothing new and ends waits, but lets running steps finish. `abort` ends those too. */
export type Halt = 'drain' | 'abort';

/** A part of a run that can be ended as a whole. Ending a scope ends the scopes inside it. */
export class Scope {
  halt: Halt | undefined;
  readonly #listeners = new Set<(halt: Halt) => void>();

  end(halt: Halt): void {
    if (this.halt === 'abort' || this.halt === halt) return;
    this.halt = halt;
    for (const listener of [...this.#listeners]) listener(halt);
  }

  /** Gives the function that stops listening. */
  onEnd(listener: (halt: Halt) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}
