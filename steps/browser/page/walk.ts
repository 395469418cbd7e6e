// Playwright has such a walk too. It takes several times as long, and gives the values of password fields.
import { labelOf, ROLES, roleOf, type States, statesOf } from './aria.ts';
import { type DomDocument, type DomElement, PASSWORD_FIELD } from './dom.ts';
import { ANSWER_REFS, REFS, type Refs } from './refs.ts';

/** A node of one document. The nodes in it follow it, with a greater depth. */
export interface Line {
  depth: number;
  role: string;
  name: string;
  text: string;
  isControl: boolean;
  ref?: number;
  url?: string;
  states?: States;
  /** In place of `text`. */
  password?: string;
}

type Node = {
  element: DomElement;
  role: string;
  name: string;
  isControl: boolean;
  isMute: boolean;
  parts: (Node | string)[];
};
type Around = { isShown: boolean; isPointer: boolean; isLabel: boolean };

const TOOLS = {
  roles: ROLES,
  password: PASSWORD_FIELD,
  key: REFS,
  fields: 'textbox searchbox combobox spinbutton slider listbox'.split(' '),
  /** Controls that are named by their content. */
  pressed: 'button link checkbox radio switch option tab treeitem menuitem menuitemcheckbox menuitemradio'.split(' '),
  titled: 'heading cell gridcell columnheader rowheader tooltip'.split(' '),
};
type Tools = typeof TOOLS & { roleOf: typeof roleOf; labelOf: typeof labelOf; statesOf: typeof statesOf };

/** Runs in the page. What is drawn, through slots and open shadow roots, without the elements that only style text. */
function treeOf(document: DomDocument, tools: Tools): Node['parts'] {
  const view = document.defaultView;
  // A field's own `labels` searches the whole document each time.
  const labels = new WeakMap<DomElement, DomElement[]>();
  const noteLabels = (root: Pick<DomElement, 'querySelectorAll'>): void => {
    for (const label of root.querySelectorAll('label'))
      if (label.control) labels.set(label.control, [...(labels.get(label.control) ?? []), label]);
  };
  const textIn = (parts: Node['parts']): string =>
    parts
      .map((part) => (typeof part === 'string' ? part : part.isMute ? '' : part.name || textIn(part.parts)))
      .join('');
  const textOf = (label: DomElement): string => {
    const parts: Node['parts'] = [];
    visit(label, parts, { isShown: true, isPointer: true, isLabel: true });
    return label.checkVisibility() ? textIn(parts) : (label.textContent ?? '');
  };
  const childrenOf = (element: DomElement, { isLabel }: Around): Iterable<DomElement> => {
    if (element.localName === 'details' && !element.open) return element.querySelectorAll(':scope > summary');
    if (/^(textarea|iframe|noscript|video|audio)$/.test(element.localName)) return [];
    if (element.shadowRoot && !isLabel) noteLabels(element.shadowRoot);
    const assigned = element.localName === 'slot' ? element.assignedNodes?.() : [];
    return assigned?.length ? assigned : (element.shadowRoot ?? element).childNodes;
  };
  const nameIn = ({ element, role, parts }: Node): string => {
    const isPressed = tools.pressed.includes(role);
    const isPlain = isPressed || role === 'heading' || parts.every((part) => typeof part === 'string');
    const content = isPlain && (isPressed || tools.titled.includes(role)) ? textIn(parts).trim() : '';
    const drawn = (side: string) => /^"(.*)"$/.exec(view.getComputedStyle(element, side).content)?.[1] ?? '';
    const hint = element.getAttribute('title') || element.getAttribute('placeholder') || '';
    return content || hint || (isPressed ? drawn('::before') + drawn('::after') : '');
  };
  function visit(element: DomElement, into: Node['parts'], around: Around): void {
    if (element.nodeType === 3 && around.isShown) into.push(element.textContent ?? '');
    if (element.nodeType !== 1) return;
    const { display, visibility, cursor, contentVisibility } = view.getComputedStyle(element);
    if (display === 'none' || /^(style|script|title|desc|defs|metadata)$/.test(element.localName)) return;
    const here = { isShown: visibility === 'visible', isPointer: cursor === 'pointer', isLabel: around.isLabel };
    const role = tools.roleOf(element, tools.roles);
    const isField = tools.fields.includes(role);
    if (around.isLabel && (isField || element.localName === 'input')) return;
    const isEditor = element.contentEditable === 'true' || element.contentEditable === 'plaintext-only';
    const isClicked = (here.isPointer && !around.isPointer) || element.localName === 'summary';
    const isControl = isField || isEditor || isClicked || tools.pressed.includes(role);
    const name = here.isShown
      ? tools.labelOf(element, labels.get(element) ?? [], around.isLabel ? () => '' : textOf).trim()
      : '';
    const gap = display === 'inline' && element.localName !== 'br' ? '' : ' ';
    const isMute = element.getAttribute('aria-hidden') === 'true';
    const isNode =
      here.isShown && (role !== 'generic' || isControl || isMute || name !== '' || !/^(inline|contents)/.test(display));
    const node: Node = { element, role, name, isControl, isMute, parts: isNode ? [] : into };
    into.push(gap);
    if (contentVisibility !== 'hidden') for (const child of childrenOf(element, here)) visit(child, node.parts, here);
    if (isNode && (role !== 'generic' || isControl)) node.name ||= nameIn(node);
    into.push(...(isNode ? [node, gap] : [gap]));
  }
  noteLabels(document.documentElement);
  const top: Node['parts'] = [];
  visit(document.documentElement, top, { isShown: true, isPointer: false, isLabel: false });
  return top;
}

