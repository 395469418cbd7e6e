import { CronExpressionParser } from 'cron-parser';
import type { PlanTrigger } from '../workflow/plan.ts';

export interface Schedule {
  /** The first time after `time`. */
  next(time: number): number;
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
  return { next: (time) => parse(time).next().getTime() };
}
