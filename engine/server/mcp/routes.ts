import { sameSecret } from '../../contract/signatures.ts';
import { Refusal } from '../../values/errors.ts';
import { bearerOf } from '../http/guard.ts';
import type { Exchange, Reply, Route } from '../http/route.ts';
import { MCP_PATH, type McpEndpoint } from './endpoint.ts';
import * as oauth from './oauth.ts';

function endpointOf({ service }: Exchange): McpEndpoint {
  if (service.mcp?.enabled) return service.mcp;
  throw new Refusal('not_found', 'MCP is switched off on this server.');
}

async function challenge(exchange: Exchange, { credentials }: McpEndpoint): Promise<Reply> {
  const hasClients = (await credentials.clients()).size > 0;
  const parameters = [
    ...(bearerOf(exchange.request) === undefined ? [] : ['error="invalid_token"']),
    ...(hasClients ? [`resource_metadata="${oauth.baseUrlOf(exchange)}${oauth.RESOURCE_METADATA}${MCP_PATH}"`] : []),
  ];
  const message = 'Give a token as "Authorization: Bearer TOKEN", such as the one in TIDEGATE_MCP_TOKEN.';
  return {
    status: 401,
    headers: { 'www-authenticate': `Bearer ${parameters.join(', ')}`.trim() },
    body: { error: { code: 'unauthorized', message } },
  };
}

async function handle(exchange: Exchange): Promise<Reply | undefined> {
  const { guard, request } = exchange;
  const endpoint = endpointOf(exchange);
  const bearer = bearerOf(request);
  const holder = sameSecret(bearer, guard.token) ? 'owner' : await endpoint.credentials.holderOf(bearer);
  if (holder === undefined) return challenge(exchange, endpoint);
  return (await endpoint.sessions()).handle(exchange, holder);
}

/** These exist only while there is a client, or other clients would try OAuth in place of their token. */
function oauthRoute(
  method: Route['method'],
  path: string,
  answer: (exchange: Exchange, credentials: McpEndpoint['credentials']) => Reply | Promise<Reply>,
): Route {
  return {
    method,
    path,
    auth: 'own',
    async handle(exchange) {
      const { credentials } = endpointOf(exchange);
      if ((await credentials.clients()).size > 0) return answer(exchange, credentials);
      throw new Refusal('not_found', 'There is no OAuth client. Add one under mcp.clients in tidegate.yml.');
    },
  };
}

export const MCP_ROUTES: readonly Route[] = [
  ...(['POST', 'GET', 'DELETE'] as const).map((method): Route => ({ method, path: MCP_PATH, auth: 'own', handle })),
  oauthRoute('GET', oauth.RESOURCE_METADATA, oauth.resourceMetadata),
  oauthRoute('GET', oauth.RESOURCE_METADATA + MCP_PATH, oauth.resourceMetadata),
  oauthRoute('GET', oauth.SERVER_METADATA, oauth.serverMetadata),
  oauthRoute('POST', oauth.TOKEN_PATH, oauth.grantToken),
  oauthRoute('GET', oauth.AUTHORIZE_PATH, () =>
    oauth.oauthError('unsupported_response_type', 'This server has only the client_credentials grant.'),
  ),
];
