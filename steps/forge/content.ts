// A repository's file as text.
import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding-lite.js';
import type { Connection } from './connect.ts';

export interface Content {
  text: string;
  truncated: boolean;
  binary: boolean;
}

/** Other people's files come in any encoding and are cut anywhere, so bytes that fit none do not fail the read. */
export function contentFrom(bytes: Buffer, cap: number): Content {
  const encoding = getBOMEncoding(bytes);
  const truncated = bytes.length > cap;
  if (!encoding && bytes.subarray(0, 8000).includes(0)) return { text: '', truncated, binary: true };
  return {
    text: new TextDecoder(encoding ?? 'utf-8').decode(bytes.subarray(0, cap), { stream: truncated }),
    truncated,
    binary: false,
  };
}

export async function contentOf(
  { client }: Connection,
  path: string,
  commit: string,
  cap: number,
): Promise<Content | undefined> {
  const bytes = await client.bytes(path, commit, cap + 1);
  return bytes && contentFrom(bytes, cap);
}
