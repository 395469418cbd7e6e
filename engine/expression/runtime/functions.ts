import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js';
import { messageOf } from '../../values/errors.ts';
import { brief, canonical, parseExact } from '../../values/json.ts';
import { LIMITS } from '../../values/limits.ts';
import type { Bindings } from './bindings.ts';
import { CSV_VARIABLE, MATCHERS_VARIABLE, NOW_VARIABLE } from './expr.ts';
import { fault, toText } from './kinds.ts';
import type { Matchers } from './matchers.ts';
import { fixed, round, sortedBy, sum, toNumber } from './numbers.ts';
import { compare, equal, OPERATORS } from './operators.ts';
import { type Overload, overload as of } from './signature.ts';
import { timeAt, timeAtSeconds, toDuration, toTime } from './time.ts';
import { formatTime, parseTime } from './time-pattern.ts';

type Table = Readonly<Record<string, readonly Overload[]>>;

const matchers = (bindings: Bindings): Matchers => bindings.get(MATCHERS_VARIABLE) as Matchers;
const csv = (bindings: Bindings) => bindings.get(CSV_VARIABLE) as typeof import('./csv.ts');

/** Positions count characters, not UTF-16 units, so that a cut never splits one. */
const characters = (text: string): string | string[] => (/[\ud800-\udfff]/.test(text) ? [...text] : text);

function cut(text: string, start: number, end?: number): string {
  const part = characters(text).slice(start, end);
  return typeof part === 'string' ? part : part.join('');
}

const position = (text: string, at: number): number => (at < 0 ? at : characters(text.slice(0, at)).length);

function parseJson(text: string): unknown {
  try {
    return parseExact(text);
  } catch (error) {
    return fault(`${brief(text)} is no JSON: ${messageOf(error)}`);
  }
}

function range(start: number, end: number): number[] {
  if (end - start > 10 * LIMITS.eachItems) fault(`A range holds at most ${10 * LIMITS.eachItems} numbers.`);
  return Array.from({ length: Math.ceil(end - start) }, (_, at) => start + at);
}

function distinct(list: unknown[]): unknown[] {
  const seen = new Set<string>();
  return list.filter((item) => seen.size < seen.add(canonical(item)).size);
}

const extreme = (sign: number): Overload[] => {
  const pick = (a: unknown, b: unknown): unknown => (sign * compare(a, b) >= 0 ? a : b);
  // Only text has to be sorted, to refuse numbers that it puts out of order.
  const checked = (list: unknown[]): unknown[] => (typeof list[0] === 'string' ? sortedBy(list) : list);
  return [
    of(['list'], 'item', (list) =>
      list.length > 0 ? checked(list).reduce(pick) : fault('An empty list has no least or greatest item.'),
    ),
    of(['number', 'number'], 'number', pick),
  ];
};

const textSlices = [
  of(['string', 'number'], 'string', (text, start) => cut(text, start)),
  of(['string', 'number', 'number'], 'string', (text, start, end) => cut(text, start, end)),
];
const padding = (side: 'padStart' | 'padEnd'): Overload[] => {
  const pad = (text: string, width: number, filler = ' '): string =>
    text[side](width + text.length - characters(text).length, filler);
  return [
    of(['any', 'number'], 'string', (value, width) => pad(toText(value), width)),
    of(['any', 'number', 'string'], 'string', (value, width, filler) => pad(toText(value), width, filler)),
  ];
};
const asNumber = [of(['number'], 'number', (value) => value), of(['string'], 'number', toNumber)];
const lower = [of(['string'], 'string', (text) => text.toLowerCase())];
const upper = [of(['string'], 'string', (text) => text.toUpperCase())];
const toJson = [of(['any'], 'string', (value) => JSON.stringify(value ?? null))];
const fromJson = [of(['string'], 'any', parseJson)];

