// The text that a forge's page shows of some Markdown at first sight. It is rendered and parsed as a browser would,
// since only that tells where an element such as <details> ends.

import { Marked, type Parser, type TokenizerAndRendererExtension, type Tokens } from 'marked';
import Turndown from 'turndown';
import { permanentError, type StepError } from '../../engine/contract/index.ts';

/** Unicode's tag letters and variation selectors can spell a whole text. */
const INVISIBLE = /[\u{E0000}-\u{E01EF}]/gu;
/** Forges disagree on what these hide and where they end. As <plaintext>, each takes the rest of the text with it. */
const DISPUTED =
  /<(?:script|style|title|textarea|xmp|iframe|frame|frameset|object|template|no(?:script|style|embed|frames))(?=[\s/>])/gi;
const DRAWN_ELEMENTS = /^(?:img|svg|math|video|audio|canvas)$/i;
/** A block of code that a forge draws, by the attributes that name its language. */
const DRAWN_CODE = /(?:lang=["']?|language-)(?:mermaid|math|plantuml|geojson|topojson|stl)/i;
/** TeX has comments, and commands that draw nothing. */
const FORMULA = /\$\$[^$]+\$\$|\$(?=\S)(?=[^$]*[\\%])[^$]+(?<=\S)\$(?!\w)/g;
/** The other way to write one, which Markdown takes for code between two dollar signs. */
const FORMULA_AS_CODE = /\$<code>[^<]*<\/code>\$/g;
/** A forge draws the address of an issue or a commit as its number, whatever follows that. */
const PAST_NUMBER = /(\/(?:issues|pulls?|merge_requests|work_items|discussions|commits?)\/[\da-f]+)[/?#].*/;
/** Stands for a line break inside a paragraph, which HTML would take for a space. */
const BREAK = '\u2028';
const FENCE = '```';
/** Parsing HTML takes time by the square of its depth. */
const MOST_TAGS = 2000;

/** One that nothing refers to is not drawn. */
const footnote: TokenizerAndRendererExtension = {
  name: 'footnote',
  level: 'block',
  start: (source) => /\n {0,3}\[\^[^\]\n]+\]:/.exec(source)?.index,
  tokenizer(source) {
    const raw = /^ {0,3}\[\^[^\]\n]+\]:.*(?:\n+(?: {4}|\t).*|\n *\w.*)*/.exec(source)?.[0];
    return raw === undefined ? undefined : { type: 'footnote', raw };
  },
  renderer: () => '<p>[A footnote is left out.]</p>',
};

/** The marks stay as they were written, since they may be part of a name such as __init__.py. */
function marked(this: { parser: Parser }, { raw, text, tokens }: Tokens.Em | Tokens.Strong | Tokens.Del): string {
  const mark = raw.slice(0, (raw.length - text.length) / 2);
  return mark + this.parser.parseInline(tokens) + mark;
}

const page = new Marked({
  extensions: [footnote],
  walkTokens(token) {
    if (token.type === 'text') token.text = token.text.replaceAll('\n', BREAK);
  },
  renderer: {
    em: marked,
    strong: marked,
    del: marked,
    checkbox: ({ checked }) => (checked ? '[x] ' : '[ ] '),
  },
});

interface Folded {
  firstElementChild: { nodeName: string; textContent: string | null; querySelector(selector: string): unknown } | null;
}

const isDrawn = ({ nodeName, outerHTML }: { nodeName: string; outerHTML: string }): boolean =>
  nodeName === 'PRE'
    ? (outerHTML.match(/<[^<>]*>/g) ?? []).some((tag) => DRAWN_CODE.test(tag))
    : DRAWN_ELEMENTS.test(nodeName);

const withoutFormulas = (text: string): string => text.replace(FORMULA, '[formula]');

/** One with more than plain formatting in it could hide something itself. */
function summaryOf({ firstElementChild: first }: Folded): string {
  const isPlain = first?.nodeName === 'SUMMARY' && !first.querySelector(':not(b):not(strong):not(code)');
  return isPlain ? `${withoutFormulas(first.textContent ?? '')} ` : '';
}

const reader = new Turndown({ headingStyle: 'atx', bulletListMarker: '-', br: '' })
  .addRule('code', { filter: 'pre', replacement: (content) => `\n\n${FENCE}\n${content.trimEnd()}\n${FENCE}\n\n` })
  .addRule('link', { filter: 'a', replacement: (content) => content.replace(PAST_NUMBER, '$1') })
  .addRule('drawn', {
    filter: isDrawn,
    replacement: (_, { nodeName }) => (nodeName === 'PRE' ? '\n\n[image]\n\n' : '[image]'),
  })
  .addRule('cell', { filter: ['th', 'td'], replacement: (content) => ` ${content} |` })
  .addRule('row', { filter: 'tr', replacement: (content) => `\n|${content}\n` })
  .addRule('rows', { filter: ['thead', 'tbody'], replacement: (content) => content })
  .addRule('folded', {
    filter: 'details',
    replacement: (_, node) => `\n\n${summaryOf(node)}[A folded part is left out.]\n\n`,
  })
  .addRule('disputed', {
    filter: ({ nodeName }) => nodeName === 'PLAINTEXT',
    replacement: () => '\n\n[The rest is left out, since it follows HTML that may hide it.]',
  })
  .remove(['rp', 'dialog', 'datalist', 'select']);
reader.escape = withoutFormulas;

const tooLarge = (message: string): StepError => permanentError('too_large', message);

function refuseManyTags(markdown: string): void {
  let tags = 0;
  page.walkTokens(page.lexer(markdown), ({ type, raw }) => {
    if (type === 'html') tags += raw.match(/<[a-z]/gi)?.length ?? 0;
  });
  if (tags <= MOST_TAGS) return;
  throw tooLarge(`The text has more than ${MOST_TAGS} HTML tags outside code. Put them into a code block.`);
}

export function visibleText(markdown: string): string {
  try {
    refuseManyTags(markdown);
    const html = page
      .parse(markdown, { async: false })
      .replace(DISPUTED, '<plaintext')
      .replace(FORMULA_AS_CODE, '[formula]');
    return reader.turndown(html).replaceAll(BREAK, '\n').replace(INVISIBLE, '');
  } catch (error) {
    throw error instanceof RangeError ? tooLarge('The quotes or lists in the text nest too deeply to be read.') : error;
  }
}
