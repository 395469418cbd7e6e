import { brief } from '../../values/json.ts';
import { describeValue, fault } from './kinds.ts';
import { compare, finite } from './operators.ts';

const NUMERAL = /^-?\d+(\.\d+)?$/;

export function toNumber(given: string): number {
  const text = given.trim();
  if (/^[+-]?\d+$/.test(text) && !Number.isSafeInteger(Number(text)))
    fault(`${text} is too long to be exact as a number. Keep it as text.`);
  if (/^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text)) return finite(Number(text));
  const advice = /\d,\d/.test(text)
    ? ' Its comma could mean two things: take it out, or make it a point, with replace().'
    : '';
  return fault(`${brief(given)} is no number.${advice}`);
}

/** Sorts by a key. Numbers that are still text, such as a CSV's, are refused where that puts them out of order. */
export function sortedBy<T>(list: readonly T[], keyOf: (item: T) => unknown = (item) => item): T[] {
  const sorted = list.map((item) => ({ item, key: keyOf(item) })).sort((a, b) => compare(a.key, b.key));
  const keys = sorted.map(({ key }) => key);
  if (keys.every((key) => typeof key === 'string' && NUMERAL.test(key))) {
    const at = keys.findIndex((key, index) => Number(key) > Number(keys[index + 1]));
    if (at >= 0)
      fault(
        `These numbers are text, in which ${brief(keys[at])} comes before ${brief(keys[at + 1])}. Convert them with number(...).`,
      );
  }
  return sorted.map(({ item }) => item);
}

/** Drops the last binary digits, in which 0.1 + 0.2 differs from 0.3. Large numbers need all of theirs. */
const asWritten = (value: number): number =>
  Math.abs(value) < 1e12 && !Number.isInteger(value) ? Number(value.toPrecision(15)) : value;

/** Rounds the number as it is written, with halves away from zero: 1.005 gives 1.01, though it is stored as a little less. */
export function round(value: number, digits = 0): number {
  const scale = 10 ** digits;
  return finite(asWritten((Math.sign(value) * Math.round(asWritten(Math.abs(value) * scale))) / scale));
}

export function fixed(value: number, digits: number): string {
  if (!Number.isInteger(digits) || digits < 0 || digits > 20) fault('fixed() takes from 0 to 20 digits.');
  return round(value, digits).toFixed(digits);
}

/** Carries along what each addition loses, so that a long column of prices adds up to its cent. */
export function sum(list: readonly unknown[]): number {
  let [total, lost] = [0, 0];
  for (const item of list) {
    if (typeof item !== 'number') return fault(`Expected a list of numbers, but it holds ${describeValue(item)}.`);
    const next = total + item;
    lost += Math.abs(total) >= Math.abs(item) ? total - next + item : item - next + total;
    total = next;
  }
  return finite(asWritten(total + lost));
}
