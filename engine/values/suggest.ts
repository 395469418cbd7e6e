import { distance } from 'fastest-levenshtein';

const LISTED = 12;

const fold = (word: string): string => word.toLowerCase().replace(/[-_]/g, '');
const letters = (word: string): string => [...word].sort().join('');

export function closest(word: string, candidates: Iterable<string>): string | undefined {
  const typed = fold(word.slice(0, 200));
  let best: string | undefined;
  let least = Math.max(1, Math.floor(typed.length / 3)) + 1;
  for (const candidate of candidates) {
    const known = fold(candidate);
    let cost = distance(typed, known);
    // Two swapped letters are one slip of the fingers, though two edits.
    if (cost === 2 && letters(typed) === letters(known)) cost = 1;
    if (cost < least) [best, least] = [candidate, cost];
  }
  return best;
}

/** The sentence that follows "unknown X": a near match, or else what there is to choose from. */
export function suggest(word: string, candidates: Iterable<string>): string {
  const known = [...candidates];
  const near = closest(word, known);
  if (near !== undefined) return ` Did you mean "${near}"?`;
  if (known.length === 0) return '';
  return ` Choose from: ${known.slice(0, LISTED).join(', ')}${known.length > LISTED ? ', …' : '.'}`;
}
