import type { Diagnostic } from '../diagnostic.ts';

const EXCERPT_LENGTH = 2000;

/** A file's text, and the diagnostics that point into it. */
export class Source {
  readonly file: string;
  readonly text: string;
  readonly diagnostics: Diagnostic[] = [];
  readonly #lineStarts = [0];

  constructor(file: string, text: string) {
    this.file = file;
    this.text = text.replace(/\r\n?/g, '\n');
    for (const { index } of this.text.matchAll(/\n/g)) this.#lineStarts.push(index + 1);
  }

  /** Counted from 1. */
  lineOf(offset: number): number {
    let [low, high] = [0, this.#lineStarts.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if ((this.#lineStarts[middle] ?? 0) <= offset) low = middle;
      else high = middle;
    }
    return low + 1;
  }

  lineAt(offset: number): { start: number; text: string } {
    const line = this.lineOf(offset);
    const start = this.#lineStarts[line - 1] ?? 0;
    return { start, text: this.text.slice(start, (this.#lineStarts[line] ?? this.text.length + 1) - 1) };
  }

  report(offset: number, code: string, message: string): void {
    const { start, text } = this.lineAt(offset);
    const position = { file: this.file, line: this.lineOf(offset), column: offset - start + 1 };
    this.diagnostics.push({ ...position, code, message, excerpt: text.slice(0, EXCERPT_LENGTH) });
  }
}