const TEXT: Table = {
  contains: [
    of(['string', 'string'], 'bool', (text, part) => text.includes(part)),
    of(['list', 'any'], 'bool', (list, item) => list.some((other) => equal(item, other))),
  ],
  startsWith: [of(['string', 'string'], 'bool', (text, part) => text.startsWith(part))],
  endsWith: [of(['string', 'string'], 'bool', (text, part) => text.endsWith(part))],
  indexOf: [
    of(['string', 'string'], 'number', (text, part) => position(text, text.indexOf(part))),
    of(['list', 'any'], 'number', (list, item) => list.findIndex((other) => equal(item, other))),
  ],
  lastIndexOf: [of(['string', 'string'], 'number', (text, part) => position(text, text.lastIndexOf(part)))],
  substring: textSlices,
  trim: [of(['string'], 'string', (text) => text.trim())],
  lower,
  upper,
  lowerAscii: lower,
  upperAscii: upper,
  replace: [of(['string', 'string', 'string'], 'string', (text, old, put) => text.replaceAll(old, () => put))],
  split: [of(['string', 'string'], 'strings', (text, at) => (at === '' ? [...text] : text.split(at)))],
  lines: [of(['string'], 'strings', (text) => (text === '' ? [] : text.replace(/\r?\n$/, '').split(/\r?\n/)))],
  padStart: padding('padStart'),
  padEnd: padding('padEnd'),
  basename: [of(['string'], 'string', (path) => path.split(/[\\/]/).findLast(Boolean) ?? '')],
  sha256: [of(['string'], 'string', (text) => bytesToHex(sha256(utf8ToBytes(text))))],
};

/** Functions whose second argument is a pattern. */
export const PATTERN_FUNCTIONS: Table = {
  matches: [of(['string', 'string'], 'bool', (text, pattern, all) => matchers(all).regex(pattern).test(text))],
  find: [of(['string', 'string'], 'maybe string', (text, pattern, all) => matchers(all).findAll(text, pattern, 1)[0])],
  findAll: [of(['string', 'string'], 'strings', (text, pattern, all) => matchers(all).findAll(text, pattern))],
  replaceRegex: [
    of(['string', 'string', 'string'], 'string', (text, pattern, put, all) =>
      matchers(all).regex(pattern).matcher(text).replaceAll(put),
    ),
  ],
  glob: [
    of(['string', 'string'], 'bool', (path, pattern, all) => matchers(all).glob(pattern)(path)),
    of(['string', 'list'], 'bool', (path, patterns, all) =>
      patterns.some((one) => matchers(all).glob(toText(one))(path)),
    ),
  ],
};

/** Their library is loaded only for plans that call them. */
export const CSV_FUNCTIONS: Table = {
  fromCsv: [
    of(['string'], 'rows', (text, all) => csv(all).fromCsv(text)),
    of(['string', 'string'], 'rows', (text, delimiter, all) => csv(all).fromCsv(text, delimiter)),
  ],
  toCsv: [
    of(['list'], 'string', (rows, all) => csv(all).toCsv(rows)),
    of(['list', 'string'], 'string', (rows, delimiter, all) => csv(all).toCsv(rows, delimiter)),
  ],
};

