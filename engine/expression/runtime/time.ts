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
  return Number.isNaN(ms) ? fault(`${brief(value)} is no timestamp. ${adviceOn(value)}`) : new Date(ms);
}

function adviceOn(text: string): string {
  if (parseDuration(text) !== undefined) return `For a length of time, write duration(${brief(text)}).`;
  return 'Write it like 2027-01-31T09:30:00Z, or give its form, as in timestamp(text, "DD/MM/YYYY").';
}

export function timeAtSeconds(seconds: number): Date {
  return Math.abs(seconds) < 1e11
    ? timeAt(seconds * 1000)
    : fault(`${seconds} seconds is after the year 5000. If it counts milliseconds, divide it by 1000.`);
}

export function toDuration(value: string | Duration): Duration {
  if (value instanceof Duration) return value;
  const ms = parseDuration(value) ?? fault(`${brief(value)} is no duration. Write it like ${DURATION_EXAMPLES}.`);
  return new Duration(ms);
}
