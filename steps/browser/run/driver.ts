import { type Branch, type Resource, type StepContext, StepError, suggest } from '../../../engine/contract/index.ts';
import { browserSection, THROWAWAY, timeoutOf } from '../config.ts';
import { pool } from '../session/pool.ts';
import type { Session } from '../session/session.ts';
import type { Tab } from '../session/tab.ts';
import { Turns } from '../session/turns.ts';
import { type Glance, glanceAt, lossOf, type Place, type Position, placeOf, recall, remember } from './place.ts';

/** Steps that follow one another in one tab. A concurrent branch that opens a page gets a lane of its own. */
export interface Lane {
  id: string;
  turns: Turns;
  position: Position;
  tab?: Tab;
  /** The tab of the branch that had this slot before. */
  leftover?: Tab;
  /** The step that opened the page. */
  from: string;
  /** Set while the tab shows a reloaded page that may differ from the one that was lost. */
  loss?: { reason: string; afterCrash: boolean };
}

const ROOT: Branch = { id: '', slot: '' };

export const isAlive = (tab: Tab | undefined): boolean =>
  tab !== undefined && !tab.session.gone && !tab.crashed && !tab.page.isClosed();

export function pageLost(from: string, reason: string): StepError {
  const message = `The page was lost in a crash, a wait or a restart, and ${reason}. Open it again with browser.open; for a run, use "tidegate resume RUN --from ${from}".`;
  return new StepError('page_lost', message, { permanent: true });
}

export const noPage = (): StepError =>
  new StepError('no_page', 'No page is open. Start with browser.open.', { permanent: true });

export const profileNames = (context: StepContext): string[] => [
  ...new Set([THROWAWAY, ...Object.keys(context.config(browserSection).profiles)]),
];

function checkProfile(name: string, context: StepContext): void {
  const known = profileNames(context);
  if (known.includes(name)) return;
  const message = `There is no profile "${name}".${suggest(name, known)} To make one, add it under browser.profiles in tidegate.yml.`;
  throw new StepError('unknown_profile', message, { permanent: true });
}

/** The browser as one run has it: a session for each profile in use, and the tab that each lane is in. */
export class Driver {
  readonly sessions = new Map<string, Session>();
  readonly #lanes = new Map<string, Lane>();
  readonly #opening = new Turns();
  readonly #closing = new AbortController();
  #tabs = 0;

