import { Refusal } from '../values/errors.ts';

export type Diagnostic = {
  file: string;
  line: number;
  column: number;
  code: string;
  message: string;
  /** The text of that line, for the code frame. */
  excerpt?: string;
};

/** Refuses a request because a workflow, the config or a test file has mistakes. */
export class Invalid extends Refusal {
  readonly diagnostics: readonly Diagnostic[];

  constructor(diagnostics: readonly Diagnostic[]) {
    super(
      'invalid',
      diagnostics.map(({ file, line, column, message }) => `${file}:${line}:${column}: ${message}`).join('\n'),
    );
    this.diagnostics = diagnostics;
  }
}

/** In order of position, each once: an anchor or a workflow that is used twice is checked twice. */
export function inOrder(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  const unique = new Map(diagnostics.map((one) => [`${one.file}:${one.line}:${one.column}:${one.message}`, one]));
  return [...unique.values()].sort((a, b) => a.file.localeCompare(b.file) || a.line - b.line || a.column - b.column);
}
