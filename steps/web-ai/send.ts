import { setTimeout as pause } from 'node:timers/promises';
import { StepError } from '../../engine/contract/index.ts';
import type { Locator } from '../browser/api.ts';
import {
  type Chat,
  exchangeOf,
  failure,
  firstVisible,
  patienceOf,
  poll,
  selectorFailed,
  showsPrompt,
  standingOf,
} from './chat.ts';
import { readComposer } from './in-page.ts';
import type { Layout } from './site-schema.ts';

const INSERT_TRIES = 3;
/** A site may restore a saved draft into the composer shortly after it appears. */
const DRAFT_MS = 500;
const LONGEST_ACTION_MS = 120_000;

/** An editor turns line breaks into paragraphs and spaces into non-breaking ones. Every other character must match. */
const spaced = (text: string): string => text.replace(/\s+/g, ' ').trim();

async function composerOf(chat: Chat, layout: Layout): Promise<Locator> {
  const composer = await firstVisible(chat, layout.composer);
  if (!composer) throw failure(selectorFailed(chat.site, 'composer', layout.composer));
  return composer;
}

export async function composerHolds(chat: Chat, layout: Layout, text: string): Promise<boolean> {
  return spaced(await (await composerOf(chat, layout)).evaluate(readComposer)) === spaced(text);
}

export const notConfirmed = ({ site }: Chat): StepError =>
  new StepError('composer_mismatch', `The composer of ${site.name} does not keep the exact text, so nothing was sent.`);

async function sendButton(chat: Chat, layout: Layout): Promise<Locator> {
  const usable = await poll(chat, patienceOf(chat.site), async () => {
    const button = await firstVisible(chat, layout.send);
    return (await button?.isEnabled()) && !(await firstVisible(chat, layout.uploading)) ? button : undefined;
  });
  if (usable) return usable;
  if (!(await firstVisible(chat, layout.send))) throw failure(selectorFailed(chat.site, 'send', layout.send));
  const why = 'stays disabled, or waits for an upload';
  throw new StepError('send_unavailable', `The send button of ${chat.site.name} ${why}, so nothing was sent.`);
}

/** Leaves exactly `text` in the composer, and gives the button that will send it. */
export async function compose(chat: Chat, layout: Layout, text: string): Promise<Locator> {
  for (let tries = 0; tries < INSERT_TRIES; tries++) {
    const composer = await composerOf(chat, layout);
    await composer.clear();
    await composer.fill(text, { timeout: LONGEST_ACTION_MS });
    await pause(DRAFT_MS, undefined, { signal: chat.signal });
    if (!(await composerHolds(chat, layout, text))) continue;
    const button = await sendButton(chat, layout);
    // A dialog over the button fails here, while it is still certain that nothing was sent.
    await button.click({ trial: true });
    if (await composerHolds(chat, layout, text)) return button;
  }
  throw notConfirmed(chat);
}

/** Clicks once. The message counts as sent only when the page shows it. */
export async function clickSend(chat: Chat, layout: Layout, button: Locator, text: string): Promise<void> {
  const later = ' A resume looks for the message, and asks before it sends again.';
  await button.click();
  const isShown = await poll(chat, patienceOf(chat.site), async () => {
    const exchange = await exchangeOf(chat, layout);
    if (layout.user.length > 0 && exchange.asked !== '') return true;
    // The title of an earlier conversation may have the same words.
    if (showsPrompt(exchange, text) && !(await composerHolds(chat, layout, text).catch(() => false))) return true;
    const standing = await standingOf(chat);
    if (standing.state !== 'ready' && standing.state !== 'selector_failed') throw failure(standing, later);
    return undefined;
  });
  if (isShown) return;
  const composer = (await composerHolds(chat, layout, text)) ? 'still holds it' : 'no longer holds it';
  const message = `After one click on send, ${chat.site.name} does not show the message, and the composer ${composer}.`;
  throw new StepError('send_unconfirmed', message + later, { permanent: true });
}
