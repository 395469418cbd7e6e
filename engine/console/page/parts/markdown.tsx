import { Lexer, type MarkedToken, type Token, type Tokens } from 'marked';
import { type ComponentChildren, h } from 'preact';
import { useMemo } from 'preact/hooks';
import { member } from '../../../values/json.ts';

const ENTITIES = { amp: '&', lt: '<', gt: '>', quot: '"', '#39': "'", nbsp: '\u00a0' };

const decoded = (text: string): string => text.replace(/&(#?\w+);/g, (whole, name) => member(ENTITIES, name) ?? whole);

/** Only a web address becomes a link. */
export function Outside({ href, children }: { href: string; children: ComponentChildren }) {
  if (!/^https?:\/\//i.test(href)) return <>{children}</>;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

function table({ header, rows }: Tokens.Table): ComponentChildren {
  const row = (cells: Tokens.TableCell[], tag: string) =>
    h('tr', null, ...cells.map((cell) => h(tag, null, drawn(cell.tokens))));
  return h(
    'table',
    null,
    h('thead', null, row(header, 'th')),
    h('tbody', null, ...rows.map((cells) => row(cells, 'td'))),
  );
}

/** Tokens become elements, and never HTML. Markup stays text, and an image becomes a link, so that nothing is fetched. */
function draw(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case 'heading':
      return h(`h${Math.min(6, token.depth + 2)}`, null, drawn(token.tokens));
    case 'paragraph':
      return h('p', null, drawn(token.tokens));
    case 'blockquote':
    case 'strong':
    case 'em':
    case 'del':
      return h(token.type, null, drawn(token.tokens));
    case 'list':
      return token.ordered ? <ol start={Number(token.start)}>{drawn(token.items)}</ol> : <ul>{drawn(token.items)}</ul>;
    case 'list_item':
      return h('li', null, drawn(token.tokens));
    case 'checkbox':
      return token.checked ? '☑ ' : '☐ ';
    case 'code':
      return h('pre', null, token.text);
    case 'codespan':
      return h('code', null, token.text);
    case 'table':
      return table(token);
    case 'link':
      return <Outside href={decoded(token.href)}>{drawn(token.tokens)}</Outside>;
    case 'image':
      return <Outside href={decoded(token.href)}>{token.text || token.href}</Outside>;
    case 'br':
    case 'hr':
      return h(token.type, null);
    case 'text':
      return token.tokens ? drawn(token.tokens) : decoded(token.text);
    case 'escape':
      return token.text;
    case 'html':
      return token.block ? h('pre', null, token.raw) : token.raw;
    default:
      return null;
  }
}

const drawn = (tokens: readonly Token[]): ComponentChildren => tokens.map((token) => draw(token as MarkedToken));

function parsed(text: string): ComponentChildren {
  try {
    return drawn(new Lexer({ gfm: true, breaks: true }).lex(text));
  } catch {
    // Thousands of nested quotes overflow the stack.
    return <pre>{text}</pre>;
  }
}

export function Markdown({ text }: { text: string }) {
  return <div class="markdown">{useMemo(() => parsed(text), [text])}</div>;
}
