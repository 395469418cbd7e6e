import type { DomElement } from './dom.ts';

/** What a document keeps of its latest outline, under the symbol `REFS`. */
export interface Refs {
  next: number;
  elements: Record<number, DomElement>;
  given: WeakMap<DomElement, { ref: number; as: string }>;
}

export const REFS = 'tidegate.refs';

/** An expression for the list of a ref's element, which is empty if that has gone. */
export const elementsOfRef = (ref: number | string): string =>
  `[globalThis[Symbol.for('${REFS}')]?.elements[+${ref}]].filter((one) => one?.isConnected)`;

/** Runs in the page. It answers `REF_ENGINE`, and adding the same listener again changes nothing. */
export const ANSWER_REFS = `addEventListener('${REFS}', (globalThis[Symbol.for('${REFS}.listener')] ??= ({ detail }) =>
  ${elementsOfRef('detail')}[0]?.dispatchEvent(new CustomEvent('${REFS}.found', { composed: true }))))`;

/**
 * Lets Playwright find an element by the selector `ref=12`. It runs in Playwright's own world, where the page cannot
 * break it and which shares only the DOM with the page, so it asks by an event.
 */
export const REF_ENGINE = `{
  queryAll(_, detail) {
    const found = [];
    const take = (event) => found.push(event.composedPath()[0]);
    addEventListener('${REFS}.found', take, true);
    dispatchEvent(new CustomEvent('${REFS}', { detail }));
    removeEventListener('${REFS}.found', take, true);
    return found;
  },
  query(root, ref) { return this.queryAll(root, ref)[0]; },
}`;
