import { formatDuration, type StepContext, StepError } from '../../../engine/contract/index.ts';
import { settleOf, THROWAWAY, timeoutOf } from '../config.ts';
import { settled } from '../page/settle.ts';
import { causeOf, type Tab } from '../session/tab.ts';
import { unlessAborted } from '../session/turns.ts';
import { type Driver, drivers, isAlive, type Lane, noPage, pageLost } from './driver.ts';
import { type Glance, glanceAt } from './place.ts';

/** Playwright's own timeout says more than ours, so it gets this long to fire first. */
const GRACE_MS = 3000;

/** What a step needs of the page that it finds. */
type Needs =
  /** Any tab, a new one if need be. */
  | 'tab'
  /** As `history` once there has been a page, and as `tab` before. */
  | 'session'
  /** The tab of the last step, whatever it shows. */
  | 'history'
  /** A page to look at. After a crash, one that was loaded again will do. */
  | 'view'
  /** The very page that the last step left. */
  | 'page';

export interface Options {
  needs: Needs;
  timeout?: string;
  /** Time that the step spends on purpose, on top of its timeout. */
  extraMs?: number;
  /** With `tab`: the profile to be in. The default is the current one. */
  profile?: string;
  /** It works while a dialog waits for its answer. */
  despiteDialog?: boolean;
}

export type PageState = { url: string; title: string; notes: string[]; dialog?: { type: string; message: string } };

function dialogOpen({ question }: Tab): StepError {
  const message = `The page waits for an answer to its ${question?.type} ${JSON.stringify(question?.message)}. Answer it with browser.dialog.`;
  return new StepError('dialog_open', message, { permanent: true });
}

/** One step's turn at a tab. */
export class PageStep {
  readonly context: StepContext;
  readonly lane: Lane;
  readonly tab: Tab;
  readonly signal: AbortSignal;
  readonly timeout: number;
  hasActed = false;
  glance: Promise<Glance> | undefined;
  readonly #over = new AbortController();
  #deadline: number;
  #timer: NodeJS.Timeout | undefined;
  #isActing = false;

