import type { Locator } from 'playwright-core';
import type { PageStep } from '../run/step.ts';
import type { Target } from '../steps/shapes.ts';
import type { DomElement, DomEvent } from './dom.ts';
import { plainMatches } from './plain.ts';
import { bestCandidate, type Spot } from './target.ts';

const KEY = 'tidegate.click';

/**
 * Runs in the page. If there is one element, enabled, at rest and on top, this gives its centre and sets a trap:
 * should the press land on anything else after all, the page sees none of the click.
 */
function aim(found: DomElement | DomElement[], key: string): Spot | undefined {
  const [element, other] = Array.isArray(found) ? found : [found];
  if (!element || other) return undefined;
  const document = element.ownerDocument;
  const view = document.defaultView;
  if (view !== view.top || element.closest(':disabled, [aria-disabled=true], label')) return undefined;
  if (
    document
      .getAnimations()
      .some(({ playState, effect }) => playState === 'running' && effect?.target?.contains(element))
  )
    return undefined;
  element.scrollIntoViewIfNeeded();
  const { x, y, width, height } = element.getBoundingClientRect();
  const point = { x: x + width / 2, y: y + height / 2 };
  if (!element.contains(document.elementFromPoint(point.x, point.y))) return undefined;
  const types = ['pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click', 'auxclick', 'dblclick', 'contextmenu'];
  let missed: boolean | undefined;
  const trap = (event: DomEvent): void => {
    if (!event.isTrusted) return;
    missed ??= !event.composedPath().includes(element);
    if (!missed) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  for (const type of types) view.addEventListener(type, trap, true);
  Reflect.set(view, Symbol.for(key), () => {
    for (const type of types) view.removeEventListener(type, trap, true);
    Reflect.deleteProperty(view, Symbol.for(key));
    return missed === true;
  });
  return { point, scroll: { x: view.scrollX, y: view.scrollY } };
}

/**
 * Finds the target and aims at it in one go, if it is there now and is the only one. Playwright's way loads 350 kB of
 * script into a new document twice; this loads it once, and for a ref or CSS not at all.
 */
export async function aimAtOnce({ tab }: PageStep, target: Target): Promise<Spot | undefined> {
  const matches = plainMatches(tab, target);
  if (!matches && (target.ref !== undefined || target.nth !== undefined)) return undefined;
  const aiming = matches
    ? // The expression's value is what `aim` gives.
      (tab.read(`(${aim})(${matches}, '${KEY}')`) as Promise<Spot | undefined>)
    : bestCandidate(tab, target)?.evaluateAll(aim, KEY);
  // The careful way reports a wrong selector, and waits out a change of document.
  return aiming?.catch(() => undefined);
}

export const aimAt = ({ limits }: PageStep, locator: Locator): Promise<Spot | undefined> =>
  locator.evaluate(aim, KEY, limits);

/**
 * Clicks where it was aimed. Playwright watches an element for two frames before it clicks, and this skips that. It
 * gives false when the page has had no click, and the careful way is needed.
 */
export async function quickClick(
  { tab, signal }: PageStep,
  spot: Spot,
  options: Parameters<PageStep['tab']['page']['mouse']['click']>[2],
): Promise<boolean> {
  let missed: unknown;
  try {
    signal.throwIfAborted();
    tab.markClick(spot);
    await tab.page.mouse.click(spot.point.x, spot.point.y, options);
  } finally {
    missed = await tab.read(`globalThis[Symbol.for('${KEY}')]?.()`).catch(() => false);
  }
  return missed !== true;
}

/** Runs in the page. Whether there is one plain text field that takes input, and with `take`, has the focus. */
function ready([field, other]: DomElement[], take: boolean): boolean {
  if (!field || other || !/^(text|textarea|search|email|password|tel|url)$/.test(field.type ?? '')) return false;
  if (!field.matches(':is(input, textarea):read-write') || field.closest('[aria-disabled=true]')) return false;
  if (!take) return field.getBoundingClientRect().width > 0;
  field.focus();
  field.select?.();
  return field.getRootNode().activeElement === field;
}

/** If the target is such a field, the function that selects its text, and says whether that has worked. */
export async function fieldAtOnce({ tab }: PageStep, target: Target): Promise<(() => Promise<boolean>) | undefined> {
  const matches = plainMatches(tab, target);
  const ask = async (take: boolean) => (await tab.read(`(${ready})(${matches}, ${take})`).catch(() => false)) === true;
  return matches && (await ask(false)) ? () => ask(true) : undefined;
}
