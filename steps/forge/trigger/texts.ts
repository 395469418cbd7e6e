// Since when each issue has had its title and text. Not every forge tells that, so polls take note of it.
import * as v from 'valibot';
import type { LabelEvent } from '../client.ts';
import { digest } from '../markers.ts';
import type { Issue } from '../records.ts';

export const KEPT_TEXTS = 500;
/** A forge's times are whole seconds, and a label may move the issue's time only in the next. */
const LAG_MS = 1000;

/** By the issue's number, the latest last. The text has been the same from `since` on, if not for longer. */
export const textsShape = v.array(v.tuple([v.number(), v.object({ digest: v.string(), since: v.number() })]));

type Noted = v.InferOutput<typeof textsShape>;

export class Texts {
  readonly #known: Map<number, Noted[number][1]>;

  constructor(noted: Noted) {
    this.#known = new Map(noted);
  }

  get noted(): Noted {
    return [...this.#known].slice(-KEPT_TEXTS);
  }

  /** An issue whose text is new to us may have got it with its last activity of any kind. */
  note({ number, title, body, updated_at }: Issue): void {
    const known = this.#known.get(number);
    const now = { digest: digest(JSON.stringify([title, body])), since: Date.parse(updated_at) - (known ? 0 : LAG_MS) };
    this.#known.delete(number);
    this.#known.set(number, known?.digest === now.digest ? known : now);
  }

  mayBeNewer({ number }: Issue, { at }: LabelEvent): boolean {
    return (this.#known.get(number)?.since ?? Number.POSITIVE_INFINITY) > Date.parse(at);
  }
}
