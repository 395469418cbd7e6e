import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding-lite.js';

/** The text of a file, without its byte-order mark. Throws a TypeError unless it is UTF-8, or UTF-16 with a mark. */
export function decodeText(bytes: Uint8Array): string {
  return new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8', { fatal: true }).decode(bytes);
}
