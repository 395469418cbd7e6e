import { canonical } from '../../values/json.ts';
import { Duration, describeValue, fault, kindOf } from './kinds.ts';
import { type Overload, overload } from './signature.ts';
import { timeAt, toTime } from './time.ts';

export function equal(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  const kind = kindOf(a);
  if ((kind === 'time' && typeof b === 'string') || (kind === 'string' && b instanceof Date))
    return compare(a, b) === 0;
  return kind === kindOf(b) && (kind === 'null' || (typeof a === 'object' && canonical(a) === canonical(b)));
}

export function compare(a: unknown, b: unknown): number {
  if (typeof a === 'number' && typeof b === 'number') return a - b;
  if (typeof a === 'string' && typeof b === 'string') return a < b ? -1 : Number(a > b);
  if (typeof a === 'boolean' && typeof b === 'boolean') return Number(a) - Number(b);
  if (a instanceof Duration && b instanceof Duration) return a.ms - b.ms;
  if (Array.isArray(a) && Array.isArray(b)) {
    const at = a.findIndex((item, index) => index < b.length && compare(item, b[index]) !== 0);
    return at < 0 ? a.length - b.length : compare(a[at], b[at]);
  }
  const isTime = (value: unknown): value is Date | string => value instanceof Date || typeof value === 'string';
  if (isTime(a) && isTime(b)) return toTime(a).getTime() - toTime(b).getTime();
  return fault(`Cannot compare ${describeValue(a)} with ${describeValue(b)}.`);
}

export function finite(value: number): number {
  return Number.isFinite(value) ? value + 0 : fault('The result is no finite number. Was something divided by zero?');
}

const ORDERED = [
  ['number', 'number'],
  ['string', 'string'],
  ['bool', 'bool'],
  ['duration', 'duration'],
  ['time', 'time'],
  ['time', 'string'],
  ['string', 'time'],
] as const;

const ordering = (test: (order: number) => boolean): Overload[] =>
  ORDERED.map((kinds) => overload(kinds, 'bool', (...[a, b]) => test(compare(a, b))));

const arithmetic = (run: (a: number, b: number) => number): Overload =>
  overload(['number', 'number'], 'number', (a, b) => finite(run(a, b)));

/** Timestamps travel between steps as text, so text may stand for one beside a duration or another timestamp. */
const shifts = (sign: number): Overload[] =>
  (['time', 'string'] as const).map((kind) =>
    overload([kind, 'duration'], 'time', (time, by) => timeAt(toTime(time).getTime() + sign * by.ms)),
  );

export const OPERATORS: Readonly<Record<string, readonly Overload[]>> = {
  '==': [overload(['any', 'any'], 'bool', equal)],
  '!=': [overload(['any', 'any'], 'bool', (a, b) => !equal(a, b))],
  '<': ordering((order) => order < 0),
  '<=': ordering((order) => order <= 0),
  '>': ordering((order) => order > 0),
  '>=': ordering((order) => order >= 0),
  in: [
    overload(['any', 'list'], 'bool', (item, list) =>
      typeof item === 'object' || item === undefined ? list.some((other) => equal(item, other)) : list.includes(item),
    ),
    overload(['string', 'map'], 'bool', (key, map) => Object.hasOwn(map, key)),
  ],
  '+': [
    arithmetic((a, b) => a + b),
    overload(['string', 'string'], 'string', (a, b) => a + b),
    overload(['list', 'list'], 'joined', (a, b) => a.concat(b)),
    overload(['duration', 'duration'], 'duration', (a, b) => new Duration(a.ms + b.ms)),
    overload(['duration', 'time'], 'time', (by, time) => timeAt(time.getTime() + by.ms)),
    ...shifts(1),
  ],
  '-': [
    arithmetic((a, b) => a - b),
    overload(['duration', 'duration'], 'duration', (a, b) => new Duration(a.ms - b.ms)),
    ...ORDERED.slice(4).map((kinds) => overload(kinds, 'duration', (...[a, b]) => new Duration(compare(a, b)))),
    ...shifts(-1),
  ],
  '*': [
    arithmetic((a, b) => a * b),
    overload(['duration', 'number'], 'duration', (span, times) => new Duration(span.ms * times)),
    overload(['number', 'duration'], 'duration', (times, span) => new Duration(span.ms * times)),
  ],
  '/': [arithmetic((a, b) => a / b), overload(['duration', 'duration'], 'number', (a, b) => finite(a.ms / b.ms))],
  '%': [arithmetic((a, b) => a % b)],
  '!_': [overload(['bool'], 'bool', (value) => !value)],
  '-_': [overload(['number'], 'number', (value) => 0 - value)],
};
