import { invalidArguments, messageOf, type StepContext, StepError } from '../../../engine/contract/index.ts';
import { isAlive } from '../run/driver.ts';
import { PROBE_MS } from '../run/place.ts';
import { onPage, type PageStep } from '../run/step.ts';
import { type Loading, type Tab, webUrl } from '../session/tab.ts';
import type * as steps from '../steps/browsing.ts';
import type { Args } from '../steps/shapes.ts';
import { poll } from './target.ts';

async function load(step: PageStep, tab: Tab, url: string, waitUntil?: Loading['waitUntil']): Promise<void> {
  await tab.open(url, { ...step.limits, ...(waitUntil && { waitUntil }) }).catch((error) => {
    if (!/Download is starting/.test(messageOf(error))) throw error;
    throw invalidArguments('This URL is a file, not a page. Give it to browser.download.');
  });
  step.lane.from = step.context.path;
  step.lane.loss = undefined;
}

function statusOf({ status, url }: Tab, check: boolean): { status: number } {
  if (!check || status < 400) return { status };
  const message = `${url} answered with status ${status}. Set check: false to go on with that page.`;
  throw new StepError('http_status', message, { permanent: status < 500 && status !== 408 && status !== 429 });
}

export function open({ url, profile, wait_until, check, timeout }: Args<typeof steps.openInput>, context: StepContext) {
  const checked = webUrl(url);
  return onPage(context, { needs: 'tab', profile, timeout }, async (step) => {
    await load(step, step.tab, checked, wait_until);
    return statusOf(step.tab, check);
  });
}

export function back(_: unknown, context: StepContext) {
  return onPage(context, { needs: 'history' }, async ({ tab, limits }) => {
    await tab.back(limits);
    return statusOf(tab, false);
  });
}

export function reload({ check }: Args<typeof steps.reloadInput>, context: StepContext) {
  return onPage(context, { needs: 'history' }, async ({ tab, limits }) => {
    if (tab.posted)
      throw invalidArguments(
        'This page is the answer to a form, and reloading would send that form again. Use browser.open.',
      );
    await tab.reload(limits);
    return statusOf(tab, check);
  });
}

export function dialog({ action, text, timeout }: Args<typeof steps.dialogInput>, context: StepContext) {
  return onPage(context, { needs: 'page', timeout, despiteDialog: true }, async (step) => {
    const { tab } = step;
    const question = await poll(step, () => tab.question);
    if (!question) throw step.timedOut('The page opened no confirm or prompt', 'no_dialog');
    await step.act(() => tab.answer(action === 'accept', text === undefined ? undefined : String(text)));
    return question;
  });
}

export async function listTabs([...tabs]: readonly Tab[], active?: Tab) {
  await Promise.all(tabs.map((tab) => tab.probe(PROBE_MS)));
  return tabs.map((tab) => ({ id: tab.number, url: tab.url, title: tab.title, active: tab === active }));
}

async function pickTab(step: PageStep, { action, id, url }: Args<typeof steps.tabsInput>): Promise<Tab> {
  const { tabs: all } = step.tab.session;
  if (id !== undefined) {
    const tab = all.find(({ number }) => number === id);
    if (tab) return tab;
    throw invalidArguments(`There is no tab ${id}. The tabs are ${all.map(({ number }) => number).join(', ')}.`);
  }
  if (url === undefined && action === 'close') return step.tab;
  // A popup appears a moment after the click that opens it.
  const isWanted = (tab: Tab): boolean => (url === undefined ? tab.opener === step.tab : tab.page.url().includes(url));
  const tab = await poll(step, () => all.findLast(isWanted));
  if (!tab)
    throw step.timedOut(url === undefined ? 'This tab opened no other' : `No tab had "${url}" in its URL`, 'not_found');
  return tab;
}

async function changeTabs(step: PageStep, args: Args<typeof steps.tabsInput>): Promise<void> {
  const { lane, tab: current } = step;
  if (args.action === 'new') {
    const url = webUrl(args.url ?? '');
    lane.tab = current.isBlank ? current : await current.session.newTab();
    return load(step, lane.tab, url);
  }
  const tab = await pickTab(step, args);
  if (args.action === 'close') {
    const others = current.session.tabs.filter((one) => one !== tab);
    if (tab === current)
      lane.tab = (isAlive(tab.opener) ? tab.opener : others.at(-1)) ?? (await current.session.newTab());
    return tab.page.close();
  }
  lane.tab = tab;
  if (tab.failure) throw tab.failure;
  if (!tab.dialog)
    await tab.untilDialog(
      Promise.all([tab.page.bringToFront(), tab.page.waitForLoadState('domcontentloaded', step.limits)]),
    );
}

export function tabs(args: Args<typeof steps.tabsInput>, context: StepContext) {
  if (args.action === 'new' && args.url === undefined) throw invalidArguments('A new tab needs a "url".');
  const needs = args.action === 'new' ? 'tab' : 'history';
  return onPage(context, { needs, timeout: args.timeout, despiteDialog: true }, async (step) => {
    if (args.action !== 'list') await changeTabs(step, args);
    return { tabs: await listTabs(step.tab.session.tabs, step.lane.tab) };
  });
}
