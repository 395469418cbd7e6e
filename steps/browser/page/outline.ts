import type { PageStep } from '../run/step.ts';
import { HIDDEN } from '../session/passwords.ts';
import type { Tab } from '../session/tab.ts';
import { type DomElement, PASSWORD_FIELD } from './dom.ts';
import { refPrefix } from './target.ts';

/** A node of Playwright's accessibility tree. Its other keys are states, such as `checked` and `level`. */
interface AriaNode {
  role: string;
  name?: string;
  text?: string;
  ref?: string;
  url?: string;
  cursor?: string;
  children?: (AriaNode | string)[];
  [state: string]: unknown;
}

/** One node, in document order. Its descendants are the entries up to `end`. */
export interface Entry {
  role: string;
  name: string;
  text: string;
  ref?: string;
  url?: string;
  states: [string, unknown][];
  isControl: boolean;
  depth: number;
  parent?: Entry;
  index: number;
  end: number;
}

const ASK_MS = 10_000;
const FIELDS = ['textbox', 'searchbox', 'combobox', 'spinbutton'];
const CONTROLS = new Set([
  ...FIELDS,
  ...'button link checkbox radio switch slider listbox option tab treeitem menuitem menuitemcheckbox menuitemradio'.split(
    ' ',
  ),
]);

function flatten(nodes: readonly (AriaNode | string)[], all: Entry[], parent?: Entry): Entry[] {
  for (const given of nodes) {
    const node: AriaNode = typeof given === 'string' ? { role: 'text', text: given } : given;
    const { role, name = '', text = '', ref, url, cursor, children = [], baseURI: _, ...states } = node;
    // A wrapper says nothing, and would cost a line and an indent.
    if (role === 'generic' && !name && !text && !cursor) {
      flatten(children, all, parent);
      continue;
    }
    const isControl = ref !== undefined && (CONTROLS.has(role) || cursor === 'pointer');
    const place = { depth: parent ? parent.depth + 1 : 0, parent, index: all.length, end: 0 };
    const entry = { role, name, text, ref, url, states: Object.entries(states), isControl, ...place };
    all.push(entry);
    entry.end = flatten(children, all, entry).length;
  }
  return all;
}

/** The tree does not say which fields hold passwords, so the page is asked. A field that cannot answer counts as one. */
async function hidePasswords(tab: Tab, entries: readonly Entry[]): Promise<void> {
  const filled = entries.filter(({ role, text }) => text !== '' && FIELDS.includes(role));
  const ask = ({ ref }: Entry): Promise<string | false | undefined> | undefined =>
    ref === undefined
      ? undefined
      : tab.page
          .getByRef(ref)
          .evaluate((field: DomElement, selector) => field.matches(selector) && field.value, PASSWORD_FIELD, {
            timeout: ASK_MS,
          })
          .catch(() => undefined);
  const answers = await Promise.all(filled.map(ask));
  for (const [index, field] of filled.entries()) {
    const password = answers[index];
    if (password === false) continue;
    if (password) tab.session.passwords.learn(password);
    // The name of a label, cell or row includes the values of the fields in it.
    for (let outer = field.parent; outer; outer = outer.parent) outer.name = outer.name.replaceAll(field.text, HIDDEN);
    field.text = HIDDEN;
  }
}

/** The page's accessibility tree, through frames and open shadow roots, without passwords or secrets. */
export async function outlineOf({ tab, context, limits }: PageStep): Promise<Entry[]> {
  const tree: AriaNode[] = await tab.page.ariaSnapshotJSON({ mode: 'ai', ...limits });
  const entries = flatten(tree, []);
  await hidePasswords(tab, entries);
  // Masking comes before any quoting or cutting, after which a secret would no longer be recognised.
  const clean = (text: string): string => text && tab.session.hide(context.mask(text));
  for (const entry of entries) {
    entry.name = clean(entry.name);
    entry.text = clean(entry.text);
    entry.url &&= clean(entry.url);
    entry.ref &&= refPrefix(tab) + entry.ref;
    entry.states = entry.states.map(([key, value]) => [key, typeof value === 'string' ? clean(value) : value]);
  }
  return entries;
}
