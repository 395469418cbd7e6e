import { DURATION_EXAMPLES, parseDuration } from '../../values/duration.ts';
import { brief } from '../../values/json.ts';
import { Duration, fault } from './kinds.ts';

const ISO = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|UTC|[+-]\d\d:?\d\d)?)?$/i;
/** The form in mail, feeds and HTTP headers. */
const RFC_2822 = /^(\w{3}, )?\d\d? \w{3} \d{4} \d\d:\d\d(:\d\d)? (GMT|UTC?|[+-]\d{4})$/;

export function timeAt(ms: number): Date {
  const time = new Date(ms);
  return Number.isNaN(time.getTime()) ? fault('The timestamp is out of range.') : time;
}

/** A time with no zone is UTC, so that the answer does not depend on the machine. */
export function toTime(value: string | Date): Date {
  if (value instanceof Date) return value;
  const [, day, clock = '00:00', zone = 'Z'] = ISO.exec(value) ?? [];
  // Date.parse rolls 30 February over into March.
  const isRealDay = day !== undefined && new Date(`${day}T00:00Z`).toJSON()?.startsWith(day);
  const ms = Date.parse(
    isRealDay ? `${day}T${clock}${zone.replace(/utc|z/i, 'Z')}` : RFC_2822.test(value) ? value : '',
  );
  return Number.isNaN(ms)
    ? fault(`${brief(value)} is no timestamp. Write it like 2027-01-31T09:30:00Z.`)
    : new Date(ms);
}

export function toDuration(value: string | Duration): Duration {
  if (value instanceof Duration) return value;
  const ms = parseDuration(value) ?? fault(`${brief(value)} is no duration. Write it like ${DURATION_EXAMPLES}.`);
  return new Duration(ms);
}

function partsOf(time: Date, timeZone: string): Record<string, string> {
  const digits = '2-digit';
  try {
    const format = new Intl.DateTimeFormat('en-US', {
      timeZone,
      hourCycle: 'h23',
      weekday: 'short',
      year: 'numeric',
      month: digits,
      day: digits,
      hour: digits,
      minute: digits,
      second: digits,
    });
    return Object.fromEntries(format.formatToParts(time).map(({ type, value }) => [type, value]));
  } catch {
    return fault(`${brief(timeZone)} is no time zone. Use a name such as Europe/Berlin.`);
  }
}

const TOKENS: Readonly<Record<string, string>> = {
  YYYY: 'year',
  MM: 'month',
  DD: 'day',
  HH: 'hour',
  mm: 'minute',
  ss: 'second',
  ddd: 'weekday',
};

export function formatTime(time: Date, pattern: string, timeZone = 'UTC'): string {
  const parts = partsOf(time, timeZone);
  return pattern.replace(/\[([^\]]*)\]|Y+|y{2,}|M+|D+|d{2,}|H+|h{2,}|m{2,}|s{2,}|%\w/g, (token, literal?: string) => {
    const known = literal ?? parts[TOKENS[token] ?? ''];
    return (
      known ?? fault(`"${token}" means nothing in a date format. Use ${Object.keys(TOKENS).join(', ')}, and [text].`)
    );
  });
}
