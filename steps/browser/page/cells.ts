import { brief, type Json, StepError } from '../../../engine/contract/index.ts';
import { HIDDEN } from '../session/passwords.ts';
import type * as steps from '../steps/reading.ts';
import type { Args } from '../steps/shapes.ts';

type Field = Args<typeof steps.extractInput>['fields'][string];

const LONGEST_NUMBER = 100;

/** One number, with units or a currency around it. Undefined for what could be read in two ways, such as `1,5` or `3k`. */
function numberIn(text: string, decimal: string): number | undefined {
  const [, before = '', digits, after = ''] = /^(\D*?)([.,]?\d(?:[\d.,'’ ]*\d)?)(\D*)$/.exec(text) ?? [];
  if (digits === undefined || /^m\b|^\s*(([kKMB]|bn|thousand|million|billion)\b|万|亿)/.test(after)) return undefined;
  const plain = decimal === ',' ? digits.replace(/[.,]/g, (mark) => (mark === '.' ? ',' : '.')) : digits;
  if (!/^(\d*|[1-9]\d{0,2}([,'’ ]\d{2,3})*[,'’ ]\d{3})(\.\d+)?$/.test(plain)) return undefined;
  if (/^[.,]/.test(digits) && /\p{L}$/u.test(before)) return undefined;
  const isNegative = /(^|[^\p{L}])[-−–]\p{Sc}?$|^[-−–]/u.test(before) || (/^\(\p{Sc}?$/u.test(before) && after === ')');
  const value = Number(plain.replace(/[^\d.]/g, ''));
  return value > Number.MAX_SAFE_INTEGER ? undefined : isNegative ? -value : value;
}

function convert(text: string, { type }: Field, decimal: string): Json | undefined {
  if (type === 'string') return text;
  if (type === 'boolean')
    return /^(true|yes|y|on|1|[✓✔])$/i.test(text) || (/^(false|no|n|off|0|[✗✘])$/i.test(text) ? false : undefined);
  const value = text.length > LONGEST_NUMBER || text.includes(HIDDEN) ? undefined : numberIn(text, decimal);
  return type === 'integer' && !Number.isInteger(value) ? undefined : value;
}

/** A cell's text as its field's type. */
export function valueFor(text: string | null, [name, field]: [string, Field], record: number, decimal: string): Json {
  const isAbsent = !text || (field.type !== 'string' && /^([-–—]|n\/a)$/i.test(text));
  const value =
    isAbsent && field.default !== undefined ? field.default : text === null ? undefined : convert(text, field, decimal);
  if (value !== undefined) return value;
  const cause = isAbsent
    ? 'has no value. Give the field a default, or correct its selector'
    : `is ${brief(text)}, which is no ${field.type}. Read it as a string${field.type === 'boolean' ? '' : ', or set "decimal"'}`;
  throw new StepError('invalid_record', `In record ${record + 1}, "${name}" ${cause}.`, { permanent: true });
}
