// Lays out rows for a model, and packs them into chunks.
import type { FileChange } from '../client.ts';
import type { Row } from './rows.ts';

export interface Chunk {
  paths: string[];
  text: string;
}

export const longestLine = (chunkSize: number): number => Math.min(2000, Math.floor(chunkSize / 4));

function heading({ path, oldPath, status }: FileChange): string {
  const how = status === 'added' ? 'new' : oldPath === path ? 'changed' : `renamed from ${JSON.stringify(oldPath)}`;
  return `File ${JSON.stringify(path)} (${how})\n`;
}

/** The printed lines of each stretch of rows that has no gap in it. */
function hunksOf(rows: readonly Row[], longest: number): string[][] {
  const hunks: string[][] = [];
  let next = 0;
  for (const { sign, text, line } of rows) {
    if (line !== next) hunks.push(hunks.length > 0 ? ['  ...\n'] : []);
    const shown = text.length > longest ? `${text.slice(0, longest).toWellFormed()} [cut]` : text;
    hunks.at(-1)?.push(`${String(sign === '-' ? '' : line).padStart(5)} ${sign} ${shown}\n`);
    next = line + Number(sign !== '-');
  }
  return hunks;
}

/** A file in pieces that each fit a chunk. It is split between hunks, and inside one only if that is too large itself. */
export function piecesOf(file: FileChange, rows: readonly Row[], size: number): string[] {
  const top = heading(file);
  const pieces: string[] = [];
  let piece = top;
  for (const lines of hunksOf(rows, longestLine(size))) {
    const whole = lines.join('');
    for (const part of top.length + whole.length < size ? [whole] : lines) {
      if (piece !== top && piece.length + part.length >= size) {
        pieces.push(piece);
        piece = top;
      }
      piece += part;
    }
  }
  return [...pieces, piece];
}

/** Puts a piece in the first chunk with room for it. False if there is none, and no further chunk is allowed. */
export function pack(chunks: Chunk[], path: string, piece: string, size: number, most: number): boolean {
  const chunk = chunks.find(({ text, paths }) => text.length + piece.length < size && !paths.includes(path));
  if (chunk) {
    chunk.paths.push(path);
    chunk.text += `\n${piece}`;
  } else if (chunks.length < most) chunks.push({ paths: [path], text: piece });
  else return false;
  return true;
}
