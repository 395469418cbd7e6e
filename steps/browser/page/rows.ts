import type { DomElement } from './dom.ts';

export type Wanted = { name: string; selector?: string; column?: string; attribute?: string };
export type Row = (string | null)[];
type Grid = { rows: DomElement[]; cells: WeakMap<DomElement, DomElement[]>; heads: string[][] };
export type Table = { rows: Row[] } | { problem: string };

/** Runs in the page. What is drawn only while it is on screen has no text elsewhere, so it is drawn for `read`. */
function whileDrawn<T>(found: DomElement[], read: () => T): T {
  const seen = new WeakSet<DomElement>();
  const skipped: DomElement[] = [];
  const note = (one: DomElement): void => {
    if (seen.has(one)) return;
    seen.add(one);
    if (one.ownerDocument.defaultView.getComputedStyle(one).contentVisibility === 'auto') skipped.push(one);
  };
  for (const one of found) {
    for (let outer: DomElement | null = one; outer && !seen.has(outer); outer = outer.parentElement) note(outer);
    for (const inner of one.querySelectorAll('*')) note(inner);
  }
  // An animation changes a style without a change to the document.
  const held = skipped.map((one) => one.animate({ contentVisibility: 'visible' }, { fill: 'forwards' }));
  try {
    return read();
  } finally {
    for (const animation of held) animation.cancel();
  }
}

/** The text of each field of each record. It runs in the page, so all that it uses is inside it. */
function readRows(found: DomElement[], { fields, password }: { fields: Wanted[]; password: string }): Table {
  const [TABLE, ROW] = ['table, [role=table], [role=grid]', 'tr, [role=row]'];
  // biome-ignore lint/performance/useDomNodeTextContent: a record holds what a person sees.
  const textOf = (element: DomElement) => (element.innerText ?? element.textContent ?? '').replace(/\s+/g, ' ').trim();
  const simple = (text: string) => text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, '') || text;
  const isHead = (row: DomElement) =>
    row.parentElement?.localName === 'thead' ||
    [...row.children].every((cell) => cell.matches('th, [role=columnheader]'));
  const grids = new WeakMap<DomElement, Grid>();
  const gridOf = (table: DomElement): Grid => {
    const known = grids.get(table);
    if (known) return known;
    const rows = [...table.querySelectorAll(ROW)].filter((row) => row.closest(TABLE) === table);
    const grid = rows.map((): DomElement[] => []);
    rows.forEach((row, y) => {
      let x = 0;
      for (const cell of row.children) {
        while (grid[y]?.[x]) x++;
        for (const line of grid.slice(y, y + (cell.rowSpan || 1)))
          for (let n = 0; n < (cell.colSpan ?? 1); n++) line[x + n] = cell;
      }
    });
    const heads = grid
      .filter((_, y) => rows[y] && isHead(rows[y]))
      .map((line) => Array.from(line, (cell) => (cell ? textOf(cell) : '')));
    const made = { rows, cells: new WeakMap(rows.map((row, y) => [row, grid[y] ?? []])), heads: heads.reverse() };
    grids.set(table, made);
    return made;
  };
  const itemsOf = (element: DomElement): DomElement[] => {
    if (element.matches(TABLE))
      return gridOf(element).rows.filter((row) => !isHead(row) && row.parentElement?.localName !== 'tfoot');
    if (element.matches('tbody, ul, ol, [role=list]'))
      return [...element.children].filter((one) => !one.matches(ROW) || !isHead(one));
    return element.matches(ROW) && isHead(element) ? [] : [element];
  };
  const read = (element: DomElement | null | undefined, attribute?: string): string | null => {
    if (!element || element.matches(password)) return null;
    if (attribute === undefined)
      return element.matches('input, textarea, select') ? (element.value ?? '') : textOf(element);
    const [value, base] = [element.getAttribute(attribute), element.ownerDocument.baseURI];
    return value !== null && /^(href|src)$/.test(attribute) && URL.canParse(value, base)
      ? new URL(value, base).href
      : value;
  };
  const isShown = (one: DomElement | null): boolean =>
    one !== null &&
    (one.checkVisibility() ||
      (one.ownerDocument.defaultView.getComputedStyle(one).display === 'contents' && isShown(one.parentElement)));
  const rows: Row[] = [];
  for (const item of found.flatMap(itemsOf).filter(isShown)) {
    const table = item.matches(ROW) ? item.closest(TABLE) : null;
    const grid = table ? gridOf(table) : undefined;
    const row: Row = [];
    for (const { name, selector, column, attribute } of fields) {
      let scope: DomElement | undefined = item;
      if (column !== undefined || (grid && selector === undefined && attribute === undefined)) {
        const at = grid?.heads
          .map((line) => line.findIndex((head) => simple(head) === simple(column ?? name)))
          .find((x) => x >= 0);
        if (at === undefined)
          return {
            problem: `No column is called "${column ?? name}". The columns are: ${grid?.heads[0]?.join(', ') ?? 'none'}. For a whole row's text, give the field selector: ":scope".`,
          };
        scope = grid?.cells.get(item)?.[at];
      }
      row.push(
        read(selector === undefined || selector === ':scope' ? scope : scope?.querySelector(selector), attribute),
      );
    }
    rows.push(row);
  }
  return { rows };
}

/** Playwright sends one function's source to the page, so this one is made of both. */
export const readDrawnRows = new Function(
  'found',
  'request',
  `return (${whileDrawn})(found, () => (${readRows})(found, request))`,
) as typeof readRows;
