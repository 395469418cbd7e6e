import { parse } from 'dotenv';
import { decodeText } from '../contract/text.ts';

export function parseDotenv(bytes: Uint8Array): Record<string, string> {
  return parse(decodeText(bytes));
}
