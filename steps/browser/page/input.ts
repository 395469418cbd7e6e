import type { Locator } from 'playwright-core';
import {
  brief,
  invalidArguments,
  messageOf,
  parseDuration,
  type StepContext,
  StepError,
} from '../../../engine/contract/index.ts';
import { onPage, type PageStep } from '../run/step.ts';
import type * as steps from '../steps/acting.ts';
import type { Args, Target } from '../steps/shapes.ts';
import type { DomElement } from './dom.ts';
import { aimAt, aimAtOnce, fieldAtOnce, quickClick } from './quick.ts';
import { centreOf, locate, pointOf, poll, requireTarget, spotOf, targetOf } from './target.ts';

const OPTIONS_SHOWN = 20;

type Clicking = Pick<Args<typeof steps.clickInput>, 'button' | 'count'>;

/** Until a frame of another site has been drawn, the browser gives its clicks to the page around it. */
async function reachFrame(step: PageStep, locator: Locator): Promise<void> {
  if (step.tab.page.frames().length === 1) return;
  const isReached = (element: DomElement): boolean => {
    const view = element.ownerDocument.defaultView;
    return view === view.top || element.ownerDocument.documentElement.matches(':root:hover');
  };
  await poll(step, async () => {
    if (await locator.evaluate(isReached, undefined, step.limits)) return true;
    await locator.hover(step.limits);
    return (await locator.evaluate(isReached, undefined, step.limits)) || undefined;
  });
}

export async function clickOn(step: PageStep, target: Target, { button, count }: Clicking = {}): Promise<void> {
  const options = { button, clickCount: count };
  if (pointOf(target)) {
    const spot = await spotOf(step, target);
    step.tab.markClick(spot);
    return step.act(() => step.tab.page.mouse.click(spot.point.x, spot.point.y, options));
  }
  const aimed = await aimAtOnce(step, target);
  const found = aimed ? undefined : await locate(step, target);
  return step.act(async () => {
    const spot = found ? await aimAt(step, found) : aimed;
    if (spot && (await quickClick(step, spot, options))) return;
    const locator = found ?? (await locate(step, target));
    step.tab.markClick(await centreOf(step, locator));
    await reachFrame(step, locator);
    await locator.click({ ...options, ...step.limits, noWaitAfter: true });
  });
}

export function click(args: Args<typeof steps.clickInput>, context: StepContext) {
  const target = requireTarget(args);
  return onPage(context, { needs: 'page', timeout: args.timeout }, async (step) => {
    await clickOn(step, target, args);
    return {};
  });
}

const delayOf = (delay: string | undefined): number => parseDuration(delay ?? '0ms') ?? 0;

export function type(
  { text: given, clear, submit, timeout, ...args }: Args<typeof steps.typeInput>,
  context: StepContext,
) {
  const target = requireTarget(args);
  const text = String(given);
  const delay = delayOf(args.delay);
  return onPage(context, { needs: 'page', timeout, extraMs: delay * text.length }, async (step) => {
    const selectAll = clear && delay === 0 && text !== '' ? await fieldAtOnce(step, target) : undefined;
    const found = selectAll ? undefined : await locate(step, target);
    const keys = step.tab.page.keyboard;
    const carefully = async (field: Locator): Promise<void> => {
      if (clear) await field.fill(delay > 0 ? '' : text, step.limits);
      else await field.press(process.platform === 'darwin' ? 'Meta+ArrowDown' : 'Control+End', step.limits);
      if (delay > 0) await field.pressSequentially(text, { delay, ...step.limits });
      else if (!clear) await keys.insertText(text);
    };
    await step.act(async () => {
      if ((await selectAll?.()) && !step.signal.aborted) await keys.insertText(text);
      else await carefully(found ?? (await locate(step, target)));
      if (submit && !step.signal.aborted) await keys.press('Enter');
    });
    return {};
  });
}

/** Chooses by value or text. Options may arrive late, so a wrong one is known only once the time is up. */
export function choose(step: PageStep, list: Locator, values: string[]): Promise<string[]> {
  return list.selectOption(values, step.limits).catch(async (error) => {
    if (!/did not find some options/.test(messageOf(error))) throw error;
    const options = await list.locator('option').allTextContents();
    const shown = options.slice(0, OPTIONS_SHOWN).map((text) => brief(text.trim()));
    const more = options.length > OPTIONS_SHOWN ? ', and more' : '';
    throw new StepError('not_found', `The list has no such option. It has: ${shown.join(', ')}${more}.`);
  });
}