const COLLECTIONS: Table = {
  size: [
    of(['list'], 'number', (list) => list.length),
    of(['string'], 'number', (text) => characters(text).length),
    of(['map'], 'number', (map) => Object.keys(map).length),
  ],
  slice: [
    of(['list', 'number'], 'same', (list, start) => list.slice(start)),
    of(['list', 'number', 'number'], 'same', (list, start, end) => list.slice(start, end)),
    ...textSlices,
  ],
  join: [
    of(['list'], 'string', (list) => list.map(toText).join('')),
    of(['list', 'string'], 'string', (list, between) => list.map(toText).join(between)),
  ],
  flatten: [of(['list'], 'flattened', (list) => list.flat())],
  distinct: [of(['list'], 'same', distinct)],
  sort: [of(['list'], 'same', (list) => sortedBy(list))],
  reverse: [of(['list'], 'same', (list) => list.toReversed())],
  first: [of(['list'], 'maybe item', (list) => list[0])],
  last: [of(['list'], 'maybe item', (list) => list.at(-1))],
  sum: [of(['list'], 'number', sum)],
  avg: [
    of(['list'], 'number', (list) =>
      list.length > 0 ? sum(list) / list.length : fault('An empty list has no average.'),
    ),
  ],
  min: extreme(-1),
  max: extreme(1),
  range: [
    of(['number'], 'numbers', (end) => range(0, end)),
    of(['number', 'number'], 'numbers', (a, b) => range(a, b)),
  ],
  keys: [of(['map'], 'strings', (map) => Object.keys(map))],
  values: [of(['map'], 'items', (map) => Object.values(map))],
  entries: [of(['map'], 'entries', (map) => Object.entries(map).map(([key, value]) => ({ key, value })))],
  merge: [of(['map', 'map'], 'joined', (a, b) => ({ ...a, ...b }))],
};

const CONVERSIONS: Table = {
  string: [of(['any'], 'string', toText)],
  number: asNumber,
  double: asNumber,
  int: [
    of(['number'], 'number', (value) => Math.trunc(value) + 0),
    of(['string'], 'number', (text) => Math.trunc(toNumber(text)) + 0),
    of(['time'], 'number', (time) => Math.floor(time.getTime() / 1000)),
  ],
  bool: [
    of(['bool'], 'bool', (value) => value),
    of(['string'], 'bool', (text) =>
      /^(true|false)$/i.test(text) ? text.toLowerCase() === 'true' : fault(`${brief(text)} is neither true nor false.`),
    ),
  ],
  dyn: [of(['any'], 'any', (value) => value)],
  toJson,
  toJSON: toJson,
  fromJson,
  fromJSON: fromJson,
  abs: [of(['number'], 'number', (value) => Math.abs(value))],
  floor: [of(['number'], 'number', (value) => Math.floor(value))],
  ceil: [of(['number'], 'number', (value) => Math.ceil(value) + 0)],
  round: [
    of(['number'], 'number', (value) => round(value)),
    of(['number', 'number'], 'number', (value, digits) => round(value, digits)),
  ],
  fixed: [of(['number', 'number'], 'string', fixed)],
};

/** Functions whose results are not JSON until they leave the expression. */
const TIME_FUNCTIONS: Table = {
  now: [of([], 'time', (all) => timeAt(Number(all.get(NOW_VARIABLE))))],
  timestamp: [
    of(['string'], 'time', toTime),
    of(['time'], 'time', toTime),
    of(['number'], 'time', timeAtSeconds),
    of(['string', 'string'], 'time', (text, pattern) => parseTime(text, pattern)),
    of(['string', 'string', 'string'], 'time', (text, pattern, zone) => parseTime(text, pattern, zone)),
  ],
  duration: [of(['string'], 'duration', toDuration), of(['duration'], 'duration', toDuration)],
  format: (['time', 'string'] as const).flatMap((kind) => [
    of([kind, 'string'], 'string', (time, pattern) => formatTime(toTime(time), pattern)),
    of([kind, 'string', 'string'], 'string', (time, pattern, zone) => formatTime(toTime(time), pattern, zone)),
  ]),
};

/** Every function may be written as `size(x)` or as `x.size()`. */
export const FUNCTIONS: Table = {
  ...TEXT,
  ...PATTERN_FUNCTIONS,
  ...CSV_FUNCTIONS,
  ...COLLECTIONS,
  ...CONVERSIONS,
  ...TIME_FUNCTIONS,
};
export const CALLABLES: Table = { ...FUNCTIONS, ...OPERATORS };

export function callName(name: string): string {
  return Object.hasOwn(OPERATORS, name) ? `"${name.replace('_', '')}"` : `${name}()`;
}
