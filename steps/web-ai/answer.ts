import { formatDuration, parseDuration, StepError } from '../../engine/contract/index.ts';
import { type Chat, exchangeOf, failure, poll, standingOf } from './chat.ts';
import type { Exchange } from './in-page.ts';
import { toMarkdown } from './markdown.ts';
import type { Layout } from './site-schema.ts';

/** A finished answer must also stay the same for this long, and for this many looks. */
const STABLE_MS = 1200;
const STABLE_LOOKS = 3;

export type Answer = { label: string; text: string };

export interface Awaited {
  ms: number;
  /** The last line of a whole answer, for a layout that has no control to show that. */
  marker: string;
  /** Called at every look, to keep the conversation's address as soon as it has one. */
  onLook(): Promise<string | undefined>;
}

/** The text before its marker, if it ends with that. Emphasis, escapes and a full stop around the marker do not count. */
function beforeMarker(text: string, marker: string): string | undefined {
  const at = text.lastIndexOf(marker);
  if (marker === '' || at < 0 || /[\p{L}\p{N}]/u.test(text.slice(at + marker.length))) return undefined;
  const before = text
    .slice(0, at)
    .replace(/[*_`]{1,2}$/, '')
    .trimEnd();
  // A marker that strayed into the last code block has that block's end after it.
  return before + (/\n`{3,}/.exec(text.slice(at))?.[0] ?? '');
}

function finishedAnswers({ answers }: Exchange, layout: Layout, marker: string): Answer[] {
  return answers.flatMap(({ label, html, text, isFinished }) => {
    if (text.trim() === '' || !(layout.finished.length > 0 ? isFinished : text.includes(marker))) return [];
    const markdown = toMarkdown(html);
    const whole = beforeMarker(markdown, marker) ?? (isFinished ? markdown : undefined);
    return whole ? [{ label, text: whole }] : [];
  });
}

/** Waits for a positive sign that the answers are whole. Silence is none, since a model may pause for minutes. */
export async function awaitAnswers(chat: Chat, layout: Layout, { ms, marker, onLook }: Awaited): Promise<Answer[]> {
  const { site } = chat;
  let still = { text: '', since: 0, looks: 0 };
  const found = await poll(chat, ms, async () => {
    await onLook();
    const exchange = await exchangeOf(chat, layout);
    const text = JSON.stringify(exchange.answers.map((answer) => [answer.text, answer.isFinished]));
    if (exchange.isBusy || text !== still.text) still = { text, since: Date.now(), looks: 0 };
    const quietMs = Date.now() - still.since;
    if (++still.looks < STABLE_LOOKS || quietMs < STABLE_MS) return undefined;
    const finished = finishedAnswers(exchange, layout, marker);
    if (finished.length >= site.answers) return finished;
    if (finished.length > 0) return quietMs >= (parseDuration(site.straggler) ?? 0) ? finished : undefined;
    const standing = await standingOf(chat);
    if (standing.state === 'ready' || standing.state === 'selector_failed') return undefined;
    throw failure(standing, ' The message has been sent, and a resume fetches the answer.');
  });
  if (found) return found;
  const { answers, isBusy } = await exchangeOf(chat, layout);
  const lacking = layout.finished.length > 0 ? `nothing matches "finished"` : `no answer ends with ${marker}`;
  const seen = isBusy ? 'it is still writing' : answers.length > 0 ? lacking : 'no answer is on the page';
  throw new StepError(
    'timeout',
    `${site.name} has not finished after ${formatDuration(ms)}: ${seen}. A resume fetches the answer from ${(await onLook()) ?? 'the conversation'}, and does not send again.`,
  );
}
