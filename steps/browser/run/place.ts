import type { StepContext } from '../../../engine/contract/index.ts';
import type { Tab } from '../session/tab.ts';
import { isWeb } from '../session/tab.ts';
import { within } from '../session/turns.ts';

/** What the journal knows of a page, to load it again once it is lost. */
export type Place = {
  profile: string;
  /** Empty where a GET cannot bring the page back. */
  url: string;
  /** The step that opened it. */
  from: string;
  /** What the page had that its URL does not hold. */
  input: boolean;
  cookies: boolean;
  storage: boolean;
};

/** Where a lane was after `steps` browser steps, and how many tabs the run had used by then. */
export type Position = { steps: number; tabs: number; place?: Place };

/** What had to be asked of a tab to know its place. */
export type Glance = { tab: Tab; storage: boolean };

export const PROBE_MS = 5000;

/** Renews the tab's title and its session's cookies too. A page that cannot say counts as having storage. */
export async function glanceAt(tab: Tab): Promise<Glance> {
  const { session } = tab;
  const kept = session.isThrowaway ? 'sessionStorage.length + localStorage.length' : 'sessionStorage.length';
  const [size] = await Promise.all([
    tab.probe(PROBE_MS, session.touched ? kept : undefined),
    within(PROBE_MS, session.saveCookies()),
  ]);
  return { tab, storage: session.touched && size !== 0 };
}

export function placeOf({ tab, storage }: Glance, from: string, context: StepContext): Place {
  const { session, page } = tab;
  const url = page.url();
  const isRepeatable = isWeb(url) && !tab.posted && context.mask(tab.url) === url;
  const cookies = session.cookies.some(({ httpOnly }) => httpOnly || session.touched);
  return { profile: session.profile, url: isRepeatable ? url : '', from, input: tab.touched, cookies, storage };
}

/** What a page that is loaded again from its URL would lack. */
export function lossOf(place: Place, hasCookies: boolean): string | undefined {
  if (place.storage || (place.cookies && !hasCookies))
    return 'its cookies or storage, which may have held a login, are gone';
  return place.input ? 'what was typed or clicked on it is gone' : undefined;
}

const latestOf = (context: StepContext, lane: string) => context.runMemo(`browser:${lane}`);
const beforeOf = (context: StepContext, lane: string) => context.runMemo(`browser:${lane}:${context.path}`);

/** A step that runs again, after a crash or `resume --from`, starts from where it started before. */
export function recall(context: StepContext, lane: string): Position | undefined {
  // Only `remember` writes these two.
  const latest = latestOf(context, lane).get() as Position | undefined;
  const before = beforeOf(context, lane).get() as Position | undefined;
  return latest && before && before.steps < latest.steps ? { ...before, tabs: latest.tabs } : latest;
}

/** Nothing waits for the disk here: both values are committed no later than the step's result. */
export function remember(context: StepContext, lane: string, before: Position, after: Position): void {
  Promise.all([beforeOf(context, lane).set(before), latestOf(context, lane).set(after)]).catch(() => {});
}
