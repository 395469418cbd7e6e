// biome-ignore-all lint/performance/useDomNodeTextContent: what a person sees, line breaks included, is the point
// This runs inside the site's page. It only reads the DOM: no cookie, no storage, no network. Each exported function
// is sent as text, so it can use nothing from outside its own body.
import type { PageDocument, PageElement } from './dom.ts';
import type { Layout, Site } from './site-schema.ts';

declare const document: PageDocument;

export interface Shell {
  /** The index of the layout whose composer is visible, or -1. */
  layout: number;
  wantsLogin: boolean;
  hasChallenge: boolean;
  banners: string[];
  model: string;
  /** A selector of the site's that is no CSS. */
  invalid?: string;
}

export function readShell(site: Site): Shell {
  let invalid: string | undefined;
  const shown = (selectors: string[]): PageElement[] =>
    selectors.flatMap((selector) => {
      try {
        return [...document.querySelectorAll(selector)].filter((one) => one.checkVisibility());
      } catch {
        invalid = selector;
        return [];
      }
    });
  for (const one of site.layouts) shown(Object.values(one).filter(Array.isArray).flat());
  const messages = shown(site.layouts.flatMap((one) => [...one.user, ...(one.body.length ? one.body : one.answer)]));
  const ofSite = (selectors: string[]) => shown(selectors).filter((one) => !messages.some((it) => it.contains(one)));
  const layout = site.layouts.findIndex(({ composer }) => shown(composer).length > 0);
  const title = document.title.toLowerCase();
  return {
    layout,
    wantsLogin: ofSite(site.login).length > 0,
    hasChallenge:
      shown(site.challenge).length > 0 || site.challenge_titles.some((one) => title.includes(one.toLowerCase())),
    banners: ofSite(site.banners).map((banner) => banner.innerText.trim()),
    model: shown(site.layouts[layout]?.model ?? [])[0]?.innerText.trim() ?? '',
    invalid,
  };
}

export interface Exchange {
  /** The first message of the user; where no selector finds that, the page's text outside the composer. */
  asked: string;
  /** The answers to that message, up to the user's next one. */
  answers: { label: string; html: string; text: string; isFinished: boolean }[];
  isBusy: boolean;
}

export function readExchange(layout: Layout): Exchange {
  const all = (selectors: string[], root: PageDocument | PageElement = document): PageElement[] =>
    selectors.map((selector) => [...root.querySelectorAll(selector)]).find((found) => found.length) ?? [];
  const follows = (a: PageElement, b: PageElement) =>
    Boolean(b.compareDocumentPosition(a) & document.DOCUMENT_POSITION_FOLLOWING);
  const textOf = (node: PageElement): string => node.textContent?.trim() ?? '';
  const [first, second] = all(layout.user);
  const pageText = () =>
    all(layout.composer).reduce((text, one) => text.replace(one.innerText, ''), document.body.innerText);
  const bySelector = () => {
    const parts = all(layout.answer).filter(
      (one) => (!first || follows(one, first)) && !(second && follows(one, second)),
    );
    const last = parts.at(-1);
    const turn = layout.turn.length ? last?.closest(layout.turn.join()) : last;
    const bodies = parts.flatMap((part) => (layout.body.length ? all(layout.body, part) : [part]));
    const outer = bodies.filter((body) => !bodies.some((other) => other !== body && other.contains(body)));
    // A turn may hold the user's message and code blocks too, each with a copy button of its own.
    const isOfAnswer = (control: PageElement) =>
      last && follows(control, last) && !outer.some((it) => it.contains(control));
    const isFinished = layout.finished.some((one) => turn && all([one], turn).some(isOfAnswer));
    const html = outer.map((body) => body.outerHTML).join('');
    return last ? [{ label: '', html, text: outer.map(textOf).join('\n'), isFinished }] : [];
  };
  const byLabel = (pattern: RegExp) => {
    const captions = all(['body *:not(:has(*), :is(pre, code, li, table, blockquote) *)'])
      .filter((leaf) => pattern.test(textOf(leaf)))
      .filter((leaf, at, leaves) => leaves.findIndex((other) => textOf(other) === textOf(leaf)) === at);
    return captions.map((caption) => {
      const label = textOf(caption);
      let box = caption;
      for (let up = 0; up < 4 && textOf(box).length < label.length + 8; up++) {
        const parent = box.parentElement;
        if (parent && !captions.some((other) => other !== caption && parent.contains(other))) box = parent;
      }
      const html = box.outerHTML.replace(caption.outerHTML, '');
      return { label, html, text: textOf(box).replace(label, ''), isFinished: false };
    });
  };
  return {
    asked: layout.user.length ? (first?.textContent ?? '') : pageText(),
    answers: layout.label ? byLabel(new RegExp(layout.label)) : bySelector(),
    isBusy: layout.busy.some((one) => all([one]).some((control) => control.checkVisibility())),
  };
}

export const readComposer = (field: unknown): string =>
  (field as PageElement).value ?? (field as PageElement).innerText;

export const readLinks = (): string[] => [...document.links].map((link) => link.href);
