import type { Closable, Resource } from '../contract/context.ts';
import { atMost } from '../system/timer.ts';

const CLOSE_MS = 10_000;

/** Resources that are opened on first use and closed together, the newest first. */
export class Resources {
  readonly #open = new Map<object, Promise<Closable>>();

  get size(): number {
    return this.#open.size;
  }

  get<T, Context>(resource: Resource<T, Context>, context: Context): Promise<T> {
    // A resource is only ever stored under its own key, so the value has its type.
    const known = this.#open.get(resource) as Promise<T> | undefined;
    if (known) return known;
    const opening = (async () => resource.open(context))();
    this.#open.set(resource, opening);
    opening.catch(() => this.#open.delete(resource));
    return opening;
  }

  async close(): Promise<void> {
    const all = [...this.#open.values()].reverse();
    this.#open.clear();
    // One that fails or hangs must not keep the others open, or the run from ending.
    for (const opening of all)
      await atMost(
        CLOSE_MS,
        opening.then((resource) => resource.close()).catch(() => {}),
      );
  }
}
