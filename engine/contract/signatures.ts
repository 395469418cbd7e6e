import { createHmac, timingSafeEqual } from 'node:crypto';
import { sha256 } from './hash.ts';

/** Compares in constant time. Hashing first hides the length too. */
export function sameSecret(given: string | undefined, expected: string): boolean {
  return (
    given !== undefined && expected !== '' && timingSafeEqual(Buffer.from(sha256(given)), Buffer.from(sha256(expected)))
  );
}

/** Checks an `X-Hub-Signature-256` header against the bytes that were signed. */
export function hasHubSignature(header: string | undefined, secret: string, body: Uint8Array | string): boolean {
  return secret !== '' && sameSecret(header, `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`);
}
