import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { sameSecret } from '../../contract/signatures.ts';
import { bearerOf } from '../../server/http/guard.ts';
import type { Exchange, Reply } from '../../server/http/route.ts';
import type { Service } from '../../server/service.ts';
import { DIST_DIR } from '../../system/package.ts';
import { Refusal } from '../../values/errors.ts';
import { member } from '../../values/json.ts';

const ASSETS = { 'app.js': 'text/javascript', 'app.css': 'text/css', 'icon.svg': 'image/svg+xml' };

const FRAME_ORIGINS = 'TIDEGATE_FRAME_ORIGINS';
const ORIGIN = /^https?:\/\/[\w.-]+(:\d+)?\/?$/i;

const bundled = (file: string): Promise<Buffer> => readFile(join(DIST_DIR, 'console', file));

/** A mistake in the list, or in `.env`, must not lock the person out of the console itself. */
async function namedOrigins({ runtime, log }: Service): Promise<string[]> {
  const setting = await runtime.secrets.setting(FRAME_ORIGINS).catch(() => undefined);
  const named = setting?.match(/[^\s,]+/g) ?? [];
  for (const given of named.filter((one) => !ORIGIN.test(one)))
    log('error', `${FRAME_ORIGINS} takes origins such as http://localhost:3080, so this one is left out`, { given });
  return named.filter((one) => ORIGIN.test(one));
}

function policy(frameOrigins: readonly string[]): string {
  return [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self' blob:",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
    `frame-ancestors ${frameOrigins.join(' ') || "'none'"}`,
  ].join('; ');
}

/** A navigation cannot carry a session's key, so the 401 has the same empty page, which then shows the key or asks. */
export async function shell({ service, guard, request, query, frameOrigins = [] }: Exchange): Promise<Reply> {
  const given = query.get('token') ?? undefined;
  const isKnown = guard.hasToken(request) || sameSecret(given, guard.token) || guard.code.matches(given);
  return {
    status: isKnown ? 200 : 401,
    type: 'text/html; charset=utf-8',
    body: await bundled('index.html'),
    headers: {
      'content-security-policy': policy([...frameOrigins, ...(await namedOrigins(service))]),
      // The assets are requested while the address still has the token.
      'referrer-policy': 'strict-origin',
      'cross-origin-opener-policy': 'same-origin',
      ...(!isKnown && { 'www-authenticate': 'Bearer' }),
    },
  };
}

export async function asset({ params: { file = '' } }: Exchange): Promise<Reply> {
  const type = member(ASSETS, file);
  if (!type) throw new Refusal('not_found', 'There is nothing at this path.');
  return { type: `${type}; charset=utf-8`, body: await bundled(file) };
}

export function signIn({ guard, request }: Exchange): Reply {
  const given = bearerOf(request);
  if (!sameSecret(given, guard.token) && !guard.code.redeem(given))
    throw new Refusal(
      'unauthorized',
      'That is not the token of this server, or the link has been used or has expired.',
    );
  return { body: guard.sessions.open() };
}

export function signOut({ guard, request }: Exchange): Reply {
  guard.sessions.close(bearerOf(request) ?? '');
  return { body: {} };
}
