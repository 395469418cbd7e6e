import { isShown } from '../run/durable/view.ts';
import type { Entry, EntryStatus } from '../run/journal.ts';
import { paint, plain, type Style } from './output.ts';
import { detailOf, WORDS } from './progress.ts';

/** Of a loop's items, this many that went well are shown, and this many others. */
const SHOWN_ITEMS = 10;

const MARKS: Readonly<Record<EntryStatus, [string, Style]>> = {
  running: ['●', 'cyan'],
  succeeded: ['✓', 'green'],
  failed: ['✗', 'red'],
  cancelled: ['■', 'yellow'],
  skipped: ['-', 'dim'],
  waiting: ['…', 'yellow'],
  previewed: ['?', 'yellow'],
  not_reached: ['-', 'dim'],
};

interface Node {
  entry?: Entry;
  children: Map<string, Node>;
}

/** A run's steps, nested by their paths. */
export class StepTree {
  readonly #root: Node = { children: new Map() };
  readonly #stream: 'stdout' | 'stderr';

  constructor(stream: 'stdout' | 'stderr') {
    this.#stream = stream;
  }

  add(entry: Entry): void {
    if (!isShown(entry)) return;
    let node = this.#root;
    for (const segment of entry.path.split('/')) {
      const child = node.children.get(segment) ?? { children: new Map() };
      node.children.set(segment, child);
      node = child;
    }
    node.entry = { ...entry, args: undefined, output: undefined };
  }

  #line(segment: string, entry: Entry | undefined): string {
    if (!entry) return segment;
    const [mark, style] = MARKS[entry.status];
    const isItem = /^\d/.test(segment);
    const label = entry.name && !isItem ? `${plain(entry.name)} (${segment})` : segment;
    const action = isItem || segment.includes('#') ? '' : entry.action;
    const word = entry.status === 'succeeded' || entry.status === 'running' ? '' : WORDS[entry.status];
    return `${paint(style, mark, this.#stream)} ${label}  ${paint('dim', [action, word, detailOf(entry)].filter(Boolean).join('  '), this.#stream)}`;
  }

  /** With `whole`, no item of a loop is left out. */
  lines(whole = false, node = this.#root, depth = 0, lines: string[] = []): string[] {
    const shown = { fine: 0, other: 0 };
    let hidden = 0;
    for (const [segment, child] of node.children) {
      const kind = child.entry?.status === 'succeeded' || child.entry?.status === 'skipped' ? 'fine' : 'other';
      if (!whole && /^\d/.test(segment) && shown[kind]++ >= SHOWN_ITEMS) hidden++;
      else {
        lines.push('  '.repeat(depth) + this.#line(segment, child.entry));
        this.lines(whole, child, depth + 1, lines);
      }
    }
    if (hidden > 0) lines.push(`${'  '.repeat(depth)}${paint('dim', `… and ${hidden} more`, this.#stream)}`);
    return lines;
  }
}