export function select(args: Args<typeof steps.selectInput>, context: StepContext) {
  const target = requireTarget(args);
  return onPage(context, { needs: 'page', timeout: args.timeout }, async (step) => {
    const field = await locate(step, target);
    let selected: string[] = [];
    await step.act(async () => {
      selected = await choose(step, field, [args.value].flat().map(String));
    });
    return { selected };
  });
}

const KEY_NAMES = new Map(
  Object.entries({ ctrl: 'Control', cmd: 'Meta', esc: 'Escape', return: 'Enter', del: 'Delete' }),
);

/** People write `ctrl+enter` for `Control+Enter`. */
const chordOf = (keys: string): string =>
  keys.replace(
    /[a-z]\w+/gi,
    (name) => KEY_NAMES.get(name.toLowerCase()) ?? name.charAt(0).toUpperCase() + name.slice(1),
  );

export function keyboard({ action, timeout, ...args }: Args<typeof steps.keyboardInput>, context: StepContext) {
  const target = targetOf(args);
  const value = String(args.value);
  const delay = delayOf(args.delay);
  return onPage(context, { needs: 'page', timeout, extraMs: delay * value.length }, async (step) => {
    const keys = step.tab.page.keyboard;
    const field = target && (await locate(step, target));
    await step.act(async () => {
      await field?.focus(step.limits);
      if (action === 'type') {
        // Key by key, so that a cancelled step stops typing.
        for (const character of value) if (!step.signal.aborted) await keys.type(character, { delay });
      } else if (action === 'press') await keys.press(chordOf(value), { delay });
      else await keys[action](chordOf(value));
    });
    return {};
  });
}

async function drag(
  step: PageStep,
  from: Target,
  to: Target,
  { button, steps: moves }: Args<typeof steps.mouseInput>,
): Promise<void> {
  const { mouse: pointer } = step.tab.page;
  // The end is looked for first, so that a wrong one presses no button.
  await spotOf(step, to);
  const start = await spotOf(step, from);
  step.tab.markClick(start);
  await step.act(async () => {
    await pointer.move(start.point.x, start.point.y);
    await pointer.down({ button });
    try {
      const { point } = await spotOf(step, to);
      await pointer.move(point.x, point.y, { steps: moves ?? 5 });
    } finally {
      await pointer.up({ button });
    }
  });
}

/** The page scrolls only as it draws, and may do so smoothly. */
const SCROLLED = `new Promise((done) => {
  let frames = 0;
  const reset = () => { frames = 0; };
  addEventListener('scroll', reset, true);
  const next = (left) => ++frames > 4 || left === 0 ? done(removeEventListener('scroll', reset, true)) : requestAnimationFrame(() => next(left - 1));
  next(60);
})`;

export function mouse(args: Args<typeof steps.mouseInput>, context: StepContext) {
  const { action, button, dx = 0, dy = 0 } = args;
  const target = targetOf(args);
  if (action === 'wheel' && dx === 0 && dy === 0) throw invalidArguments('A wheel needs "dx" or "dy".');
  if (action === 'drag' && !args.to) throw invalidArguments('A drag needs "to".');
  if (action === 'click' || action === 'drag' || action === 'move') requireTarget(args);
  return onPage(context, { needs: 'page', timeout: args.timeout }, async (step) => {
    const { page } = step.tab;
    if (action === 'click') await clickOn(step, requireTarget(args), { button });
    else if (action === 'drag') await drag(step, requireTarget(args), requireTarget(args.to ?? {}), args);
    else {
      const spot = target && (await spotOf(step, target));
      if (spot && action === 'down') step.tab.markClick(spot);
      await step.act(async () => {
        if (spot) await page.mouse.move(spot.point.x, spot.point.y, { steps: args.steps });
        if (action === 'down' || action === 'up') await page.mouse[action]({ button });
        if (action === 'wheel') await page.mouse.wheel(dx, dy).then(() => page.evaluate(SCROLLED));
      });
    }
    return {};
  });
}