  #claim({ id, slot }: Branch, position: Position): Lane {
    const earlier = this.#lanes.get(slot);
    const leftover = earlier?.tab ?? earlier?.leftover;
    const lane = { id, position, turns: new Turns(), leftover, from: position.place?.from ?? '' };
    this.#lanes.set(slot, lane);
    this.#tabs = Math.max(this.#tabs, position.tabs);
    return lane;
  }

  #known(branch: Branch, context: StepContext): Lane | undefined {
    const lane = this.#lanes.get(branch.slot);
    if (lane?.id === branch.id) return lane;
    const position = recall(context, branch.id);
    return position && this.#claim(branch, position);
  }

  /** The lane of the nearest branch that has one. */
  laneOf(context: StepContext): Lane {
    for (const branch of [...(context.branches ?? [])].reverse()) {
      const lane = this.#known(branch, context);
      if (lane) return lane;
    }
    return this.#known(ROOT, context) ?? this.#claim(ROOT, { steps: 0, tabs: 0 });
  }

  /** The lane of this very branch. */
  ownLane(context: StepContext): Lane {
    const branch = context.branches?.at(-1) ?? ROOT;
    return this.#known(branch, context) ?? this.#claim(branch, { steps: 0, tabs: 0 });
  }

  #session(profile: string, context: StepContext): Promise<Session> {
    checkProfile(profile, context);
    const signal = AbortSignal.any([context.signal, this.#closing.signal]);
    return this.#opening.run(signal, async () => {
      const earlier = this.sessions.get(profile);
      if (earlier && !earlier.gone) return earlier;
      const session = await (await context.shared(pool)).open({
        profile,
        signal,
        owner: context.run.id,
        nextTab: () => ++this.#tabs,
        onWait: (holder) => context.log(`Waiting for the profile "${profile}", which is in use by ${holder}.`),
      });
      this.sessions.set(profile, session);
      if (earlier) await session.inherit(earlier);
      return session;
    });
  }

  /** A profile that no lane is in goes to whoever waits for it, before this run waits for another. */
  async #leave(lane: Lane): Promise<void> {
    const session = lane.tab?.session;
    lane.tab = undefined;
    lane.loss = undefined;
    if (!session || session.isThrowaway || [...this.#lanes.values()].some(({ tab }) => tab?.session === session))
      return;
    await session.close();
  }

  /** The lane's tab in a profile, or a blank one. */
  async enter(lane: Lane, profile: string, context: StepContext): Promise<Tab> {
    checkProfile(profile, context);
    const { tab, leftover } = lane;
    const isSame = tab?.session.profile === profile;
    if (tab && isSame && isAlive(tab) && !tab.stuck) return tab;
    if (!isSame) await this.#leave(lane);
    const session = await this.#session(profile, context);
    lane.tab = await session.newTab().catch(async (error) => {
      await session.close();
      if (session.browser.browser()?.isConnected()) throw error;
      return (await this.#session(profile, context)).newTab();
    });
    lane.leftover = undefined;
    for (const old of [tab, leftover]) old?.page.close().catch(() => {});
    return lane.tab;
  }

  /** A popup that closes hands the lane back to the tab that opened it. */
  #follow(lane: Lane): void {
    const { tab } = lane;
    if (!tab?.opener || !tab.page.isClosed() || !isAlive(tab.opener)) return;
    lane.tab = tab.opener;
    tab.session.note(`Tab ${tab.number} has closed. This is tab ${tab.opener.number}.`);
  }

  async #reopen(lane: Lane, place: Place, context: StepContext): Promise<Tab> {
    if (place.url === '') throw pageLost(place.from, 'loading a URL cannot bring it back');
    const afterCrash = lane.tab !== undefined;
    const tab = await this.enter(lane, place.profile, context);
    lane.loss = { reason: 'it could not be loaded again', afterCrash };
    await tab.open(place.url, { timeout: timeoutOf(context), signal: context.signal }).catch(async (error) => {
      await tab.page.close();
      throw error;
    });
    const reason =
      tab.page.url() !== place.url
        ? `${place.url} now leads to ${tab.url}`
        : tab.status >= 400
          ? `${place.url} now answers with status ${tab.status}`
          : lossOf(place, afterCrash);
    lane.loss = reason === undefined ? undefined : { reason, afterCrash };
    tab.session.note(`The page was lost and has been loaded again${reason ? `, but ${reason}` : ''}.`);
    return tab;
  }

  /** The tab that the lane's last step left, brought back if it was lost. */
  async resume(lane: Lane, context: StepContext): Promise<Tab> {
    this.#follow(lane);
    if (lane.tab && isAlive(lane.tab)) return lane.tab;
    if (!lane.position.place) throw noPage();
    return this.#reopen(lane, lane.position.place, context);
  }

  /** Journals where the lane is. While its page is in doubt, that stays the place that was lost. */
  async record(lane: Lane, context: StepContext, early?: Glance): Promise<void> {
    this.#follow(lane);
    const { tab, position: before } = lane;
    const glance = tab && isAlive(tab) ? (early?.tab === tab ? early : await glanceAt(tab)) : undefined;
    const now = glance && !lane.loss ? placeOf(glance, lane.from, context) : undefined;
    const earlier = before.place && { ...before.place, input: before.place.input || tab?.touched === true };
    if (tab) tab.session.current = tab;
    lane.position = { steps: before.steps + 1, tabs: this.#tabs, place: now && isAlive(tab) ? now : earlier };
    remember(context, lane.id, before, lane.position);
  }

  /** Closes all of the run's pages on purpose, so that nothing brings them back. */
  async reset(context: StepContext): Promise<void> {
    const lane = this.laneOf(context);
    const before = lane.position;
    for (const one of this.#lanes.values())
      Object.assign(one, { tab: undefined, loss: undefined, position: { ...one.position, place: undefined } });
    await this.#closeSessions();
    lane.position = { steps: before.steps + 1, tabs: this.#tabs };
    remember(context, lane.id, before, lane.position);
  }

  async #closeSessions(): Promise<void> {
    const all = [...this.sessions.values()];
    this.sessions.clear();
    await Promise.all(all.map((session) => session.close()));
  }

  close(): Promise<void> {
    this.#closing.abort();
    return this.#closeSessions();
  }
}

export const drivers: Resource<Driver, StepContext> = { open: () => new Driver() };
