// All text on its way to a forge passes through here.
import type { StepContext } from '../../engine/contract/index.ts';
import { redactCredentials } from '../scan/api.ts';
import type { Repo } from './address.ts';
import { connect } from './connect.ts';

export interface Outgoing {
  markers: readonly string[];
  /** For text that a model wrote: it mentions nobody at all, and loads no image. */
  isStrict?: boolean;
}

const LIMITS = { github: 65_536, gitea: 65_536, gitlab: 1_000_000 };
const TITLE_LIMIT = 240;
const MOST_MENTIONS = 3;
const NOTICE = "\n\n*Cut to fit. The whole text is in the run's log.*";
/** A space of no width. It breaks a command or a mention, and the text still reads the same. */
const BREAK = '\u200b';
const MENTION = /(?<![A-Za-z0-9])(?:@|&commat;|&#0*64;|&#x0*40;)(\w[\w./-]{0,255})/gi;
const CROWD = /^(all|here|everyone|channel)[._-]*$/i;
const FENCE = /^(`{3,}(?=[^`]*$)|~{3,})/;

/**
 * Changes the text outside code, where `@types/node` must stay fit to copy, and closes a code block left open. Where
 * it would take a whole Markdown parser to be sure that something is code, it counts as prose.
 */
function outsideCode(text: string, change: (prose: string) => string): string {
  let fence = '';
  let [inHtml, inSpan, isLost] = [false, false, false];
  const lines = text.split('\n').map((line) => {
    if (fence) {
      if (line.trim().startsWith(fence) && /^ {0,3}(`+|~+)[ \t]*$/.test(line)) fence = '';
      return line;
    }
    const goesOn = /[^ \t]/.test(line);
    // Markdown means nothing in a block of HTML, which mostly lasts until an empty line.
    inHtml = /^\s*</.test(line) || (inHtml && goesOn);
    fence = inHtml || isLost ? '' : (FENCE.exec(line)?.[0] ?? '');
    if (fence) return change(line);
    isLost ||= /```|~~~|^\s*<([!?]|pre|script|style|textarea)/i.test(line);
    const pieces = line.split('`');
    inSpan =
      pieces.length % 2 === 0 || (pieces.length > 1 && /``|\\`|\||<[a-z/][^`<>]*`/i.test(line)) || (inSpan && goesOn);
    if (inHtml || inSpan || isLost) return change(line);
    return pieces.map((piece, at) => (at % 2 === 0 ? change(piece) : piece)).join('`');
  });
  return [...lines, ...(fence ? [fence] : [])].join('\n');
}

/** A full stop after a mention ends the sentence. */
const bare = (name: string): string => name.toLowerCase().replace(/\.+$/, '');

/** Those whom the text may notify: a few people, and no group. A name that the forge does not vouch for is left out. */
async function peopleIn(text: string, repo: Repo, context: StepContext): Promise<Set<string>> {
  const names = new Set<string>();
  outsideCode(text, (prose) => {
    for (const [, name = ''] of prose.matchAll(MENTION)) names.add(bare(name));
    return prose;
  });
  const people = new Set<string>();
  if (names.size === 0 || names.size > MOST_MENTIONS) return people;
  const { client } = await connect(repo, context);
  for (const name of names) if (await client.isPerson(name)) people.add(name);
  return people;
}

function defuse(text: string, people: ReadonlySet<string>, isStrict: boolean): string {
  const silence = (isLoud: (name: string) => boolean) => (part: string) =>
    part.replace(MENTION, (whole, name: string) => (isLoud(name) ? `@${BREAK}${name}` : whole));
  const isCrowd = (name: string): boolean => CROWD.test(name);
  const inProse = silence((name) => !people.has(bare(name)));
  return outsideCode(silence(isCrowd)(text), (prose) =>
    isStrict ? inProse(prose).replace(/!(?=\[)|<(?=img|picture|video|source|!--)/gi, `$&${BREAK}`) : inProse(prose),
  )
    .replace(/^([^\S\n]*)(?=\/[a-z][\w-]*(?:\s|$))/gim, `$1${BREAK}`)
    .replace(/<!--(?=\s*tidegate)/gi, `<${BREAK}!--`);
}

/** GitLab drops carriage returns before it looks for commands, so none may be left to hide one. */
const plain = (text: string, context: StepContext): Promise<string> =>
  redactCredentials(
    text
      .toWellFormed()
      .replace(/\r\n?/g, '\n')
      .replace(/[^\P{Cc}\n\t]/gu, ''),
    context,
  );

/** Cutting can make a command of what was none, so it comes first, and is done again if defusing adds too much. */
function fitted(text: string, limit: number, safe: (text: string) => string): string {
  for (let room = Math.min(text.length, limit); ; ) {
    const body = safe(text.slice(0, room).toWellFormed()) + (room < text.length ? NOTICE : '');
    if (body.length <= limit || room === 0) return body;
    room = Math.max(0, Math.floor((room * limit) / body.length) - NOTICE.length);
  }
}

/**
 * The text as it may be posted, with its markers: no command, mass mention, forged marker or credential, and not too
 * long. Of several parts the longest are cut, so that none crowds out another.
 */
export async function sanitise(
  text: string | readonly string[],
  repo: Repo,
  { markers, isStrict = false }: Outgoing,
  context: StepContext,
): Promise<string> {
  const parts = await Promise.all(
    [text].flat().map(async (part, at) => ({ at, text: (await plain(part, context)).trimEnd() })),
  );
  const people = await peopleIn(isStrict ? '' : parts.map((part) => part.text).join('\n\n'), repo, context);
  const tail = markers.join('\n');
  let left = LIMITS[repo.forge.type] - tail.length - 2 * parts.length;
  const done: string[] = [];
  for (const [rank, part] of parts.sort((a, b) => a.text.length - b.text.length).entries()) {
    const body = fitted(part.text, Math.floor(left / (parts.length - rank)), (cut) => defuse(cut, people, isStrict));
    if (body.endsWith(NOTICE)) context.log(`This text was cut to fit:\n${part.text}`);
    done[part.at] = body;
    left -= body.length;
  }
  return [...done, tail].join('\n\n');
}

/** Enough for a label's name, which notifies nobody and runs nothing. */
export async function plainLine(text: string, context: StepContext): Promise<string> {
  return (await plain(text, context)).replace(/\s+/g, ' ').trim();
}

export async function sanitiseTitle(text: string, repo: Repo, context: StepContext): Promise<string> {
  const line = await plainLine(text, context);
  return defuse(
    line.length > TITLE_LIMIT ? `${line.slice(0, TITLE_LIMIT).toWellFormed()}…` : line,
    await peopleIn(line, repo, context),
    false,
  ).replace(/\n.*/, '');
}
