// Markdown without the text that a forge's page does not show. Whatever hides nothing stays as it was written.
import { Lexer, type MarkedToken, type Token, type Tokens } from 'marked';

/** Unicode's tag letters and variation selectors can spell a whole text, also as character references. */
const INVISIBLE = /[\u{E0000}-\u{E01EF}]|&#x0*e0[\da-f]{3};|&#0*917\d{3};/giu;
const COMMENT = /<!--.*?(?:-->|$)|<\?.*?(?:\?>|$)|<!\[CDATA\[.*?(?:\]\]>|$)|<![a-z][^>]*>?/gis;
const ATTRIBUTES = /(<\/?[a-z][\w-]*)[\s/](?:"[^"]*"|'[^']*'|[^>])*/gi;

const joined = (tokens: readonly Token[]): string => tokens.map(shown).join('');
const endOf = (raw: string): string => raw.slice(raw.trimEnd().length);

/** Cells past the header's are not drawn. */
function table({ header, rows, raw }: Tokens.Table): string {
  const line = (cells: Tokens.TableCell[]) => `| ${cells.map(({ tokens }) => joined(tokens)).join(' | ')} |`;
  return [line(header), `${'| --- '.repeat(header.length)}|`, ...rows.map(line)].join('\n') + endOf(raw);
}

function shown(given: Token): string {
  // Only an extension makes other tokens.
  const token = given as MarkedToken;
  switch (token.type) {
    case 'def':
      return '';
    case 'image':
      return '[image]';
    case 'link':
      if (!token.raw.startsWith('[')) return token.raw;
      return joined(token.tokens).trim() && `[${joined(token.tokens)}](${token.href})`;
    case 'html':
      return token.raw.replace(COMMENT, '').replace(ATTRIBUTES, '$1');
    case 'code':
      return token.lang
        ? token.raw.replace(token.lang, () => /^\w{1,12}(?!\S)/.exec(token.lang ?? '')?.[0] ?? '')
        : token.raw;
    case 'table':
      return table(token);
    default: {
      const inner = token.type === 'list' ? token.items : ('tokens' in token && token.tokens) || [];
      const text = joined(inner);
      if (text === inner.map(({ raw }) => raw).join('')) return token.raw;
      return (token.type === 'list_item' ? '- ' : '') + text.trimEnd() + endOf(token.raw);
    }
  }
}

export const visibleText = (markdown: string): string => joined(Lexer.lex(markdown)).replace(INVISIBLE, '');
