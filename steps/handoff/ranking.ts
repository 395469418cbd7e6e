import { groupBy } from '../../engine/contract/index.ts';
import type { Excerpt } from './contracts.ts';

/** A file is cut into passages of about this many lines, at a blank line where there is one. */
const PASSAGE_LINES = 30;
const MOST_TERMS = 64;
/** A passage that scores less than this share of the best one is taken to be unrelated. */
const RELATED = 0.25;

const FILLER = new Set(
  'about and any are but can could does for from has have how into its not our should that the their then there this was what when where which while who why will with would you'.split(
    ' ',
  ),
);

/** The words of a question to look for, in lower case and without their endings. */
export function termsOf(question: string): string[] {
  const words = [...new Intl.Segmenter(undefined, { granularity: 'word' }).segment(question)].flatMap(({ segment }) => {
    const names = segment.split(/[^\p{L}\p{N}_]+/u);
    return [...names, ...names.flatMap((name) => name.split(/_|(?<=\p{Ll})(?=\p{Lu})/u))];
  });
  const terms = words
    .map((word) => word.toLowerCase())
    .filter((word) => !FILLER.has(word) && word.length >= (/\p{Script=Han}/u.test(word) ? 2 : 3))
    .map((word) => word.replace(/(?<=.{4})(ing|ed|es|s)$/, ''));
  return [...new Set(terms)].sort((a, b) => b.length - a.length).slice(0, MOST_TERMS);
}

export function passagesOf(file: string, text: string): Excerpt[] {
  const lines = text.replace(/\n$/, '').split('\n');
  const passages: Excerpt[] = [];
  let start = 0;
  lines.forEach((line, at) => {
    const length = at + 1 - start;
    const isEnd = at === lines.length - 1 || length >= (line.trim() === '' ? 1 : 2) * PASSAGE_LINES;
    if (!isEnd) return;
    passages.push({ file, first_line: start + 1, last_line: at + 1, text: lines.slice(start, at + 1).join('\n') });
    start = at + 1;
  });
  return text.trim() === '' ? [] : passages;
}

/** The passages that have the question's words, best first. A rare word counts for more, and so does one in the path. */
export function rank(passages: readonly Excerpt[], terms: readonly string[]): Excerpt[] {
  const found = passages.map((passage) => {
    const [text, path] = [passage.text.toLowerCase(), passage.file.toLowerCase()];
    return { passage, hits: terms.map((term) => Number(text.includes(term)) + Number(path.includes(term))) };
  });
  const weights = terms.map((_, at) => Math.log(1 + found.length / (found.filter(({ hits }) => hits[at]).length || 1)));
  const scored = found
    .map(({ passage, hits }) => ({ passage, score: hits.reduce((sum, n, at) => sum + n * (weights[at] ?? 0), 0) }))
    .sort((a, b) => b.score - a.score);
  const least = (scored[0]?.score ?? 0) * RELATED;
  return scored.filter(({ score }) => score > least).map(({ passage }) => passage);
}

/** In the order of their files and lines, with neighbours made one. */
export function joined(passages: readonly Excerpt[]): Excerpt[] {
  const byFile = groupBy(passages, ({ file }) => file);
  const ordered = [...byFile.values()].flatMap((ofFile) => ofFile.sort((a, b) => a.first_line - b.first_line));
  const excerpts: Excerpt[] = [];
  for (const passage of ordered) {
    const last = excerpts.at(-1);
    if (last?.file === passage.file && last.last_line + 1 === passage.first_line)
      Object.assign(last, { last_line: passage.last_line, text: `${last.text}\n${passage.text}` });
    else excerpts.push({ ...passage });
  }
  return excerpts;
}
