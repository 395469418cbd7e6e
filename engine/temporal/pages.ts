import type { Entry } from '../run/journal.ts';

/** A page is closed once it is this long. */
const PAGE_LENGTH = 4 * 2 ** 20;

export type Page = { entries: Entry[]; isLast: boolean };

/** A journal travels in pages, since the whole may be longer than a request, or even a string, can be. */
export function* pagesOf(all: Iterable<Entry>): Generator<Page, Page> {
  let entries: Entry[] = [];
  let length = 0;
  for (const entry of all) {
    entries.push(entry);
    length += JSON.stringify(entry).length;
    if (length <= PAGE_LENGTH) continue;
    yield { entries, isLast: false };
    entries = [];
    length = 0;
  }
  return { entries, isLast: true };
}
