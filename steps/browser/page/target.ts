import { setTimeout as sleep } from 'node:timers/promises';
import escapeRegExp from 'escape-string-regexp';
import type { Frame, Locator } from 'playwright-core';
import { invalidArguments, messageOf, type Point, StepError } from '../../../engine/contract/index.ts';
import type { PageStep } from '../run/step.ts';
import { causeOf, type Tab } from '../session/tab.ts';
import { within } from '../session/turns.ts';
import type { Target } from '../steps/shapes.ts';
import type { DomElement } from './dom.ts';

const POLL_MS = 50;
/** A frame that never loads must not hold up the search in the others. */
const FRAME_MS = 2000;
const WAYS = ['ref', 'role', 'label', 'text', 'selector', 'x'] as const;

/** The target among a step's arguments, if they name one. */
export function targetOf({ ref, role, name, label, text, selector, nth, x, y }: Target): Target | undefined {
  const target = { ref, role, name, label, text, selector, nth, x, y };
  const ways = WAYS.filter((way) => target[way] !== undefined);
  if (ways.length > 1) throw invalidArguments(`Name the target in one way, not by both "${ways[0]}" and "${ways[1]}".`);
  if (name !== undefined && role === undefined)
    throw invalidArguments('"name" needs a "role", such as button or link.');
  if ((x === undefined) !== (y === undefined)) throw invalidArguments('Coordinates need both "x" and "y".');
  return ways.length > 0 ? target : undefined;
}

export function requireTarget(args: Target): Target {
  const target = targetOf(args);
  if (!target) throw invalidArguments('Name the target by ref, role and name, label, text, selector, or x and y.');
  return target;
}

export const describe = (target: Target): string =>
  Object.entries(target)
    .flatMap(([key, value]) => (value === undefined ? [] : `${key} ${JSON.stringify(value)}`))
    .join(', ');

/** Each tab's and each frame's refs start again at `e1`, so all but the first carry their number. */
export const refText = (tab: Tab, frame: number, element: number): string =>
  `${tab.number === 1 ? '' : `t${tab.number}`}${frame === 0 ? '' : `f${frame}`}e${element}`;

/** Undefined for a ref of another tab. */
export function readRef(tab: Tab, ref: string): { frame: Frame; element: number } | undefined {
  const [, number = '1', at = '0', element] = /^(?:t(\d+))?(?:f(\d+))?e(\d+)$/.exec(ref) ?? [];
  if (!element) throw invalidArguments(`"${ref}" is no ref. Refs look like e12, and come from browser.snapshot.`);
  const frame = Number(number) === tab.number ? tab.framed[Number(at)]?.frame : undefined;
  return frame && { frame, element: Number(element) };
}

async function byRef(tab: Tab, ref: string): Promise<Locator | undefined> {
  const found = readRef(tab, ref);
  const locator = found?.frame.locator(`ref=${found.element}`);
  return (await locator?.count().catch(() => 0)) ? locator : undefined;
}

/** The whole text first: "Save" must not be ambiguous because there is also a "Save as". */
function candidates(frame: Frame, { role, name, label, text, selector = '' }: Target): Locator[] {
  const both = (find: (exact: boolean) => Locator): Locator[] => [find(true), find(false)];
  // Playwright takes any text as a role, and finds nothing for an unknown one.
  const aria = role as Parameters<Frame['getByRole']>[0] | undefined;
  if (aria)
    return name === undefined ? [frame.getByRole(aria)] : both((exact) => frame.getByRole(aria, { name, exact }));
  if (label !== undefined) {
    const labelled = (wanted: string | RegExp, exact?: boolean): Locator =>
      frame.getByLabel(wanted, { exact }).or(frame.getByPlaceholder(wanted, { exact }));
    // Nor must "Password" be, where the label is "Password *" and a button is "Show password".
    return [
      labelled(label, true),
      labelled(new RegExp(`^[\\s*]*${escapeRegExp(label)}[\\s*:]*$`, 'i')),
      labelled(label),
    ];
  }
  return text === undefined ? [frame.locator(selector)] : both((exact) => frame.getByText(text, { exact }));
}

/** What a search tries first. If this has one match, the search ends with it. */
export const bestCandidate = (tab: Tab, target: Target): Locator | undefined =>
  candidates(tab.page.mainFrame(), target)[0]?.filter({ visible: true });

function countOf(locator: Locator): Promise<number> {
  return locator.count().catch((error) => {
    if (/selector|Unknown engine|XPath/i.test(messageOf(error))) throw invalidArguments(causeOf(error));
    // The document was replaced during the search.
    return 0;
  });
}

export type Match = { locator: Locator; count: number };
export type Search = { hidden?: boolean };

