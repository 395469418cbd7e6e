import { setTimeout as pause } from 'node:timers/promises';
import { brief, parseDuration, StepError } from '../../engine/contract/index.ts';
import type { GuardedPage, Locator } from '../browser/api.ts';
import { type Exchange, readExchange, readLinks, readShell, type Shell } from './in-page.ts';
import type { Layout, Site } from './site-schema.ts';
import { conversationAt, originOf } from './sites.ts';

const POLL_MS = 250;
/** A page draws its composer first, and its login button or a banner a moment later. */
const SETTLE_MS = 750;
const REREADS = 4;

type State = 'ready' | 'needs_login' | 'challenge' | 'rate_limited' | 'outage' | 'selector_failed';
export type Standing = { state: State; message: string; layout?: Layout; model?: string };

/** A site's page, as its definition describes it. */
export type Chat = Pick<GuardedPage, 'page' | 'open'> & { site: Site; signal: AbortSignal };

export const patienceOf = (site: Site): number => parseDuration(site.patience) ?? 0;

/** Asks until there is a result, or gives undefined once the time is up. */
export async function poll<T>(
  { signal }: Chat,
  ms: number,
  look: () => Promise<T | undefined>,
): Promise<T | undefined> {
  for (const deadline = Date.now() + ms; ; await pause(POLL_MS, undefined, { signal })) {
    const found = await look();
    if (found !== undefined || Date.now() >= deadline) return found;
  }
}

/** A navigation ends the read that it interrupts, and the next document is read instead. */
async function steadily<T>({ page }: Chat, read: () => Promise<T>): Promise<T> {
  for (let left = REREADS; ; left--) {
    try {
      return await read();
    } catch (error) {
      if (left === 0 || page.isClosed()) throw error;
      await pause(POLL_MS);
    }
  }
}

export function selectorFailed({ name }: Site, part: string, selectors: readonly string[]): Standing {
  const message = `On ${name}, nothing matches "${part}": ${selectors.join(', ')}. The site may have changed; correct its layouts in chat-sites/${name}.yml.`;
  return { state: 'selector_failed', message };
}

function warningIn({ banners }: Shell, site: Site): Standing | undefined {
  const kinds = [
    ['rate_limited', site.rate_limit_phrases, 'Wait, and try again later.'],
    ['challenge', site.account_phrases, `Look at it with "tidegate probe ${site.name} --sign-in".`],
    ['outage', site.outage_phrases, 'Try again later.'],
  ] as const;
  for (const [state, phrases, advice] of kinds) {
    const banner = banners.find((text) => phrases.some((phrase) => text.toLowerCase().includes(phrase.toLowerCase())));
    if (banner) return { state, message: `${site.name} says ${brief(banner, 200)}. ${advice}` };
  }
  return undefined;
}

export async function standingOf(chat: Chat): Promise<Standing> {
  const { page, site } = chat;
  const shell = await steadily(chat, () => page.evaluate(readShell, site));
  const layout = site.layouts[shell.layout];
  const inWindow = `in the window that "tidegate probe ${site.name} --sign-in" opens.`;
  if (shell.invalid)
    throw new StepError('invalid_site', `${site.name} lists ${shell.invalid}, which is no CSS selector.`);
  if (!layout && shell.hasChallenge)
    return { state: 'challenge', message: `${site.name} shows a check for humans. Clear it ${inWindow}` };
  // Another address is a login page, whatever it looks like: consent was given for this one alone.
  if (shell.wantsLogin || new URL(page.url()).origin !== originOf(site))
    return { state: 'needs_login', message: `${site.name} wants a login. Sign in ${inWindow}` };
  const warning = warningIn(shell, site);
  if (warning) return { ...warning, layout };
  if (layout)
    return { state: 'ready', message: `${site.name} is ready, in layout ${layout.name}.`, layout, model: shell.model };
  return selectorFailed(
    site,
    'composer',
    site.layouts.flatMap(({ composer }) => composer),
  );
}

/** Opens a page of the site, and says how it stands once that has stopped changing. */
export async function visit(chat: Chat, url: string): Promise<Standing> {
  const { site } = chat;
  const status = await chat.open(url);
  let [last, since] = ['', 0];
  const settled = await poll(chat, patienceOf(site), async () => {
    const now = await standingOf(chat);
    if (now.state !== last) [last, since] = [now.state, Date.now()];
    const isLoading = now.state === 'selector_failed' && status < 400;
    return !isLoading && Date.now() - since >= SETTLE_MS ? now : undefined;
  });
  const standing = settled ?? (await standingOf(chat));
  if (standing.state !== 'selector_failed' || status < 400) return standing;
  const state = status === 429 ? 'rate_limited' : status === 401 ? 'needs_login' : 'outage';
  return { state, message: `${url} answers with HTTP ${status}.` };
}

export const failure = ({ state, message }: Standing, more = ''): StepError =>
  new StepError(state, `${message}${more}`, { permanent: state !== 'rate_limited' && state !== 'outage' });

/** The first visible match of the first selector that has one. */
export async function firstVisible({ page }: Chat, selectors: readonly string[]): Promise<Locator | undefined> {
  for (const selector of selectors) {
    const match = page.locator(`css=${selector}`).filter({ visible: true }).first();
    if ((await match.count()) > 0) return match;
  }
  return undefined;
}

export const exchangeOf = (chat: Chat, layout: Layout): Promise<Exchange> =>
  steadily(chat, () => chat.page.evaluate(readExchange, layout));

/** The conversations that the page links to, in its order. */
export async function listedConversations(chat: Chat): Promise<string[]> {
  const links = await steadily(chat, () => chat.page.evaluate(readLinks));
  return [...new Set(links.flatMap((link) => conversationAt(chat.site, link) ?? []))];
}

/** What stays of a text however the site renders it. */
export const essenceOf = (text: string): string => text.replace(/[^\p{L}\p{N}]/gu, '');

/** Sites fold a long message, so only its start is looked for. */
export const showsPrompt = ({ asked }: Pick<Exchange, 'asked'>, prompt: string): boolean =>
  asked !== '' && essenceOf(asked).includes(essenceOf(prompt.split(/\n(?:```|\d+\. )/)[0] ?? '').slice(0, 100));
