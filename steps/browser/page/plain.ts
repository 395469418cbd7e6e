import type { Tab } from '../session/tab.ts';
import type { Target } from '../steps/shapes.ts';
import { elementsOfRef } from './refs.ts';
import { readRef } from './target.ts';

/** Valid CSS that Playwright may read differently: a browser skips what it does not know inside these lists. */
const TWO_READINGS = /:(is|where|scope)\b/i;

/** Runs in the page. Playwright's CSS also reaches into shadow roots, so only without any is the browser's the same. */
const PLAIN_MATCHES = `(selector) => {
  const walker = document.createTreeWalker(document, NodeFilter.SHOW_ELEMENT);
  while (walker.nextNode()) if (walker.currentNode.shadowRoot) return [];
  return [...document.querySelectorAll(selector)];
}`;

/** An expression for a target's matches in the main document, where finding them needs none of Playwright's scripts. */
export function plainMatches(tab: Tab, { selector, ref, nth }: Target): string | undefined {
  if (ref !== undefined) {
    const found = readRef(tab, ref);
    return found?.frame === tab.page.mainFrame() ? elementsOfRef(found.element) : undefined;
  }
  const isPlain = selector !== undefined && nth === undefined && !TWO_READINGS.test(selector);
  return isPlain ? `(${PLAIN_MATCHES})(${JSON.stringify(selector)})` : undefined;
}