  constructor(context: StepContext, lane: Lane, tab: Tab, options: Options) {
    this.context = context;
    this.lane = lane;
    this.tab = tab;
    this.signal = AbortSignal.any([context.signal, this.#over.signal]);
    this.timeout = timeoutOf(context, options.timeout);
    this.#deadline = Date.now() + this.timeout + (options.extraMs ?? 0);
  }

  /** For Playwright's calls: what is left of the step's time. */
  get limits(): { timeout: number; signal: AbortSignal } {
    return { timeout: Math.max(Math.ceil(this.#deadline - Date.now()), 1), signal: this.signal };
  }

  get isLate(): boolean {
    return Date.now() >= this.#deadline;
  }

  /** Moves the deadline on. Playwright has no timeout for a script that never returns, so this one backs it up. */
  allow(ms: number): void {
    this.#deadline += ms;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.tab.stuck = true;
      this.#over.abort(this.timedOut('The page did not respond'));
    }, this.limits.timeout + GRACE_MS);
  }

  timedOut(what: string, code = 'timeout'): StepError {
    return new StepError(code, `${what} within ${formatDuration(this.timeout)}.`);
  }

  /** Gives input to the page, and waits for what it sets off: until that has loaded, or the page asks a question. */
  async act(input: () => Promise<unknown>): Promise<void> {
    const { tab } = this;
    if (tab.dialog && this.hasActed) throw dialogOpen(tab);
    this.hasActed = true;
    this.#isActing = true;
    try {
      await tab.untilDialog(settled(tab, input, settleOf(this.context), this.limits));
    } catch (error) {
      // A popup may close itself in answer to the input.
      if (!tab.page.isClosed() || !isAlive(tab.opener)) throw error;
    } finally {
      this.#isActing = false;
    }
    if (tab.failure) throw tab.failure;
  }

  /** For a step's last request to the page, if that changes nothing: what every step asks at its end is sent behind it. */
  async lastRead<T>(reading: Promise<T>): Promise<T> {
    this.glance = glanceAt(this.tab);
    return reading;
  }

  /** Fails if the last input made the page ask a question, which would block what comes next. */
  refuseDialog(): void {
    if (this.tab.dialog) throw dialogOpen(this.tab);
  }

  async run<T>(body: (step: PageStep) => Promise<T>, despiteDialog = false): Promise<T> {
    const { tab } = this;
    const onDialog = (): void => {
      if (!this.#isActing && !despiteDialog) this.#over.abort(dialogOpen(tab));
    };
    this.allow(0);
    tab.on('dialog', onDialog);
    try {
      if (!despiteDialog) this.refuseDialog();
      const result = await unlessAborted(body(this), this.signal);
      tab.stuck = false;
      return result;
    } finally {
      clearTimeout(this.#timer);
      tab.off('dialog', onDialog);
      // An action that is still trying must not land after its step has ended.
      this.#over.abort();
    }
  }
}

const OBSTACLE = /<.*> .*intercepts pointer events|element is (not \w+|outside of the viewport)/g;

function explain(error: unknown, step: PageStep): StepError {
  const { tab } = step;
  if (error instanceof StepError)
    return new StepError(
      error.code,
      tab.session.hide(error.message),
      error.failure.permanent ? { permanent: true } : {},
    );
  if (!isAlive(tab)) return new StepError('page_closed', 'The page closed or crashed during this step.');
  if (!(error instanceof Error) || error.name !== 'TimeoutError')
    return new StepError('browser', tab.session.hide(causeOf(error)));
  const obstacle = error.message.match(OBSTACLE)?.at(-1);
  return step.timedOut(
    obstacle ? `The target was not ready (${tab.session.hide(obstacle)})` : 'The page was not ready',
  );
}

async function tabFor(
  driver: Driver,
  lane: Lane,
  context: StepContext,
  options: Options,
  profile: string,
): Promise<Tab> {
  const { needs } = options;
  if (needs === 'tab' || (needs === 'session' && !lane.position.place)) return driver.enter(lane, profile, context);
  const tab = await driver.resume(lane, context);
  const { loss } = lane;
  if (loss && !(needs === 'view' && loss.afterCrash)) throw pageLost(lane.from, loss.reason);
  if (needs === 'history' || needs === 'session') return tab;
  if (tab.failure) throw tab.failure;
  if (tab.isBlank) throw noPage();
  return tab;
}

function stateOf(tab: Tab): PageState {
  return { url: tab.url, title: isAlive(tab) ? tab.title : '', notes: tab.session.takeNotes(), dialog: tab.question };
}

async function attempt<T>(step: PageStep, options: Options, body: (step: PageStep) => Promise<T>): Promise<T> {
  try {
    return await step.run(body, options.despiteDialog);
  } catch (error) {
    const failure = explain(error, step);
    const { tab, context } = step;
    if (isAlive(tab) && !tab.dialog && !tab.stuck)
      await (await import('../page/screenshot.ts')).keepEvidence(tab, context);
    for (const note of tab.session.takeNotes()) context.log(note);
    throw failure;
  }
}

export async function currentProfile(context: StepContext): Promise<string> {
  return (await context.scoped(drivers)).laneOf(context).position.place?.profile ?? THROWAWAY;
}

/** Runs a step's body in its lane's tab, and adds the state of the page to what it gives. */
export async function onPage<T extends object>(
  context: StepContext,
  options: Options,
  body: (step: PageStep) => Promise<T>,
): Promise<T & PageState> {
  const driver = await context.scoped(drivers);
  const profile = options.profile ?? (await currentProfile(context));
  const lane = options.needs === 'tab' ? driver.ownLane(context) : driver.laneOf(context);
  return lane.turns.run(context.signal, async () => {
    for (let isFirst = true; ; isFirst = false) {
      const step = new PageStep(context, lane, await tabFor(driver, lane, context, options, profile), options);
      try {
        const result = await attempt(step, options, body);
        await driver.record(lane, context, await step.glance);
        const state = stateOf(lane.tab ?? step.tab);
        for (const note of state.notes) context.log(note);
        return { ...state, ...result };
      } catch (error) {
        // A crash may only be noticed by the step after it.
        if (isFirst && !step.hasActed && !isAlive(step.tab) && !context.signal.aborted) continue;
        await driver.record(lane, context).catch(() => {});
        throw error;
      }
    }
  });
}
