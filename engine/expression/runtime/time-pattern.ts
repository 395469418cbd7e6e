import { brief, member } from '../../values/json.ts';
import { fault } from './kinds.ts';

const MONTHS = 'January February March April May June July August September October November December'.split(' ');
const DAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ');
const DAY_MS = 86_400_000;
/** Every letter outside brackets counts, so that a token of another library is never printed as it stands. T and Z are ISO's own. */
const TOKEN = /\[([^\]]*)\]|%\w|([a-zA-SU-Y])\2*/g;
const MONTH_FOR_MINUTE = /[Hh][-:._]?MM?(?!M)|[YD][-/._]?mm|^mm[-/.]D/;

/** What a clock on the wall shows, as a date whose UTC fields are the local ones. */
type Wall = Date;
type Field = 'year' | 'month' | 'day' | 'hour' | 'hour12' | 'half' | 'minute' | 'second' | 'weekday';
type Token = { field: Field; digits?: number; names?: readonly string[] };
/** Of a pattern: a token, or text that stands for itself. */
type Part = Token | string;

const short = (names: readonly string[]): string[] => names.map((name) => name.slice(0, 3));
const TOKENS: Readonly<Record<string, Token>> = {
  YYYY: { field: 'year', digits: 4 },
  MMMM: { field: 'month', names: ['', ...MONTHS] },
  MMM: { field: 'month', names: ['', ...short(MONTHS)] },
  MM: { field: 'month', digits: 2 },
  M: { field: 'month' },
  DD: { field: 'day', digits: 2 },
  D: { field: 'day' },
  dddd: { field: 'weekday', names: DAYS },
  ddd: { field: 'weekday', names: short(DAYS) },
  HH: { field: 'hour', digits: 2 },
  H: { field: 'hour' },
  hh: { field: 'hour12', digits: 2 },
  h: { field: 'hour12' },
  A: { field: 'half', names: ['AM', 'PM'] },
  mm: { field: 'minute', digits: 2 },
  ss: { field: 'second', digits: 2 },
};

const tokenOf = (text: string): Token =>
  member(TOKENS, text) ??
  fault(`"${text}" means nothing in a date format. Use ${Object.keys(TOKENS).join(', ')}, and [text].`);

/** Refuses a pattern that would give a plausible but wrong time. */
function checkPattern(pattern: string, zone: string): void {
  const bare = pattern.replace(/\[[^\]]*\]/g, ' ');
  const fields = (bare.match(TOKEN) ?? []).map((text) => tokenOf(text).field);
  if (pattern !== '' && fields.length === 0)
    fault(`${brief(pattern)} names no part of a date. Write it like YYYY-MM-DD.`);
  if (MONTH_FOR_MINUTE.test(bare))
    fault(`In ${brief(pattern)}, MM is the month and mm the minute, as in YYYY-MM-DD HH:mm.`);
  if (fields.includes('hour12') && !fields.includes('half'))
    fault(`In ${brief(pattern)}, h counts to 12, so it needs A for AM or PM. For 24 hours, write HH.`);
  if (bare.includes('Z') && zone.toUpperCase() !== 'UTC')
    fault(`In ${brief(pattern)}, Z marks a time as UTC, and this one is in ${zone}. Leave out one of the two.`);
}

/** A pattern may come from data, so only this many are kept. */
const KEPT_PATTERNS = 100;
const patterns = new Map<string, Part[]>();

function partsOf(pattern: string, zone: string): Part[] {
  const key = `${zone}\n${pattern}`;
  const known = patterns.get(key);
  if (known) return known;
  checkPattern(pattern, zone);
  const parts = [...pattern.matchAll(new RegExp(`${TOKEN.source}|[^]`, 'g'))].map(
    ([whole, literal]) => literal ?? member(TOKENS, whole) ?? whole,
  );
  if (patterns.size >= KEPT_PATTERNS) patterns.clear();
  patterns.set(key, parts);
  return parts;
}

