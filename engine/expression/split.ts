export const OPEN = '${{';

/** One `${{ }}` in a text. `start` is the offset of its trimmed source. */
export interface Braces {
  source: string;
  start: number;
  closed: boolean;
}

/** The offset after the CEL string that starts at `start`. */
function endOfString(text: string, start: number): number {
  const quote =
    text.slice(start, start + 3) === text[start]?.repeat(3) ? text.slice(start, start + 3) : (text[start] ?? '');
  const isRaw = /[rR]/.test(text[start - 1] ?? '');
  for (let at = start + quote.length; at < text.length; at++) {
    if (text.startsWith(quote, at)) return at + quote.length;
    if (text[at] === '\\' && !isRaw) at++;
  }
  return text.length;
}

/** The offset of the `}}` that closes an expression; braces and quotes inside it may hold their own. */
function closing(text: string, start: number): number {
  let depth = 0;
  for (let at = start; at < text.length; at++) {
    const character = text[at];
    if (character === '"' || character === "'") at = endOfString(text, at) - 1;
    else if (character === '{') depth++;
    else if (character === '}' && depth > 0) depth--;
    else if (text.startsWith('}}', at)) return at;
  }
  return -1;
}

/** Cuts a text into its literal parts and its expressions. */
export function splitTemplate(text: string): (string | Braces)[] {
  const parts: (string | Braces)[] = [];
  let from = 0;
  for (let open = text.indexOf(OPEN); open >= 0; open = text.indexOf(OPEN, from)) {
    if (open > from) parts.push(text.slice(from, open));
    const start = open + OPEN.length;
    const end = closing(text, start);
    const inner = text.slice(start, end < 0 ? undefined : end);
    parts.push({ source: inner.trim(), start: start + inner.length - inner.trimStart().length, closed: end >= 0 });
    from = end < 0 ? text.length : end + 2;
  }
  return from < text.length ? [...parts, text.slice(from)] : parts;
}

/** The secret's name, when the braces hold `secrets.NAME` and nothing else. */
export function secretName({ source }: Braces): string | undefined {
  return /^secrets\.([A-Za-z_]\w*)$/.exec(source)?.[1];
}
