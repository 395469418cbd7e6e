// Hidden lines by which a write is found again. Anyone can type one, so it counts only in what our own account wrote.
import { sha256 } from '../../engine/contract/hash.ts';

/** A quoted reply has `>` before it, so it is no marker. */
const MARKER = /^<!-- tidegate:([\w:.]+) -->\r?$/gm;

export const digest = (text: string): string => sha256(text).slice(0, 16);

export const marker = (...fields: string[]): string => `<!-- tidegate:${fields.join(':')} -->`;

/** The further fields of each marker that starts with these. */
export function markersIn(body: string, ...start: string[]): string[][] {
  return [...body.matchAll(MARKER)]
    .map(([, fields = '']) => fields.split(':'))
    .filter((fields) => start.every((field, at) => fields[at] === field))
    .map((fields) => fields.slice(start.length));
}

export const isMarked = (body: string, ...start: string[]): boolean => markersIn(body, ...start).length > 0;

export const withoutMarkers = (body: string): string => body.replace(MARKER, '').trimEnd();
