// Code that runs in the page uses no Map or Set: older sites have their own functions of those names.
type Box = { x: number; y: number; width: number; height: number };

/** The little of an element that code in the page uses. The compiler has no DOM types, which would clash with Node's. */
export interface DomElement {
  nodeType: number;
  localName: string;
  type?: string;
  list?: unknown;
  open?: boolean;
  checked?: boolean;
  indeterminate?: boolean;
  disabled?: boolean;
  required?: boolean;
  selected?: boolean;
  contentEditable?: string;
  childNodes: DomElement[];
  shadowRoot: Pick<DomElement, 'childNodes' | 'querySelectorAll'> | null;
  control?: DomElement | null;
  id: string;
  value?: string;
  innerText?: string;
  textContent: string | null;
  labels?: DomElement[] | null;
  children: DomElement[];
  parentElement: DomElement | null;
  form?: DomElement | null;
  validationMessage?: string;
  colSpan?: number;
  rowSpan?: number;
  ownerDocument: DomDocument;
  contains(other: DomElement | null): boolean;
  getAttribute(name: string): string | null;
  matches(selector: string): boolean;
  closest(selector: string): DomElement | null;
  querySelector(selector: string): DomElement | null;
  querySelectorAll(selector: string): DomElement[];
  assignedNodes?(): DomElement[];
  getRootNode(): { activeElement: DomElement | null; getElementById(id: string): DomElement | null };
  animate(styles: Record<string, string>, timing: { fill: string }): { cancel(): void };
  click(): void;
  focus(): void;
  select?(): void;
  requestSubmit?(): void;
  checkVisibility(): boolean;
  scrollIntoViewIfNeeded(): void;
  getBoundingClientRect(): Box;
  getClientRects(): Box[];
}

export interface DomDocument {
  documentElement: DomElement;
  baseURI: string;
  defaultView: DomWindow;
  elementFromPoint(x: number, y: number): DomElement | null;
  getAnimations(): { playState: string; effect: { target: DomElement | null } | null }[];
}

export interface DomEvent {
  isTrusted: boolean;
  composedPath(): unknown[];
  preventDefault(): void;
  stopImmediatePropagation(): void;
}

type Listening = (type: string, listener: (event: DomEvent) => void, capture: boolean) => void;

interface DomWindow {
  addEventListener: Listening;
  removeEventListener: Listening;
  getComputedStyle(
    element: DomElement,
    pseudo?: string,
  ): Record<'display' | 'visibility' | 'cursor' | 'content' | 'contentVisibility', string>;
  top: DomWindow;
  scrollX: number;
  scrollY: number;
}

/** Also those that a "show password" button has turned into plain fields. */
export const PASSWORD_FIELD =
  'input:is([type=password i], [autocomplete*=password i], [name*=password i], [id*=password i]):not([type=checkbox], [type=radio], [type=submit], [type=button])';
