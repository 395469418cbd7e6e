import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { isIP } from 'node:net';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { sameSecret } from '../../contract/signatures.ts';
import { sectionOf, server } from '../../project/settings.ts';
import { readIfPresent } from '../../system/files.ts';
import { Refusal } from '../../values/errors.ts';
import type { Service } from '../service.ts';
import { Sessions } from './sessions.ts';
import { SignInCode } from './sign-in-code.ts';

export const TOKEN_VARIABLE = 'TIDEGATE_TOKEN';

export const tokenFile = (stateDir: string): string => join(stateDir, 'token');

/** `TIDEGATE_TOKEN`, or the token that was made at the first start. */
export async function loadToken({ runtime, store }: Service): Promise<string> {
  const given = await runtime.secrets.get(TOKEN_VARIABLE);
  if (given) return given;
  const file = tokenFile(store.dir);
  // Under the store's lock, since two servers may start at once.
  store.db.write(() => {
    if (!readIfPresent(file)?.toString().trim())
      writeFileSync(file, `${randomBytes(32).toString('base64url')}\n`, { mode: 0o600, flush: true });
  });
  const token = readFileSync(file, 'utf8').trim();
  runtime.secrets.add(TOKEN_VARIABLE, token);
  return token;
}

export function bearerOf(request: { headers: { authorization?: string } }): string | undefined {
  return /^Bearer +(.*)$/i.exec(request.headers.authorization ?? '')?.[1];
}

/** A page cannot give its WebSocket a header, so there the credential comes as the subprotocol `bearer.CREDENTIAL`. */
function credentialOf(request: IncomingMessage): string | undefined {
  return bearerOf(request) ?? /(?:^|,)\s*bearer\.([^\s,]+)/.exec(request.headers['sec-websocket-protocol'] ?? '')?.[1];
}

/** `server.url`, the address at which people reach the server. */
export function publicUrlOf({ runtime }: Service): URL | undefined {
  const { url } = sectionOf(runtime.config, server);
  return url && URL.canParse(url) ? new URL(url) : undefined;
}

/** Decides who may use the routes behind the token. */
export class Guard {
  token: string;
  readonly code = new SignInCode();
  readonly #service: Service;
  readonly #names: ReadonlySet<string>;
  readonly #isLoopback: boolean;

  constructor(service: Service, token: string, boundHost: string) {
    this.token = token;
    // A token that is replaced in `.env` must stop working. While that file cannot be read, the old one stays.
    service.registry.listeners.add(async () => {
      this.token = await loadToken(service).catch(() => this.token);
    });
    this.#service = service;
    this.#isLoopback = /^(127\.|::1$|localhost$)/.test(boundHost);
    this.#names = new Set([
      '127.0.0.1',
      'localhost',
      '[::1]',
      boundHost.toLowerCase(),
      ...(this.#isLoopback ? [] : [hostname().toLowerCase()]),
    ]);
  }

  get sessions(): Sessions {
    return new Sessions(this.#service.store, this.token);
  }

  /** A page of another site must not reach the server, either directly or under a name of its own that resolves here. */
  checkOrigin({ headers }: IncomingMessage): void {
    const { host = '', origin } = headers;
    const name = host.replace(/:\d+$/, '').toLowerCase();
    const known = publicUrlOf(this.#service);
    const isOwnAddress = !this.#isLoopback && isIP(name.replace(/^\[|\]$/g, '')) !== 0;
    if (!this.#names.has(name) && name !== known?.hostname && !isOwnAddress) {
      throw new Refusal(
        'forbidden',
        `The host "${name}" is not this server's. To reach it under that name, set server.url in tidegate.yml.`,
      );
    }
    if (origin !== undefined && origin !== `http://${host}` && origin !== known?.origin)
      throw new Refusal('forbidden', 'Requests from other sites are not taken.');
  }

  hasToken(request: IncomingMessage): boolean {
    const given = credentialOf(request);
    return sameSecret(given, this.token) || (given !== undefined && this.sessions.has(given));
  }

  checkToken(request: IncomingMessage): void {
    if (!this.hasToken(request))
      throw new Refusal(
        'unauthorized',
        'Give the token as "Authorization: Bearer TOKEN". "tidegate serve" says where it is.',
      );
  }
}
