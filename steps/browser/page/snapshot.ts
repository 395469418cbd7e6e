import { invalidArguments, type StepContext } from '../../../engine/contract/index.ts';
import { browserSection } from '../config.ts';
import { onPage } from '../run/step.ts';
import type * as steps from '../steps/reading.ts';
import type { Args } from '../steps/shapes.ts';
import { type Entry, outlineOf } from './outline.ts';

/** Room in each page for the note of what was left out. */
const NOTE_CHARS = 200;
const URL_CHARS = 200;
const NAME_CHARS = 100;
const MAX_INDENT = 20;
/** A match is shown with the row or item that it is in, unless that is longer than this. */
const CONTEXT_LINES = 40;
const RECORDS = ['row', 'listitem', 'paragraph', 'article'];

const cut = (text: string, most: number): string =>
  text.length > most ? `${text.slice(0, most).toWellFormed()}…` : text;

function lineOf({ role, name, text, ref, url, states, depth, isControl }: Entry): string {
  const marks = states.map(([key, value]) => (value === true ? key : `${key}=${cut(String(value), URL_CHARS)}`));
  if (isControl && role === 'generic') marks.push('clickable');
  if (url !== undefined) marks.push(`url=${cut(url, URL_CHARS)}`);
  if (ref) marks.push(`ref=${ref}`);
  const head = [role, ...(name ? [JSON.stringify(name)] : []), ...marks.map((mark) => `[${mark}]`)].join(' ');
  return `${'  '.repeat(Math.min(depth, MAX_INDENT))}- ${head}${text && `: ${text}`}`.replace(/[\r\n]+/g, ' ');
}

const normal = (text: string): string => text.normalize().replace(/\s+/g, ' ').trim().toLowerCase();

function matcher(find: string): (entry: Entry) => boolean {
  const wanted = normal(find);
  return ({ role, name, text, url = '' }) => role === wanted || normal(`${name} ${text} ${url}`).includes(wanted);
}

/** The matches, each with what is in it or around it, and with its ancestors. */
function around(entries: readonly Entry[], matches: readonly Entry[]): Entry[] {
  const shown = new Set<Entry>();
  for (const match of matches) {
    let whole = match;
    for (let outer = match.parent; outer && outer.end - outer.index <= CONTEXT_LINES; outer = outer.parent) {
      if (RECORDS.includes(whole.role)) break;
      if (RECORDS.includes(outer.role)) whole = outer;
    }
    for (const entry of entries.slice(whole.index, Math.min(whole.end, whole.index + CONTEXT_LINES))) shown.add(entry);
    for (let outer = whole.parent; outer && !shown.has(outer); outer = outer.parent) shown.add(outer);
  }
  return entries.filter((entry) => shown.has(entry));
}

/** Breaks between lines, and inside one only if it is longer than a page. */
function paginate(text: string, size: number): string[] {
  const pages: string[] = [];
  for (let start = 0; start < text.length; ) {
    const window = text.slice(start, start + size + 1);
    const lineEnd = window.length > size ? window.lastIndexOf('\n') : window.length;
    const length = lineEnd > 0 ? lineEnd : size - Number(/[\ud800-\udbff]/.test(window[size - 1] ?? ''));
    pages.push(window.slice(0, length));
    start += length + Number(lineEnd > 0);
  }
  return pages;
}

export function snapshot({ find, page, max_chars }: Args<typeof steps.snapshotInput>, context: StepContext) {
  const most = max_chars ?? context.config(browserSection).snapshot.max_chars;
  return onPage(context, { needs: 'view' }, async (step) => {
    const entries = await outlineOf(step);
    const shown = find ? around(entries, entries.filter(matcher(find))) : entries;
    const whole = find && shown.length === 0 ? '[Nothing on the page matches "find".]' : shown.map(lineOf).join('\n');
    const pages = whole.length <= most ? [whole] : paginate(whole, most - NOTE_CHARS);
    const text = pages[page - 1];
    if (text === undefined) throw invalidArguments(`There is no page ${page}: this snapshot has ${pages.length}.`);
    if (pages.length === 1) return { text, pages: 1, truncated: false };
    const next = page < pages.length ? `Ask for page ${page + 1}, or search` : 'Search';
    const note = `[Page ${page} of ${pages.length}: ${whole.length - text.length} characters are left out. ${next} with "find".]`;
    return { text: `${text}\n${note}`, pages: pages.length, truncated: true };
  });
}

export function elements({ find, offset, max }: Args<typeof steps.elementsInput>, context: StepContext) {
  const most = max ?? context.config(browserSection).snapshot.max_elements;
  return onPage(context, { needs: 'view' }, async (step) => {
    const entries = await outlineOf(step);
    const labelled = (entry: Entry): Entry => {
      const inner = entry.name ? [] : entries.slice(entry.index + 1, Math.min(entry.end, entry.index + CONTEXT_LINES));
      const isPlain = entry.role === 'generic';
      const name =
        entry.name || [isPlain ? entry.text : '', ...inner.map((one) => one.name || one.text)].join(' ').trim();
      return { ...entry, name, text: isPlain ? '' : entry.text };
    };
    const controls = entries.filter(({ isControl }) => isControl).map(labelled);
    const found = find ? controls.filter(matcher(find)) : controls;
    const listed = found.slice(offset, offset + most).map(({ ref = '', role, name, text, url, states }) => ({
      ref,
      role,
      name: cut(name, NAME_CHARS),
      value: cut(text, NAME_CHARS),
      url: url ?? '',
      states: states.flatMap(([key, value]) => (value === true ? key : [])),
    }));
    return { elements: listed, total: found.length };
  });
}
