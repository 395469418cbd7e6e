import type { Journal, LogLine } from '../journal.ts';
import type { Secrets } from '../secrets.ts';

/** A line without an end is written once it is this long. */
const LONGEST_LINE = 65_536;

/** A step's output on its way to the log. It is held until a line is whole, so that no secret is split by a cut. */
export class StepLog {
  readonly #journal: Journal;
  readonly #secrets: Secrets;
  readonly #path: string;
  readonly #held = new Map<LogLine['stream'], string>();

  constructor(journal: Journal, secrets: Secrets, path: string) {
    this.#journal = journal;
    this.#secrets = secrets;
    this.#path = path;
  }

  #emit(stream: LogLine['stream'], text: string): void {
    if (text !== '') this.#journal.log({ path: this.#path, at: Date.now(), stream, text });
  }

  write(stream: LogLine['stream'], chunk: string): void {
    const text = this.#secrets.mask((this.#held.get(stream) ?? '') + chunk);
    let cut = text.lastIndexOf('\n') + 1;
    if (text.length - cut > LONGEST_LINE + this.#secrets.longest) cut = text.length - this.#secrets.longest;
    if (/[\ud800-\udbff]/.test(text[cut - 1] ?? '')) cut--;
    this.#emit(stream, text.slice(0, cut));
    this.#held.set(stream, text.slice(cut));
  }

  flush(): void {
    for (const [stream, text] of this.#held) this.#emit(stream, text && `${text}\n`);
    this.#held.clear();
  }
}
