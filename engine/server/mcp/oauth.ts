import { unescape as percentDecoded } from 'node:querystring';
import { sameSecret } from '../../contract/signatures.ts';
import { publicUrlOf } from '../http/guard.ts';
import type { Exchange, Reply } from '../http/route.ts';
import type { Credentials } from './credentials.ts';
import { MCP_PATH } from './endpoint.ts';

export const RESOURCE_METADATA = '/.well-known/oauth-protected-resource';
export const SERVER_METADATA = '/.well-known/oauth-authorization-server';
export const TOKEN_PATH = `${MCP_PATH}/oauth/token`;
export const AUTHORIZE_PATH = `${MCP_PATH}/oauth/authorize`;

/** The address as this client knows it. The guard has already refused a Host that is not ours. */
export function baseUrlOf({ request, service }: Exchange): string {
  const direct = new URL(`http://${request.headers.host}`);
  const known = publicUrlOf(service);
  const isProxied = known?.hostname === direct.hostname || request.headers['x-forwarded-for'] !== undefined;
  return known && isProxied ? known.href.replace(/\/+$/, '') : direct.origin;
}

export function resourceMetadata(exchange: Exchange): Reply {
  const base = baseUrlOf(exchange);
  return { body: { resource: base + MCP_PATH, authorization_servers: [base], bearer_methods_supported: ['header'] } };
}

export function serverMetadata(exchange: Exchange): Reply {
  const base = baseUrlOf(exchange);
  return {
    body: {
      issuer: base,
      token_endpoint: base + TOKEN_PATH,
      grant_types_supported: ['client_credentials'],
      token_endpoint_auth_methods_supported: ['client_secret_basic', 'client_secret_post'],
      // This grant uses neither, but the official clients refuse metadata without them.
      authorization_endpoint: base + AUTHORIZE_PATH,
      response_types_supported: [],
    },
  };
}

export function oauthError(error: string, description: string): Reply {
  const body = { error, error_description: description };
  return error === 'invalid_client'
    ? { status: 401, headers: { 'www-authenticate': 'Basic realm="tidegate"' }, body }
    : { status: 400, body };
}

/** The id and the secret as they may be meant: the standard form-encodes them for Basic, and many clients do not. */
function readingsOf({ request }: Exchange, form: URLSearchParams): string[][] {
  const basic = /^Basic +(.*)$/i.exec(request.headers.authorization ?? '')?.[1];
  if (basic === undefined) return [[form.get('client_id') ?? '', form.get('client_secret') ?? '']];
  const pair = /^([^:]*):(.*)$/s.exec(Buffer.from(basic, 'base64').toString())?.slice(1) ?? [];
  return [pair, pair.map((part) => percentDecoded(part.replaceAll('+', ' ')))];
}

export async function grantToken(exchange: Exchange, credentials: Credentials): Promise<Reply> {
  const form = new URLSearchParams((await exchange.bytes()).toString());
  const clients = await credentials.clients();
  const [client, secret] =
    readingsOf(exchange, form).find(([id = '', given]) => sameSecret(given, clients.get(id) ?? '')) ?? [];
  if (client === undefined || secret === undefined)
    return oauthError('invalid_client', 'The client id or its secret is wrong.');
  if (form.get('grant_type') !== 'client_credentials')
    return oauthError('unsupported_grant_type', 'Send a form with grant_type=client_credentials.');
  const resource = baseUrlOf(exchange) + MCP_PATH;
  if (form.getAll('resource').some((given) => given.replace(/\/$/, '') !== resource))
    return oauthError('invalid_target', `Tokens are given only for ${resource}.`);
  const { token, seconds } = credentials.issue(client, secret);
  return { body: { access_token: token, token_type: 'Bearer', expires_in: seconds } };
}