const fieldsOf = (wall: Wall): Record<Field, number> => ({
  year: wall.getUTCFullYear(),
  month: wall.getUTCMonth() + 1,
  day: wall.getUTCDate(),
  hour: wall.getUTCHours(),
  hour12: wall.getUTCHours() % 12 || 12,
  half: Number(wall.getUTCHours() >= 12),
  minute: wall.getUTCMinutes(),
  second: wall.getUTCSeconds(),
  weekday: wall.getUTCDay(),
});

function wallOf(fields: Partial<Record<Field, number>>): Wall {
  const { year = 0, month = 1, day = 1, hour12 = 0, half = 0, minute = 0, second = 0 } = fields;
  return new Date(Date.UTC(year, month - 1, day, fields.hour ?? (hour12 % 12) + 12 * half, minute, second));
}

/** Making one costs fifty times as much as using it. */
const clocks = new Map<string, Intl.DateTimeFormat>();

export function clockIn(timeZone: string): Intl.DateTimeFormat {
  const [year, month, day, hour, minute, second] = Array<'numeric'>(6).fill('numeric');
  try {
    const options = { timeZone, hourCycle: 'h23', year, month, day, hour, minute, second } as const;
    const clock = clocks.get(timeZone.toLowerCase()) ?? new Intl.DateTimeFormat('en-US', options);
    clocks.set(timeZone.toLowerCase(), clock);
    return clock;
  } catch {
    return fault(`${brief(timeZone)} is no time zone. Use a name such as Europe/Berlin.`);
  }
}

function wallAt(ms: number, zone: string): Wall {
  if (zone === 'UTC') return new Date(ms);
  const parts = clockIn(zone).formatToParts(ms);
  return wallOf(Object.fromEntries(parts.map(({ type, value }) => [type, Number(value)])));
}

export function formatTime(time: Date, pattern: string, zone = 'UTC'): string {
  const parts = partsOf(pattern, zone);
  const fields = fieldsOf(wallAt(time.getTime(), zone));
  const written = ({ field, digits = 1, names }: Token): string =>
    names?.[fields[field]] ?? String(fields[field]).padStart(digits, '0');
  return parts.map((part) => (typeof part === 'string' ? part : written(part))).join('');
}

/** A leading zero may be missing, but not straight after another number: 130 is no 13:00. */
function digitsOf({ field, digits }: Token, before: Part | undefined): RegExp {
  if (field === 'year') return /^\d{4}/;
  return digits && typeof before === 'object' && !before.names ? /^\d\d/ : /^\d\d?/;
}

/** The fields that a text has by a pattern, or undefined if it does not follow it. */
function readFields(text: string, parts: readonly Part[]): Partial<Record<Field, number>> | undefined {
  const fields: Partial<Record<Field, number>> = {};
  let rest = text.trim().toLowerCase();
  const isNext = (word: string): boolean => word !== '' && rest.startsWith(word.toLowerCase());
  for (const [at, part] of parts.entries()) {
    const found =
      typeof part === 'string'
        ? [part].find(isNext)
        : part.names
          ? part.names.find(isNext)
          : digitsOf(part, parts[at - 1]).exec(rest)?.[0];
    if (found === undefined) return undefined;
    if (typeof part !== 'string') fields[part.field] = part.names?.indexOf(found) ?? Number(found);
    rest = rest.slice(found.length);
  }
  return rest === '' ? fields : undefined;
}

/** Reads a time as `formatTime` would write it. */
export function parseTime(text: string, pattern: string, zone = 'UTC'): Date {
  const fields = readFields(text, partsOf(pattern, zone));
  const wall = wallOf(fields ?? {});
  const actual: Record<string, number> = fieldsOf(wall);
  // 30 February has rolled over into March by now.
  if (!fields?.year || Object.entries(fields).some(([field, value]) => actual[field] !== value))
    fault(
      `${brief(text)} is no date of the form ${brief(pattern)}${fields && !fields.year ? ', which needs YYYY' : ''}.`,
    );
  const shown = wall.getTime();
  // The clocks may change that day, so the offsets of the days before and after it are both tried.
  const [before = shown, after = shown] = [shown - DAY_MS, shown + DAY_MS].map(
    (near) => shown - (wallAt(near, zone).getTime() - near),
  );
  return new Date([before, after].find((ms) => wallAt(ms, zone).getTime() === shown) ?? before);
}
