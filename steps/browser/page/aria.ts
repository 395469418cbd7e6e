// These functions run in the page, so each uses only its arguments. Playwright finds targets, and a test keeps both in step.
import type { DomElement } from './dom.ts';

const same = (names: string): Record<string, string> => Object.fromEntries(names.split(' ').map((one) => [one, one]));

/** Roles by tag, or by `input` and its type. Emphasis and code have none here: they read better as part of their text. */
export const ROLES: Readonly<Record<string, string>> = {
  ...same('article blockquote button caption dialog figure form img main math meter option search table'),
  ...{ a: 'link', area: 'link', aside: 'complementary', nav: 'navigation', section: 'region', svg: 'img' },
  ...{ header: 'banner', footer: 'contentinfo', p: 'paragraph', hr: 'separator', iframe: 'iframe', frame: 'iframe' },
  ...{ h1: 'heading', h2: 'heading', h3: 'heading', h4: 'heading', h5: 'heading', h6: 'heading' },
  ...{ ul: 'list', ol: 'list', menu: 'list', li: 'listitem', dt: 'term', dd: 'definition' },
  ...{ thead: 'rowgroup', tbody: 'rowgroup', tfoot: 'rowgroup', tr: 'row', td: 'cell', th: 'columnheader' },
  ...{ details: 'group', fieldset: 'group', optgroup: 'group', output: 'status', progress: 'progressbar' },
  ...{ del: 'deletion', ins: 'insertion', sub: 'subscript', sup: 'superscript' },
  ...{ input: 'textbox', textarea: 'textbox', select: 'combobox', 'input search': 'searchbox' },
  ...{ 'input checkbox': 'checkbox', 'input radio': 'radio', 'input range': 'slider', 'input number': 'spinbutton' },
  ...Object.fromEntries('button submit reset image file'.split(' ').map((type) => [`input ${type}`, 'button'])),
};

export function roleOf(element: DomElement, roles: typeof ROLES): string {
  const tag = element.localName;
  // The roles with a hyphen only refine a tag's own, as `doc-noteref` does for a link.
  const given = /^\s*([a-z]+)(\s|$)/.exec(element.getAttribute('role') ?? '')?.[1];
  const role = (tag === 'input' && roles[`input ${element.type}`]) || roles[tag];
  if (role === 'iframe') return role;
  if (given === 'none' || given === 'presentation') {
    if (!element.matches('a[href], button, input, select, textarea')) return 'generic';
  } else if (given) return given;
  switch (role) {
    case 'link':
      return element.matches('[href]') ? role : 'generic';
    case 'img':
      return element.matches('[alt=""]:not([title], [aria-label])') ? 'generic' : role;
    case 'banner':
    case 'contentinfo':
      return element.closest('article, aside, main, nav, section') ? 'generic' : role;
    case 'form':
    case 'region':
      return element.matches('[aria-label], [aria-labelledby]') ? role : 'generic';
    case 'combobox':
      return element.matches('[multiple], [size]:not([size="0"], [size="1"])') ? 'listbox' : role;
    case 'textbox':
    case 'searchbox':
      return element.list ? 'combobox' : role;
    case 'cell':
      return element.closest('table')?.matches('[role=grid], [role=treegrid]') ? 'gridcell' : role;
    case 'columnheader':
      return element.matches('[scope=row], :not([scope=col]):has(~ td)') ? 'rowheader' : role;
    default:
      return typeof role === 'string' ? role : 'generic';
  }
}

/** The name that an element is given, apart from its content and its tooltip. */
export function labelOf(element: DomElement, labels: DomElement[], textOf: (label: DomElement) => string): string {
  const ids = element.getAttribute('aria-labelledby')?.split(/\s+/) ?? [];
  const named = ids.flatMap((id) => element.getRootNode().getElementById(id) ?? []).map(textOf);
  const given = named.join(' ').trim() || element.getAttribute('aria-label')?.trim();
  if (given) return given;
  if (element.localName === 'input' && /^(button|submit|reset)$/.test(element.type ?? ''))
    return element.value || (element.type === 'submit' ? 'Submit' : element.type === 'reset' ? 'Reset' : '');
  if (labels.length > 0) return labels.map(textOf).join(' ');
  if (element.localName === 'input' && element.type === 'file') return 'Choose File';
  const inner = /^(fieldset|table|figure|svg)$/.test(element.localName)
    ? element.querySelector(':scope > :is(legend, caption, figcaption, title)')
    : null;
  return inner ? textOf(inner) : (element.getAttribute('alt') ?? element.getAttribute('label') ?? '');
}

export type States = Record<string, string | number | true | undefined>;

export function statesOf(element: DomElement, role: string, name: string): States {
  const aria = (state: string, native?: boolean): string | true | undefined => {
    // A form's fields and a custom element's properties may have these names too.
    const value = native === true || element.getAttribute(`aria-${state}`) || 'false';
    return value === 'false' ? undefined : value === 'true' || value;
  };
  const placeholder = element.getAttribute('placeholder');
  const level = role === 'heading' && (element.getAttribute('aria-level') ?? element.localName[1]);
  return {
    checked: element.type === 'checkbox' && element.indeterminate ? 'mixed' : aria('checked', element.checked),
    disabled: aria('disabled', element.disabled !== undefined && element.matches(':disabled')),
    expanded: aria('expanded', element.localName === 'details' && element.open),
    active: (element === element.getRootNode().activeElement && element.localName !== 'body') || undefined,
    invalid: aria('invalid'),
    level: Number(level) || undefined,
    pressed: aria('pressed'),
    required: aria('required', element.required),
    selected: aria('selected', element.selected),
    placeholder: placeholder && placeholder !== name ? placeholder : undefined,
  };
}
