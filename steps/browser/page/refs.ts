import type { DomElement } from './dom.ts';

/** What a document keeps of its latest outline, under the symbol `REFS`. */
export interface Refs {
  next: number;
  elements: Map<number, DomElement>;
  given: WeakMap<DomElement, { ref: number; as: string }>;
}

export const REFS = 'tidegate.refs';

/** An expression for the list of a ref's element, which is empty if that has gone. */
export const elementsOfRef = (ref: number | string): string =>
  `[globalThis[Symbol.for('${REFS}')]?.elements.get(+${ref})].filter((one) => one?.isConnected)`;

/** Lets Playwright find an element by the selector `ref=12`. */
export const REF_ENGINE = `{
  queryAll: (_, ref) => ${elementsOfRef('ref')},
  query(root, ref) { return this.queryAll(root, ref)[0]; },
}`;
