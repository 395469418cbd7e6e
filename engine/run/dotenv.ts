import { parse } from 'dotenv';
import { decodeText } from '../contract/text.ts';

/** The library ends a value at any `#`, which makes `p` of the password `p#ssword`. As in a shell, one inside a word stays. */
export function parseDotenv(bytes: Uint8Array): Record<string, string> {
  const text = decodeText(bytes).replace(/(?<=[^\s"'`=#])#+/g, (marks) => '\0'.repeat(marks.length));
  return Object.fromEntries(Object.entries(parse(text)).map(([name, value]) => [name, value.replaceAll('\0', '#')]));
}
