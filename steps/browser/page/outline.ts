import type { Frame } from 'playwright-core';
import { settleOf } from '../config.ts';
import type { PageStep } from '../run/step.ts';
import { HIDDEN } from '../session/passwords.ts';
import type { Tab } from '../session/tab.ts';
import { elementsOfRef } from './refs.ts';
import { filled } from './settle.ts';
import { poll, refText } from './target.ts';
import { type Line, WALK, type Walked } from './walk.ts';

/** One node, in document order. Its descendants are the entries up to `end`. */
export interface Entry extends Pick<Line, 'depth' | 'role' | 'name' | 'text' | 'url' | 'isControl'> {
  ref?: string;
  states: [string, unknown][];
  parent?: Entry;
  index: number;
  end: number;
}

type Placed = Line & { frame: number };

/** Nothing for a frame that has not started to load, or that goes away meanwhile. */
async function linesInside(tab: Tab, outer: Frame, { ref = 0, depth }: Line): Promise<Placed[]> {
  try {
    const handle = await outer.evaluateHandle(`${elementsOfRef(ref)}[0]`);
    const frame = await handle.asElement()?.contentFrame();
    await handle.dispose();
    return frame?.url() ? await linesOf(tab, frame, depth + 1) : [];
  } catch {
    return [];
  }
}

async function linesOf(tab: Tab, frame: Frame, depth: number): Promise<Placed[]> {
  const known = tab.framed.find((one) => one.frame === frame);
  const counter = known ?? { frame, nextRef: 1 };
  if (!known) tab.framed.push(counter);
  const read = frame === tab.page.mainFrame() ? await tab.call(WALK, counter.nextRef) : undefined;
  const { next, lines }: Walked = JSON.parse(String(read ?? (await frame.evaluate(`(${WALK})(${counter.nextRef})`))));
  counter.nextRef = next;
  const number = tab.framed.indexOf(counter);
  const own = lines.map((line) => Object.assign(line, { depth: line.depth + depth, frame: number }));
  const frames = own.filter(({ role }) => role === 'iframe');
  const inside = new Map(
    await Promise.all(frames.map(async (one) => [one, await linesInside(tab, frame, one)] as const)),
  );
  return own.flatMap((line) => [line, ...(inside.get(line) ?? [])]);
}

/** A navigation ends the walk that it interrupts, and the next document is walked instead. */
async function steadyLines(step: PageStep): Promise<Placed[]> {
  const { tab } = step;
  let failure: unknown;
  const lines = await poll(step, () =>
    step.lastRead(linesOf(tab, tab.page.mainFrame(), 0)).catch((error) => {
      failure = error;
      return undefined;
    }),
  );
  if (!lines) throw failure;
  return lines;
}

/** The page as roles, names and texts, through frames and open shadow roots, without passwords or secrets. */
export async function outlineOf(step: PageStep): Promise<Entry[]> {
  const { tab, context } = step;
  step.allow(settleOf(context));
  await filled(tab, settleOf(context));
  const lines = await steadyLines(step);
  for (const { password } of lines) if (password) tab.session.passwords.learn(password);
  // Masking comes before any quoting or cutting, after which a secret would no longer be recognised.
  const clean = (text: string): string => text && tab.session.hide(context.mask(text));
  const path: Entry[] = [];
  return lines.map(({ depth, role, name, text, url, ref, frame, states = {}, password, isControl }, index) => {
    path.length = depth;
    const entry: Entry = {
      depth,
      role,
      name: clean(name),
      text: password ? HIDDEN : clean(text),
      url: url && clean(url),
      ref: ref === undefined ? undefined : refText(tab, frame, ref),
      isControl: isControl && ref !== undefined,
      states: Object.entries(states).map(([key, value]) => [key, typeof value === 'string' ? clean(value) : value]),
      parent: path.at(-1),
      index,
      end: 0,
    };
    path.push(entry);
    for (const outer of path) outer.end = index + 1;
    return entry;
  });
}
