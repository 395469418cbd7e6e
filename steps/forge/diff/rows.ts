// A file's diff as rows, each of which knows its line on both sides.
import { structuredPatch } from 'diff';

export interface Row {
  sign: ' ' | '+' | '-';
  text: string;
  /** Its line in the new file. A removed row has that of the line after it. */
  line: number;
  oldLine: number;
}

const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;
/** Comparing takes time with the square of the changes, so it gives up past this many. */
const MOST_EDITS = 3000;

export const linesOf = (text: string): string[] => (text === '' ? [] : text.replace(/\r?\n$/, '').split(/\r?\n/));

/** Goes by each hunk's counts, since the text of a line may look like a header. */
export function rowsOf(patch: string): Row[] {
  const rows: Row[] = [];
  let [oldLine, line, oldLeft, left] = [0, 0, 0, 0];
  // Forges cut the last line break off a patch, and of a CRLF only its second half.
  for (const text of linesOf(patch.replace(/\r$/, ''))) {
    if (oldLeft <= 0 && left <= 0) {
      const [, oldStart, oldCount = '1', start, count = '1'] = HUNK.exec(text) ?? [];
      if (start === undefined) continue;
      [oldLeft, left] = [Number(oldCount), Number(count)];
      // An empty side names the line before it.
      [oldLine, line] = [Number(oldStart) + Number(oldLeft === 0), Number(start) + Number(left === 0)];
    } else if (!text.startsWith('\\')) {
      const sign = text.startsWith('+') ? '+' : text.startsWith('-') ? '-' : ' ';
      rows.push({ sign, text: text.slice(1), line, oldLine });
      if (sign !== '+') [oldLine, oldLeft] = [oldLine + 1, oldLeft - 1];
      if (sign !== '-') [line, left] = [line + 1, left - 1];
    }
  }
  return rows;
}

/** Undefined if the two differ too much to compare. */
export function compare(before: string, after: string): Row[] | undefined {
  if (before === '') return linesOf(after).map((text, at) => ({ sign: '+', text, line: at + 1, oldLine: 1 }));
  const result = structuredPatch('', '', before, after, '', '', {
    context: 3,
    maxEditLength: MOST_EDITS,
    stripTrailingCr: true,
  });
  return result?.hunks.flatMap(({ oldStart, newStart, lines }) => {
    const endless = Number.MAX_SAFE_INTEGER;
    return rowsOf([`@@ -${oldStart},${endless} +${newStart},${endless} @@`, ...lines].join('\n'));
  });
}

/** Of the changes since an earlier commit, those that are the pull request's own, and not a merge of its base. */
export function ownChanges(recent: readonly Row[], whole: readonly Row[]): Row[] {
  const added = new Set(whole.filter(({ sign }) => sign === '+').map(({ line }) => line));
  const near = new Set(whole.flatMap(({ line }) => [line, line + 1]));
  return recent.filter(({ sign, line }) => (sign === '+' ? added.has(line) : sign === '-' && near.has(line)));
}

/** The changed rows with `context` lines around each, taken from the new file. */
export function widened(rows: readonly Row[], lines: readonly string[], context: number): Row[] {
  const shown: Row[] = [];
  let [next, until] = [1, 0];
  const fill = (from: number, to: number): void => {
    for (let line = Math.max(from, next); line <= Math.min(to, lines.length); line++) {
      shown.push({ sign: ' ', text: lines[line - 1] ?? '', line, oldLine: 0 });
      next = line + 1;
    }
  };
  for (const row of rows.filter(({ sign }) => sign !== ' ')) {
    fill(next, Math.min(until, row.line - 1));
    fill(row.line - context, row.line - 1);
    shown.push(row);
    next = row.line + Number(row.sign === '+');
    until = next + context - 1;
  }
  fill(next, until);
  return shown;
}
