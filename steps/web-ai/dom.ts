// As much of the DOM as this family reads. TypeScript's own DOM library is global, and would retype Node's `fetch`.
export interface PageNode {
  readonly nodeName: string;
  readonly textContent: string | null;
  readonly childNodes: ArrayLike<PageNode>;
}

export interface PageElement extends PageNode {
  readonly innerText: string;
  readonly outerHTML: string;
  /** Only a field has one. */
  readonly value?: string;
  readonly parentElement: PageElement | null;
  readonly children: { length: number };
  getAttribute(name: string): string | null;
  querySelector(selector: string): PageElement | null;
  querySelectorAll(selector: string): Iterable<PageElement>;
  closest(selector: string): PageElement | null;
  contains(other: PageElement): boolean;
  compareDocumentPosition(other: PageElement): number;
  checkVisibility(): boolean;
}

export interface PageDocument extends Pick<PageElement, 'querySelectorAll'> {
  readonly title: string;
  readonly body: PageElement;
  readonly links: Iterable<{ href: string }>;
  readonly DOCUMENT_POSITION_FOLLOWING: number;
}
