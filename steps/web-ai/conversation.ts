import { sha256 } from '../../engine/contract/hash.ts';
import { type StepContext, StepError } from '../../engine/contract/index.ts';
import { type Answer, awaitAnswers } from './answer.ts';
import {
  type Chat,
  essenceOf,
  exchangeOf,
  failure,
  listedConversations,
  patienceOf,
  poll,
  showsPrompt,
  visit,
} from './chat.ts';
import { requireConsent } from './consent.ts';
import { clickSend, compose, composerHolds, notConfirmed } from './send.ts';
import type { Layout, Site } from './site-schema.ts';
import { conversationAt } from './sites.ts';
import { withChat } from './window.ts';

/** How many conversations that are new since the send are opened to look for the message. */
const SEARCHED = 5;
const LIST_MS = 5000;

export type Request = { site: Site; text: string; marker: string; ms: number };
export type Reply = { answers: Answer[]; url: string; model: string };

/** On disk before the click. */
type Progress = {
  /** Whether the message may be at the site. */
  intended: boolean;
  /** The conversations that the site listed before it. */
  earlier: string[];
  url?: string;
  /** How many of a person's answers have been acted on. */
  decided: number;
};

type Ledger = { get(): Progress; note(change: Partial<Progress>): Promise<void> };

/** Kept by step, site and text, not by all arguments: a resume with a longer timeout must not send again either. */
function ledgerOf({ site, text }: Request, context: StepContext): Ledger {
  const memo = context.runMemo(`web-ai-${sha256(`${context.path.replace(/@\d+/g, '')}\n${site.name}\n${text}`)}`);
  const get = (): Progress => (memo.get() as Progress | undefined) ?? { intended: false, earlier: [], decided: 0 };
  return { get, note: (change) => memo.set({ ...get(), ...change }) };
}

type Opened = { layout: Layout; model: string };

async function send(chat: Chat, { site, text }: Request, ledger: Ledger, context: StepContext): Promise<Opened> {
  const standing = await visit(chat, site.url);
  const { layout, model = '' } = standing;
  if (standing.state !== 'ready' || !layout) throw failure(standing, ' Nothing was sent.');
  if (conversationAt(site, chat.page.url()) || (await exchangeOf(chat, layout)).answers.length > 0)
    throw new StepError('invalid_site', `${site.url} opens an earlier conversation, and must open a new one.`);
  const button = await compose(chat, layout, text);
  await requireConsent(site, context);
  await ledger.note({ intended: true, earlier: await listedConversations(chat) });
  if (!(await composerHolds(chat, layout, text))) {
    await ledger.note({ intended: false });
    throw notConfirmed(chat);
  }
  await clickSend(chat, layout, button, text);
  context.log(`Sent ${text.length} characters to ${site.name}.`);
  return { layout, model };
}

/** Opens a conversation, and gives its first message. A banner about a limit does not stop anyone from reading. */
async function reopen(chat: Chat, url: string, text: string): Promise<Opened & { asked: string }> {
  const standing = await visit(chat, url);
  const { layout, model = '' } = standing;
  if (!layout) throw failure(standing);
  const asked = await poll(chat, patienceOf(chat.site), async () => {
    const exchange = await exchangeOf(chat, layout);
    const isLoaded = layout.user.length > 0 ? exchange.asked !== '' : exchange.answers.length > 0;
    return isLoaded || showsPrompt(exchange, text) ? exchange.asked : undefined;
  });
  return { layout, model, asked: asked ?? '' };
}

/** Finds the conversation of a send whose address was never seen. Only the whole text proves that it is the one. */
async function search(chat: Chat, { site, text }: Request, ledger: Ledger): Promise<Opened | undefined> {
  const standing = await visit(chat, site.url);
  if (!standing.layout) throw failure(standing);
  const fresh = await poll(chat, Math.min(LIST_MS, patienceOf(site)), async () => {
    const urls = (await listedConversations(chat)).filter((url) => !ledger.get().earlier.includes(url));
    return urls.length > 0 ? urls : undefined;
  });
  for (const url of fresh?.slice(0, SEARCHED) ?? []) {
    const opened = await reopen(chat, url, text);
    if (essenceOf(opened.asked).includes(essenceOf(text))) return opened;
  }
  return undefined;
}

/** The address that a person gives, or empty when they have looked and the message is not there. */
async function askPerson({ site }: Request, ledger: Ledger, context: StepContext): Promise<string> {
  const question = {
    message: `The message may have reached ${site.name}, but no conversation with it was found. Look there. Give the address of its conversation, or "none" to send it again.`,
    fields: { conversation: { description: 'The URL, or none.', type: 'string', pattern: '^(none$|https?://)' } },
  };
  // Earlier answers are replayed first, and each of them has had its one send.
  for (let used = 0; used < ledger.get().decided; used++) context.ask(question);
  const given = String(context.ask(question).fields.conversation);
  await ledger.note({ decided: ledger.get().decided + 1, intended: given !== 'none' });
  return given === 'none' ? '' : given;
}

async function attach(chat: Chat, request: Request, ledger: Ledger, context: StepContext): Promise<Opened> {
  const { site, text } = request;
  const { intended, url: kept } = ledger.get();
  if (!intended) return send(chat, request, ledger, context);
  const found = kept ? undefined : await search(chat, request, ledger);
  if (found) return found;
  const given = kept ?? (await askPerson(request, ledger, context));
  if (given === '') return send(chat, request, ledger, context);
  const url = conversationAt(site, given);
  const opened = url ? await reopen(chat, url, text) : undefined;
  if (opened && showsPrompt(opened, text)) return opened;
  const message = `${given} is no conversation of ${site.name} that starts with this message. Nothing was sent again; a new run would send it.`;
  throw new StepError('conversation_lost', message, { permanent: true });
}

/** Sends the text unless an earlier attempt has, and waits for what the site answers. */
export function converse(request: Request, context: StepContext): Promise<Reply> {
  const ledger = ledgerOf(request, context);
  return withChat(request.site, context, {}, async (chat) => {
    const { layout, model } = await attach(chat, request, ledger, context);
    const onLook = async (): Promise<string | undefined> => {
      const [kept, now] = [ledger.get().url, conversationAt(chat.site, chat.page.url())];
      if (kept && now !== kept)
        throw new StepError('conversation_left', `The page has left ${kept}. A resume fetches the answer from there.`);
      if (now && !kept) {
        await ledger.note({ url: now });
        context.log(`The conversation is at ${now}`);
      }
      return now;
    };
    const answers = await awaitAnswers(chat, layout, { ...request, onLook });
    // A quick answer may be there before the lasting address is.
    return { answers, model, url: (await poll(chat, LIST_MS, onLook)) ?? '' };
  });
}