/** Runs in the page. An element keeps its ref for as long as it keeps its role and name. */
function linesOf(document: DomDocument, tree: Node['parts'], firstRef: number, tools: Tools): string {
  const view = document.defaultView;
  const before: Refs | undefined = Reflect.get(view, Symbol.for(tools.key));
  const refs: Refs = {
    next: Math.max(firstRef, before?.next ?? 0),
    elements: {},
    given: before?.given ?? new WeakMap(),
  };
  Reflect.set(view, Symbol.for(tools.key), refs);
  const refOf = ({ element, role, name }: Node): number | undefined => {
    if (!element.checkVisibility() && view.getComputedStyle(element).display !== 'contents') return undefined;
    const known = refs.given.get(element);
    const ref = known?.as === `${role} ${name}` ? known.ref : refs.next++;
    refs.given.set(element, { ref, as: `${role} ${name}` });
    refs.elements[ref] = element;
    return ref;
  };
  const tidy = (text: string): string =>
    text
      .replace(/[\u200b\u00ad]/g, '')
      .replace(/\s+/g, ' ')
      .trim();
  const hasControl = (part: Node | string): boolean =>
    typeof part !== 'string' && (part.isControl || part.parts.some(hasControl));
  const lines: string[] = [];
  const write = (parts: Node['parts'], depth: number): void => {
    let run = '';
    for (const part of [...parts, undefined]) {
      if (typeof part === 'string') run += part;
      else {
        if (tidy(run)) lines.push(JSON.stringify({ depth, role: 'text', name: '', text: tidy(run), isControl: false }));
        run = '';
        if (part) writeNode(part, depth);
      }
    }
  };
  function writeNode(node: Node, depth: number): void {
    const { element, role, isControl, parts } = node;
    const name = tidy(node.name);
    const isLeaf = parts.every((part) => typeof part === 'string');
    const isTyped = tools.fields.includes(role) && /^(input|textarea)$/.test(element.localName);
    const own = tidy(isTyped ? (element.value ?? '') : isLeaf ? parts.join('') : '');
    const password = isTyped && own && element.matches(tools.password) ? element.value : undefined;
    // A wrapper says nothing, and would cost a line and an indent.
    if (!name && !own && !isControl && (role === 'generic' || (isLeaf && /^(img|paragraph)$/.test(role)))) {
      write(parts, depth);
      return;
    }
    const text = password || (own === name && !isTyped) ? '' : own;
    const url =
      role === 'link' ? (element.getAttribute('href')?.replace(/^(data:[^,]*,).*/s, '$1…') ?? undefined) : undefined;
    const states = tools.statesOf(element, role, name);
    lines.push(JSON.stringify({ depth, role, name, text, isControl, ref: refOf(node), url, states, password }));
    if (!isLeaf && (role !== 'heading' || parts.some(hasControl))) write(parts, depth + 1);
  }
  write(tree, 0);
  // Some old libraries change how an array becomes JSON.
  return `{"next":${refs.next},"lines":[${lines.join()}]}`;
}

export type Walked = { next: number; lines: Line[] };

/** A function of the first free ref. It gives its document's `Walked` as JSON, which crosses much faster than objects. */
export const WALK = `(firstRef) => {
  const tools = { ...${JSON.stringify(TOOLS)}, roleOf: ${roleOf}, labelOf: ${labelOf}, statesOf: ${statesOf} };
  ${ANSWER_REFS};
  return (${linesOf})(document, (${treeOf})(document, tools), firstRef, tools);
}`;
