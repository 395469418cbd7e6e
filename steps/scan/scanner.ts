import type { Hit, ScanContext } from './api.ts';
import { secretlintSpans } from './secretlint.ts';
import { settingSpans } from './settings.ts';
import { type Span, shapeSpans } from './shapes.ts';

const MASK = /\[masked:(\w+)\]/g;

/** In order and without overlaps. Where rules overlap, the most exact one names the kind. */
async function spansOf(text: string): Promise<Span[]> {
  const found = [...shapeSpans(text), ...(await secretlintSpans(text)), ...settingSpans(text)];
  const merged: (Span & { rank: number })[] = [];
  for (const span of found.map((one, rank) => ({ ...one, rank })).sort((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (!last || span.start >= last.end) merged.push(span);
    else
      Object.assign(last, span.rank < last.rank ? span : {}, { start: last.start, end: Math.max(last.end, span.end) });
  }
  return merged;
}

/** The secrets whose masks stand in the text. */
export function masksIn(text: string): Hit[] {
  if (!text.includes('[masked:')) return [];
  return text
    .split('\n')
    .flatMap((content, at) =>
      [...content.matchAll(MASK)].map(([, name]) => ({ kind: `secret ${name}`, line: at + 1 })),
    );
}

function configuredSecrets(text: string, { mask }: ScanContext): Hit[] {
  if (mask(text) === text) return [];
  const plain = text.replace(MASK, '');
  // Line by line, since the mask of a value with line breaks would shift every later line.
  const hits = masksIn(plain.split('\n').map(mask).join('\n'));
  return hits.length > 0 ? hits : masksIn(mask(plain));
}

export const byLine = (hits: readonly Hit[]): Hit[] =>
  [...new Map(hits.map((hit) => [`${hit.line} ${hit.kind}`, hit])).values()].sort((a, b) => a.line - b.line);

export async function find(text: string, context: ScanContext): Promise<Hit[]> {
  const configured = configuredSecrets(text, context);
  const taken = new Set(configured.map(({ line }) => line));
  let line = 1;
  let lineEnd = text.indexOf('\n');
  const shaped = (await spansOf(text)).map(({ kind, start }) => {
    for (; lineEnd >= 0 && lineEnd < start; lineEnd = text.indexOf('\n', lineEnd + 1)) line++;
    return { kind, line };
  });
  return byLine([...configured, ...shaped.filter((hit) => !taken.has(hit.line))]);
}

/**
 * Credentials are ASCII, so without its NULs a file in UTF-16 of either byte order reads like UTF-8, with a mark or
 * without. The bytes as they are get a scan too: in a binary file, a NUL is what parts one string from the next.
 */
export async function findInBytes(bytes: Uint8Array, context: ScanContext): Promise<Hit[]> {
  const text = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString();
  if (!text.includes('\0')) return find(text, context);
  return byLine([
    ...(await find(text.replaceAll('\0', ' '), context)),
    ...(await find(text.replaceAll('\0', ''), context)),
  ]);
}

export async function redact(text: string, { mask }: ScanContext): Promise<string> {
  const masked = mask(text);
  let from = 0;
  const parts = (await spansOf(masked)).map(({ start, end }) => {
    const kept = masked.slice(from, start);
    from = end;
    return `${kept}[redacted]`;
  });
  return parts.join('') + masked.slice(from);
}
