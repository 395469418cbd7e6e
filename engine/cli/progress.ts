import type { Attendant } from '../run/durable/attend.ts';
import { isShown } from '../run/durable/view.ts';
import type { Entry, EntryStatus, LogLine } from '../run/journal.ts';
import { elapsed, indent, isTerminal, plain, say } from './output.ts';

/** More of a step's output than this is only in its log. */
const SHOWN_OUTPUT = 32_768;

export interface Progress extends Attendant {
  close(): void;
}

export const WORDS: Readonly<Record<EntryStatus, string>> = {
  running: 'running',
  succeeded: 'ok',
  failed: 'failed',
  cancelled: 'cancelled',
  skipped: 'skipped',
  waiting: 'waiting',
  previewed: 'would run',
  not_reached: 'not reached',
};

/** What follows a step's name: its time, or why it did not run. */
export function detailOf({ status, reason, error, startedAt, endedAt }: Entry): string {
  if (status === 'skipped') return `if: ${reason}`;
  const time = status === 'previewed' || status === 'not_reached' ? '' : elapsed((endedAt ?? Date.now()) - startedAt);
  return plain(
    [time, status === 'previewed' ? '' : (error?.message ?? reason)?.split('\n', 1)[0]?.replace(/:$/, '')]
      .filter(Boolean)
      .join('  '),
  );
}

/** Writes each step's output under its path, up to a limit. */
export function logPrinter(write: (text: string) => void): (line: LogLine) => void {
  const shown = new Map<string, number>();
  return ({ path, text }) => {
    const before = shown.get(path) ?? 0;
    if (before > SHOWN_OUTPUT) return;
    shown.set(path, before + text.length);
    const rest = before + text.length > SHOWN_OUTPUT ? '\n… "tidegate logs" has the rest.' : '';
    write(
      (plain(text.slice(0, SHOWN_OUTPUT - before)).replace(/\n$/, '') + rest)
        .split('\n')
        .map((line) => `[${path}] ${line}`)
        .join('\n'),
    );
  };
}

function entryLine(entry: Entry): string {
  const line =
    `${WORDS[entry.status].padEnd(11)} ${entry.path}${entry.name ? ` (${plain(entry.name)})` : ''}  ${detailOf(entry)}`.trimEnd();
  return entry.status === 'previewed' ? `${line}\n${indent(plain(entry.reason ?? ''), '    ')}` : line;
}

/** One line for each step that ends. A loop's quiet rounds are left out, or they would drown the rest. */
export function plainProgress(write: (text: string) => void = say): Progress {
  return {
    entry(entry) {
      const isRoutine =
        (entry.status === 'skipped' || (entry.status === 'succeeded' && entry.effect === 'pure')) &&
        /\/\d+(\/|$)/.test(entry.path);
      const isPassedGuard = entry.status === 'skipped' && (entry.action === 'stop' || entry.action === 'fail');
      if (isShown(entry) && entry.status !== 'running' && !isRoutine && !isPassedGuard) write(entryLine(entry));
    },
    log: logPrinter(write),
    notice: write,
    close() {},
  };
}

export async function startProgress(isQuiet: boolean): Promise<Progress> {
  if (isQuiet) return { close() {} };
  return isTerminal('stderr') ? (await import('./live-tree.ts')).liveTree() : plainProgress();
}