async function search(tab: Tab, target: Target, { hidden }: Search): Promise<Match | undefined> {
  const [main = [], ...inner] = tab.page
    .frames()
    .map((frame) => candidates(frame, target).map((one) => (hidden ? one : one.filter({ visible: true }))));
  for (const [rank, locator] of main.entries()) {
    const count = await countOf(locator);
    if (count > 0) return { locator, count };
    const framed = inner.flatMap((locators) => locators[rank] ?? []);
    const counts = await Promise.all(framed.map(async (one) => (await within(FRAME_MS, one.count())) ?? 0));
    const first = framed[counts.findIndex(Boolean)];
    if (first) return { locator: first, count: counts.reduce((sum, more) => sum + more) };
  }
  return undefined;
}

/** The deepest element at a point of the main document, as a path of children. */
async function atPoint(tab: Tab, { x, y }: Point): Promise<Locator | undefined> {
  const path = await tab.page.evaluate<string>(`(() => {
    let path = '';
    for (let at = document.elementFromPoint(${x}, ${y}); at; at = at.parentElement)
      path = '/*[' + ([...at.parentNode.children].indexOf(at) + 1) + ']' + path;
    return path;
  })()`);
  return path ? tab.page.locator(`xpath=${path}`) : undefined;
}

export const pointOf = ({ x, y }: Target): Point | undefined =>
  x === undefined || y === undefined ? undefined : { x, y };

/** What matches now, in the main document or else in a frame. */
export async function matchNow(tab: Tab, target: Target, how: Search = {}): Promise<Match | undefined> {
  const point = pointOf(target);
  if (target.ref !== undefined || point) {
    const locator = await (point ? atPoint(tab, point) : byRef(tab, target.ref ?? ''));
    return locator && { locator, count: 1 };
  }
  const match = await search(tab, target, how);
  if (!match || target.nth === undefined) return match;
  return target.nth < match.count ? { locator: match.locator.nth(target.nth), count: 1 } : undefined;
}

/** Asks again until there is an answer. Undefined once the step's time is up. */
export async function poll<T>(
  step: PageStep,
  probe: () => Promise<T | undefined> | T | undefined,
): Promise<T | undefined> {
  const { tab } = step;
  const { failure } = tab;
  for (; ; await sleep(POLL_MS, undefined, { signal: step.signal })) {
    const found = await probe();
    if (tab.page.isClosed() || tab.crashed) throw new Error('The page has closed.');
    if (tab.failure && tab.failure !== failure) throw tab.failure;
    if (found !== undefined || step.isLate) return found;
  }
}

export function staleRef(ref: string): StepError {
  const message = `The ref ${ref} is stale: its element is gone, or it belongs to another page or tab. Take a new browser.snapshot.`;
  return new StepError('stale_ref', message, { permanent: true });
}

/** Waits for the target. A ref is there now or never. */
export async function matchAll(step: PageStep, target: Target, how: Search = {}): Promise<Match> {
  const probe = () => matchNow(step.tab, target, how);
  const match = await (target.ref === undefined ? poll(step, probe) : probe());
  if (match) return match;
  throw target.ref === undefined
    ? step.timedOut(`Nothing visible matched ${describe(target)}`, 'not_found')
    : staleRef(target.ref);
}

export async function locate(step: PageStep, target: Target, how: Search = {}): Promise<Locator> {
  const { locator, count } = await matchAll(step, target, how);
  if (count === 1) return locator;
  const message = `${count} elements match ${describe(target)}. Name the target more exactly, or pick one with "nth", from 0.`;
  throw new StepError('ambiguous_target', message, { permanent: true });
}

/** A point of the viewport, and how far the page was scrolled then. */
export type Spot = { point: Point; scroll: Point };

export async function scrollOf(tab: Tab): Promise<Point> {
  const [x = 0, y = 0] = (await tab.page.evaluate<string>('scrollX + " " + scrollY')).split(' ').map(Number);
  return { x, y };
}

/** Scrolls an element into view, and gives its centre. */
export async function centreOf(step: PageStep, locator: Locator): Promise<Spot> {
  const own = await locator.evaluate(
    (element: DomElement) => {
      element.scrollIntoViewIfNeeded();
      const { x, y, width, height } = element.getBoundingClientRect();
      const view = element.ownerDocument.defaultView;
      const spot = { point: { x: x + width / 2, y: y + height / 2 }, scroll: { x: view.scrollX, y: view.scrollY } };
      return view === view.top ? spot : undefined;
    },
    undefined,
    step.limits,
  );
  if (own) return own;
  const box = await locator.boundingBox(step.limits);
  if (!box) throw new StepError('not_found', 'The target is not visible.');
  return { point: { x: box.x + box.width / 2, y: box.y + box.height / 2 }, scroll: await scrollOf(step.tab) };
}

export async function spotOf(step: PageStep, target: Target): Promise<Spot> {
  const point = pointOf(target);
  if (!point) return centreOf(step, await locate(step, target));
  const { width = Infinity, height = Infinity } = step.tab.page.viewportSize() ?? {};
  if (point.x >= width || point.y >= height)
    throw invalidArguments(
      `The point ${point.x}, ${point.y} is outside the viewport of ${width} by ${height}. Scroll with browser.mouse first.`,
    );
  return { point, scroll: await scrollOf(step.tab) };
}
