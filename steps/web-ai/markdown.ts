import Turndown from 'turndown';
import type { PageElement } from './dom.ts';
import { fenced } from './fence.ts';

/** Sites wrap code in a header and a copy button, which are not part of it. */
function codeBlock(pre: PageElement): string {
  const code = pre.querySelector('code') ?? pre;
  const language = /language-([\w+#-]+)/.exec(code.getAttribute('class') ?? '')?.[1] ?? '';
  return `\n\n${fenced((code.textContent ?? '').replace(/\n$/, ''), language)}\n\n`;
}

function tableRow(cells: string, row: PageElement): string {
  const isFirst = row.closest('table')?.querySelector('tr') === row;
  return `|${cells}\n${isFirst ? `|${' --- |'.repeat(row.children.length)}\n` : ''}`;
}

/** The Markdown that an answer was rendered from. Its visible text alone would lose headings, fences and links. */
export function toMarkdown(html: string): string {
  return new Turndown({ headingStyle: 'atx', bulletListMarker: '-', emDelimiter: '*', hr: '---' })
    .remove(['button', 'script', 'style'])
    .addRule('code', { filter: 'pre', replacement: (_, pre) => codeBlock(pre) })
    .addRule('struck', { filter: ['del', 's'], replacement: (text) => `~~${text}~~` })
    .addRule('formula', {
      filter: (node) => node.classList.contains('katex'),
      replacement: (text, node) => `$${node.querySelector('annotation')?.textContent ?? text}$`,
    })
    .addRule('cell', {
      filter: ['th', 'td'],
      replacement: (text) => ` ${text.trim().replaceAll('|', '\\|').replace(/\n+/g, ' ')} |`,
    })
    .addRule('row', { filter: 'tr', replacement: tableRow })
    .addRule('rows', { filter: ['thead', 'tbody', 'tfoot'], replacement: (rows) => rows })
    .turndown(html);
}
