import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { messageOf, Refusal } from '../values/errors.ts';
import type { Settings } from './gateway.ts';

/** The SDKs report a file of the wrong kind only as a connection that failed, so each is parsed here. */
function pem<T>(
  setting: string,
  file: string,
  what: string,
  parse: (bytes: Buffer) => T,
): { bytes: Buffer; parsed: T } {
  try {
    const bytes = readFileSync(file);
    return { bytes, parsed: parse(bytes) };
  } catch (error) {
    throw new Refusal(
      'invalid',
      `temporal.tls.${setting} must be ${what} in PEM, and ${file} is not: ${messageOf(error)}`,
    );
  }
}

const certificate = (setting: string, file: string) =>
  pem(setting, file, 'a certificate', (bytes) => new X509Certificate(bytes.toString()));

function pairOf(certFile?: string, keyFile?: string): { crt: Buffer; key: Buffer } | undefined {
  if (!certFile && !keyFile) return undefined;
  if (!certFile || !keyFile) throw new Refusal('invalid', 'temporal.tls needs both "cert" and "key", or neither.');
  const cert = certificate('cert', certFile);
  const key = pem('key', keyFile, 'a private key without a passphrase', createPrivateKey);
  if (!cert.parsed.checkPrivateKey(key.parsed))
    throw new Refusal('invalid', 'temporal.tls.key is not the key of the certificate in temporal.tls.cert.');
  return { crt: cert.bytes, key: key.bytes };
}

export function connectionOf({ address, api_key, tls }: Settings) {
  const apiKey = api_key?.trim();
  // An API key turns TLS on, unless the config turns it off.
  if (typeof tls !== 'object') return { address, apiKey, tls: tls ?? apiKey !== undefined };
  return {
    address,
    apiKey,
    tls: {
      serverNameOverride: tls.server_name,
      serverRootCACertificate: tls.ca ? certificate('ca', tls.ca).bytes : undefined,
      clientCertPair: pairOf(tls.cert, tls.key),
    },
  };
}

export type Connection = ReturnType<typeof connectionOf>;

/** The client is Node's and the worker's is Rust's, and only their words tell one failed handshake from another. */
const ADVICE: readonly [RegExp, string][] = [
  [/UnknownIssuer|unable to verify|self.signed/i, 'Its certificate is not trusted. Check temporal.tls.ca.'],
  [/NotValidForName|altnames/i, 'Its certificate is for another name. Check temporal.tls.server_name.'],
  [
    /UNAUTHENTICATED|PERMISSION_DENIED|authentication|have permission/,
    'Check temporal.api_key and temporal.namespace.',
  ],
  [/Namespace\b.* not found/, 'Check temporal.namespace.'],
  [/ECONNREFUSED|ConnectionRefused|dns error|Name resolution/, 'Check temporal.address, and that Temporal is running.'],
];
const OTHERWISE = 'Check temporal.address, and whether it needs TLS or a client certificate in temporal.tls.';

/** Says what to look at. A server may quote the API key that it was given, so that is taken out. */
export function connectionFailure({ address, apiKey }: Connection, error: unknown): Refusal {
  const said = messageOf(error instanceof Error && error.cause ? error.cause : error);
  const advice = ADVICE.find(([pattern]) => pattern.test(said))?.[1] ?? OTHERWISE;
  // With the time in it, each failure would count as a new one, and be logged again.
  const detail = (apiKey ? said.replaceAll(apiKey, '[masked]') : said).replace(
    / \(\d{4}-\S+Z\)|Resolution note: $/g,
    '',
  );
  return new Refusal(
    'unavailable',
    `Temporal at ${address} cannot be used. ${advice} (${detail.slice(0, 300).trim()})`,
  );
}
