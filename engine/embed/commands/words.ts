import type { Schema } from '../../contract/schema.ts';
import { Refusal } from '../../values/errors.ts';
import type { JsonObject } from '../../values/json.ts';
import { closest, suggest } from '../../values/suggest.ts';

const STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/.source;
const QUOTED = `${STRING}|'[^']*'|“[^”]*”|‘[^’]*’`;
/** A bracket inside a string ends nothing. */
const JSON_BODY = `[^"]*?(?:${STRING}[^"]*?)*?`;
/** A value is quoted, or JSON, or one word. */
const ASSIGNMENT = new RegExp(
  `(?<!\\S)([A-Za-z_][\\w-]*)=(${QUOTED}|\\[${JSON_BODY}\\]|\\{${JSON_BODY}\\}|\\S*)(?!\\S) *`,
  'gs',
);

function unquoted(text: string): string {
  if (!new RegExp(`^(?:${QUOTED})$`, 's').test(text)) return text;
  return text.startsWith('"') ? text.slice(1, -1).replaceAll('\\"', '"') : text.slice(1, -1);
}

export function firstWord(text: string): [word: string, rest: string] {
  const [, word = '', rest = ''] = /^\s*(\S*)\s*(.*)$/s.exec(text) ?? [];
  return [word, rest.trimEnd()];
}

/** Reads `key=value` words. Other text fills the one required input that is left. */
export function inputsFrom(text: string, schema: Schema): JsonObject {
  const names = Object.keys(schema.properties ?? {});
  const hasProse = text.replace(ASSIGNMENT, '').trim() !== '';
  const pairs = new Map<string, string>();
  const bare = text.replace(ASSIGNMENT, (whole, key: string, value: string) => {
    if (!names.includes(key)) {
      // A sentence may hold something like x=1 that is meant as no input.
      if (hasProse && closest(key, names) === undefined) return whole;
      throw new Refusal('invalid', `There is no input "${key}".${suggest(key, names)}`);
    }
    if (pairs.has(key)) throw new Refusal('invalid', `"${key}" is given twice. For a list, write ${key}=["a", "b"].`);
    pairs.set(key, unquoted(value));
    return '';
  });
  if (bare.trim() === '') return Object.fromEntries(pairs);
  const [open, ...others] = schema.required?.filter((name) => !pairs.has(name)) ?? [];
  if (open !== undefined && others.length === 0) return { ...Object.fromEntries(pairs), [open]: unquoted(bare.trim()) };
  const advice =
    names.length > 0
      ? `Write key=value, in quotes if it has spaces. The inputs: ${names.join(', ')}.`
      : 'This workflow has no inputs.';
  throw new Refusal('invalid', `It is not clear what "${bare.trim().slice(0, 200)}" is for. ${advice}`);
}
