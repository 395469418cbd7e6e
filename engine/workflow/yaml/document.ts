import { decodeText } from '../../contract/text.ts';
import type { Problem } from '../../schema/explain.ts';
import type { Json, Pointer } from '../../values/json.ts';
import { LIMITS, megabytes } from '../../values/limits.ts';
import type { Diagnostic } from '../diagnostic.ts';
import { convertDocument, type Located, PastLimit } from './convert.ts';
import { Source } from './source.ts';
import { parseSyntax } from './syntax.ts';

export interface Where {
  onKey?: boolean;
  /** An offset into the text at the pointer. */
  offset?: number;
}

/** Decodes one of a project's files. What is wrong with it is in the diagnostics, and the text is then empty. */
export function readSource(file: string, bytes: Uint8Array): Source {
  const refuse = (code: string, message: string): Source => {
    const source = new Source(file, '');
    source.report(0, code, message);
    return source;
  };
  if (bytes.length > LIMITS.fileBytes) {
    return refuse(
      'limit',
      `The file is past the limit of ${megabytes(LIMITS.fileBytes)}. Keep data in a file of its own, and read it with file.read.`,
    );
  }
  const notText = 'The file is not UTF-8 text. Save it with the UTF-8 encoding.';
  try {
    const text = decodeText(bytes);
    return text.includes('\0') ? refuse('encoding', notText) : new Source(file, text);
  } catch {
    return refuse('encoding', notText);
  }
}

/** A YAML or JSON file as plain data, which knows where each value was written. */
export class YamlDocument {
  readonly source: Source;
  readonly #root: Located | undefined;
  readonly #broken = new Set<number>();

  constructor(file: string, bytes: Uint8Array) {
    this.source = readSource(file, bytes);
    const parsed = this.diagnostics.length === 0 ? parseSyntax(this.source, this.#broken) : undefined;
    try {
      this.#root = parsed && convertDocument(this.source, parsed.contents, this.#broken);
    } catch (error) {
      if (!(error instanceof PastLimit)) throw error;
    }
  }

  /** Undefined when the file could not be parsed. */
  get value(): Json | undefined {
    return this.#root?.value;
  }

  get diagnostics(): Diagnostic[] {
    return this.source.diagnostics;
  }

  /** The node at the pointer, or the nearest one above it. */
  #find(pointer: Pointer): { keyStart: number; node: Located | undefined } {
    let found = { keyStart: this.#root?.start ?? 0, node: this.#root };
    for (const key of pointer) {
      const next = found.node?.members?.get(key);
      if (!next) break;
      found = next;
    }
    return found;
  }

  #offsetOf(pointer: Pointer, { onKey, offset }: Where): number {
    const { keyStart, node } = this.#find(pointer);
    if (onKey || !node || node.value === null) return keyStart;
    if (offset === undefined || typeof node.value !== 'string') return node.start;
    // Quotes, escapes and folded lines shift the text, so count its visible characters through what was written.
    const written = this.source.text.slice(node.start, node.end);
    let at = /^[|>]/.test(written) ? written.indexOf('\n') : /^["']/.test(written) ? 0 : -1;
    for (const character of node.value.slice(0, offset + 1).replace(/\s/g, '')) {
      const next = written.indexOf(character, at + 1);
      if (next >= 0) at = next;
    }
    return node.start + Math.max(at, 0);
  }

  lineOf(pointer: Pointer): number {
    return this.source.lineOf(this.#find(pointer).keyStart);
  }

  /** The characters that were typed for a value, such as `1.10` for the number 1.1. */
  typed(pointer: Pointer): string {
    const { node } = this.#find(pointer);
    return this.source.text.slice(node?.start, node?.end);
  }

  report(pointer: Pointer, code: string, message: string, where: Where = {}): void {
    const offset = this.#offsetOf(pointer, where);
    if (!this.#broken.has(this.source.lineOf(offset))) this.source.report(offset, code, message);
  }

  reportProblems(base: Pointer, problems: readonly Problem[]): void {
    for (const { at, code, message, onKey } of problems) this.report([...base, ...at], code, message, { onKey });
  }
}
