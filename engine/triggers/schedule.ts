import { CronExpressionParser } from 'cron-parser';
import { Settings } from 'luxon';
import type { PlanTrigger } from '../workflow/plan.ts';

// The parser's dates would otherwise ask ICU for the system's locale, which keeps 7 MB in a server's memory.
Settings.defaultLocale = 'en-US';

/** Listing every time of a long gap could take minutes, so only this many are listed, the newest. */
const MOST_DUE = 1000;

/** The library walks the calendar for half a millisecond, and every list and status asks again. By zone and expression. */
const lastFound = new Map<string, { after: number; next: number }>();

export interface Schedule {
  /** The first time after `time`. */
  next(time: number): number;
  /** The times from `first`, which is one, up to `now`, and the one after them. `more` says that older ones are left out. */
  due(first: number, now: number): { times: number[]; next: number; more: boolean };
}

/** Throws with the cause if the expression or the zone is wrong. */
export function scheduleOf({ value, options }: Pick<PlanTrigger, 'value' | 'options'>): Schedule {
  const expression = String(value).trim();
  const fields = expression.split(/\s+/).filter(Boolean).length;
  // The library reads an empty or short expression as "every minute".
  if (fields !== 5 && fields !== 6 && !expression.startsWith('@')) {
    throw new Error(`It has ${fields} fields, and needs five: minute, hour, day of month, month and day of week`);
  }
  const tz = typeof options.timezone === 'string' ? options.timezone : undefined;
  // Without a seed, H would pick another time on every parse.
  const parse = (time: number) =>
    CronExpressionParser.parse(expression, { tz, currentDate: time, hashSeed: expression });
  const next = (time: number): number => {
    const key = `${tz} ${expression}`;
    const known = lastFound.get(key);
    if (known && known.after <= time && time < known.next) return known.next;
    const found = parse(time).next().getTime();
    lastFound.set(key, { after: time, next: found });
    return found;
  };
  // Each time is computed from the one before, never from now: just after the clocks go forward, that would skip a run.
  const due = (first: number, now: number, most = MOST_DUE): ReturnType<Schedule['due']> => {
    const later = parse(first);
    const times: number[] = [];
    let time = first;
    for (; time <= now && times.length < most; time = later.next().getTime()) times.push(time);
    if (time > now) return { times: times.slice(-MOST_DUE), next: time, more: times.length > MOST_DUE };
    for (let span = time - first; ; span *= 2) {
      const recent = due(Math.max(first, next(now - span)), now, Infinity);
      if (recent.times.length === MOST_DUE) return { ...recent, more: true };
    }
  };
  return { next, due };
}
