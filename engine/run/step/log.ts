import type { Journal, LogLine } from '../journal.ts';
import type { Masker } from '../secrets.ts';

/** A line without an end is written once it is this long. */
const LONGEST_LINE = 65_536;
/** Lines wait this long, so that a short command's output shares the commit of its result and costs no sync of its own. */
const LINGER_MS = 20;

/** A step's output on its way to the log. It is held until a line is whole, so that no secret is split by a cut. */
export class StepLog {
  readonly #journal: Journal;
  readonly #secrets: Masker;
  readonly #path: string;
  readonly #lines: LogLine[] = [];
  #timer: NodeJS.Timeout | undefined;
  readonly #held = new Map<LogLine['stream'], string>();

  constructor(journal: Journal, secrets: Masker, path: string) {
    this.#journal = journal;
    this.#secrets = secrets;
    this.#path = path;
  }

  #emit(stream: LogLine['stream'], text: string): void {
    if (text === '') return;
    this.#lines.push({ path: this.#path, at: Date.now(), stream, text });
    this.#timer ??= setTimeout(() => this.#pass(), LINGER_MS);
  }

  #pass(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    for (const line of this.#lines.splice(0)) this.#journal.log(line);
  }

  write(stream: LogLine['stream'], chunk: string): void {
    const text = this.#secrets.mask((this.#held.get(stream) ?? '') + chunk);
    let cut = text.lastIndexOf('\n') + 1;
    if (text.length - cut > LONGEST_LINE + this.#secrets.longest) cut = text.length - this.#secrets.longest;
    if (/[\ud800-\udbff]/.test(text[cut - 1] ?? '')) cut--;
    this.#emit(stream, text.slice(0, cut));
    this.#held.set(stream, text.slice(cut));
    if (stream === 'log') this.#pass();
  }

  flush(): void {
    for (const [stream, text] of this.#held) this.#emit(stream, text && `${text}\n`);
    this.#held.clear();
    this.#pass();
  }
}
