import Turndown from 'turndown';
import { fenced } from '../../engine/contract/index.ts';
import type { PageElement, PageNode } from './dom.ts';

/** A highlighter may end its lines with `<br>`, which `textContent` leaves out. */
function linesOf(node: PageNode): string {
  if (node.nodeName === 'BR') return '\n';
  return node.nodeName === '#text' ? (node.textContent ?? '') : Array.from(node.childNodes, linesOf).join('');
}

/** Sites wrap code in a header and a copy button, which are not part of it. */
function codeBlock(pre: PageElement): string {
  const code = pre.querySelector('code') ?? pre;
  const language = /language-([\w+#-]+)/.exec(code.getAttribute('class') ?? '')?.[1] ?? '';
  return `\n\n${fenced(linesOf(code).replace(/\n$/, ''), language)}\n\n`;
}

/** Markdown takes the first row for the heading, and wants a rule under it. */
function table(rows: string, element: PageElement): string {
  const rule = `|${' --- |'.repeat(element.querySelector('tr')?.children.length ?? 0)}`;
  return `\n\n${rows.replace(/^\|.*/m, `$&\n${rule}`)}\n\n`;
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
    .addRule('row', { filter: 'tr', replacement: (cells) => `|${cells}\n` })
    .addRule('caption', { filter: 'caption', replacement: (text) => `${text}\n\n` })
    .addRule('table', { filter: 'table', replacement: table })
    .addRule('rows', { filter: ['thead', 'tbody', 'tfoot'], replacement: (rows) => rows })
    .turndown(html);
}
