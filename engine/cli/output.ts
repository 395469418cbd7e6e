import { relative } from 'node:path';
import type { Diagnostic } from '../workflow/diagnostic.ts';

const STYLES = {
  bold: [1, 22],
  dim: [2, 22],
  red: [31, 39],
  green: [32, 39],
  yellow: [33, 39],
  cyan: [36, 39],
} as const;
export type Style = keyof typeof STYLES;
const FRAME_WIDTH = 120;

/** Gathers what is written in one turn of the event loop into one write. */
class Channel {
  readonly #name: 'stdout' | 'stderr';
  #pending = '';
  #written: Promise<unknown> | undefined;

  constructor(name: 'stdout' | 'stderr') {
    this.#name = name;
  }

  write(text: string): void {
    if (this.#pending === '') setImmediate(() => this.flush());
    this.#pending += text;
  }

  flush(): Promise<unknown> | undefined {
    if (this.#pending === '') return this.#written;
    const stream = process[this.#name];
    // A reader that has gone, as with `| head`, must not end a run.
    if (!this.#written) stream.on('error', () => {});
    const text = this.#pending;
    this.#pending = '';
    this.#written = new Promise((resolve) => stream.write(text, resolve));
    return this.#written;
  }
}

const results = new Channel('stdout');
const progress = new Channel('stderr');

/** A result, for standard output. */
export function print(text: string, end = '\n'): void {
  void progress.flush();
  results.write(text + end);
}

/** Progress or a problem, for standard error. */
export function say(text: string): void {
  void results.flush();
  progress.write(`${text}\n`);
}

export const printJson = (value: unknown): void => print(JSON.stringify(value, null, 2));
export const flushOutput = (): Promise<unknown> => Promise.all([progress.flush(), results.flush()]);

export function isTerminal(stream: 'stdout' | 'stderr'): boolean {
  return process[stream].isTTY === true && process.env.TERM !== 'dumb';
}

export function paint(style: Style, text: string, stream: 'stdout' | 'stderr' = 'stderr'): string {
  const [on, off] = STYLES[style];
  return isTerminal(stream) && !process.env.NO_COLOR ? `\x1b[${on}m${text}\x1b[${off}m` : text;
}

/** Outside text must not steer the terminal: its escape sequences and control characters are dropped. */
export function plain(text: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it removes
  return text.replace(/\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f]/g, '');
}

export function columns(rows: readonly (readonly string[])[]): string {
  const widths: number[] = [];
  for (const row of rows)
    for (const [at, cell] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, plain(cell).length);
  const pad = (cell: string, at: number): string => cell + ' '.repeat((widths[at] ?? 0) - plain(cell).length);
  return rows
    .map((row) =>
      row
        .map((cell, at) => (at < row.length - 1 ? pad(cell, at) : cell))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}

export const indent = (text: string, by = '  '): string => text.replace(/^(?=.)/gm, by);
export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

export function elapsed(ms: number): string {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))}ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)}s`;
  return ms < 3_600_000
    ? `${Math.floor(ms / 60_000)}m${Math.floor(ms / 1000) % 60}s`
    : `${Math.floor(ms / 3_600_000)}h${Math.floor(ms / 60_000) % 60}m`;
}

export function shortPath(file: string): string {
  const near = relative('.', file);
  return near.startsWith('..') ? file : near;
}

function codeFrame({ line, column, excerpt }: Diagnostic, stream: 'stdout' | 'stderr'): string {
  if (!excerpt) return '';
  const from = Math.max(0, Math.min(column - FRAME_WIDTH / 2, excerpt.length - FRAME_WIDTH));
  const shown = plain(excerpt.slice(from, from + FRAME_WIDTH).replaceAll('\t', '→'));
  const caret = ' '.repeat(Math.min(column - 1 - from, FRAME_WIDTH)) + paint('red', '^', stream);
  return `\n  ${line} | ${shown}\n  ${' '.repeat(String(line).length)} | ${caret}`;
}

export function formatDiagnostics(diagnostics: readonly Diagnostic[], stream: 'stdout' | 'stderr' = 'stderr'): string {
  const blocks = diagnostics.map((one) => {
    const place = paint('bold', `${shortPath(one.file)}:${one.line}:${one.column}:`, stream);
    return `${place} ${plain(one.message)} ${paint('dim', `[${one.code}]`, stream)}${codeFrame(one, stream)}`;
  });
  return `${blocks.join('\n\n')}\n\n${counted(diagnostics.length, 'mistake')}.`;
}
