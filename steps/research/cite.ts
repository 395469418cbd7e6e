type Source = { id: string; url: string };

/** One pass, so that nothing which one branch writes is read by another. Paths may hold brackets, as in `[id].ts`. */
const PARTS = new RegExp(
  [
    // In a list a block is indented, and ends with its item. One that is never closed would hide all that follows.
    /(?<fence>^(?<pad>[ \t]*)(?<mark>`{3,}(?![^\n]*`)|~{3,}(?!~))[^\n]*\n(?:(?:(?=\k<pad>)[^\n]*|(?!\k<pad>)[ \t\r]*)\n){0,2000}?\k<pad> {0,3}\k<mark>[`~]*[ \t\r]*$)/,
    /^(?<indent>[ \t]*)(?<open>`{3,}(?![^\n]*`)|~{3,})/,
    /(?<tick>`?)\[\[(?<id>(?:[^[\]\n]|\[{1,2}[^[\]\n]{1,100}\]{1,2}){1,500})\]\]\k<tick>(?:\(\S{1,2000}?\))?/,
    /(?<kept>\\[\\`<]|(?<!`)(?<ticks>`{1,3})[^`\n]{1,2000}\k<ticks>(?!`))/,
    /!?\[(?<label>[^[\]\n]{0,500})\]\((?<target>[^\s()]{1,2000})[^()\n]{0,200}\)/,
    /(?<url>(?:(?:https?|ftp):\/\/|www\.)[^\s<>`|()[\]]*[^\s<>`|()[\].,;:!?*_~'"]|(?<![\w.+-])[\w.+-]{1,64}@(?:[\w-]{1,63}\.){1,8}[a-z]{2,63})/,
    /(?<markup><(?=[A-Za-z/!?])|(?<=\])[(:]|!(?=\[))/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gim',
);
const FILE_LINK = /\/(blob|tree|raw|src)\/|raw\.githubusercontent/;

const code = (text: string): string => `\`${text.replace(/[`|]/g, '')}\``;

export function cite(
  markdown: string,
  sources: readonly Source[],
): { text: string; cited: Source[]; unknown: string[] } {
  const known = new Map(sources.flatMap((source) => [source.id, source.url].map((key) => [key, source] as const)));
  const cited = new Set<Source>();
  const unknown = new Set<string>();
  const link = (key: string, isCitation: boolean): string => {
    const source = known.get(key);
    if (source) cited.add(source);
    else if (isCitation) unknown.add(key);
    return source ? `[${code(source.id)}](${source.url})` : isCitation ? '(unverified)' : code(key);
  };
  const rewrite = (
    whole: string,
    { id, label, target, url, markup, indent, open }: Record<string, string | undefined>,
  ): string => {
    if (open !== undefined) return `${indent}${open.replace(/./g, '\\$&')}`;
    if (id !== undefined) return link(id.trim(), true);
    if (target !== undefined)
      return `${label ? `${code(label)} ` : ''}${link(target, FILE_LINK.test(target) || !target.includes(':'))}`;
    if (url !== undefined) return link(url, FILE_LINK.test(url));
    return markup === undefined ? whole : `\\${markup}`;
  };
  const text = markdown.replace(PARTS, (whole, ...rest) => rewrite(whole, rest.at(-1)));
  return { text, cited: [...cited], unknown: [...unknown] };
}
