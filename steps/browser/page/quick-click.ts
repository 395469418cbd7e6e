import type { Locator } from 'playwright-core';
import type { PageStep } from '../run/step.ts';
import type { DomElement, DomEvent } from './dom.ts';
import type { Spot } from './target.ts';

const KEY = 'tidegate.click';

/**
 * Runs in the page. If the element is enabled, at rest and on top, this gives its centre and sets a trap: should the
 * press land on anything else after all, the page sees none of the click.
 */
function aim(element: DomElement, key: string): Spot | undefined {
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
 * Playwright watches an element for two frames before it clicks, which is most of a click's time. This skips that where
 * it is safe. It gives false when the page has had no click, and the careful way is needed.
 */
export async function quickClick(
  { tab, limits }: PageStep,
  locator: Locator,
  options: Parameters<PageStep['tab']['page']['mouse']['click']>[2],
): Promise<boolean> {
  const spot = await locator.evaluate(aim, KEY, limits);
  if (!spot) return false;
  let missed: unknown;
  try {
    limits.signal.throwIfAborted();
    tab.markClick(spot);
    await tab.page.mouse.click(spot.point.x, spot.point.y, options);
  } finally {
    missed = await tab.read(`globalThis[Symbol.for('${KEY}')]?.()`).catch(() => false);
  }
  return missed !== true;
}
