import { json } from 'node:stream/consumers';
import { sectionOf, temporal } from '../../project/settings.ts';
import type { Exchange, Route } from '../../server/http/route.ts';
import { build } from '../../system/package.ts';
import { Refusal } from '../../values/errors.ts';
import { BUILD_HEADER, WORKER_PATH } from './calls.ts';

const CALLS = ['hello', 'claim', 'page', 'write', 'news', 'state', 'deposit', 'withdraw', 'share', 'pruned'] as const;

function admit({ service, request }: Exchange): void {
  if (!sectionOf(service.runtime.config, temporal).address)
    throw new Refusal('unsupported', 'This server has no temporal.address in its config, so it has no workers.');
  if (request.headers[BUILD_HEADER] !== build().id)
    throw new Refusal('unsupported', `A worker must be the same build as its server, which is ${build().version}.`);
}

/** How workers reach the store and the console. They are between two copies of one build, and no part of the public API. */
export const WORKER_ROUTES: readonly Route[] = [
  {
    method: 'GET',
    path: `${WORKER_PATH}/view`,
    auth: 'token',
    async handle(exchange) {
      admit(exchange);
      return (await import('./remote-view.ts')).acceptView(exchange);
    },
  },
  {
    method: 'POST',
    path: `${WORKER_PATH}/{call}`,
    auth: 'token',
    async handle(exchange) {
      const { service, request, params } = exchange;
      const name = CALLS.find((call) => call === params.call);
      if (!name) throw new Refusal('not_found', 'There is nothing at this path.');
      admit(exchange);
      // A step's output may be larger than the limit on requests, which is there for strangers.
      const body = await json(request).catch(() => Promise.reject(new Refusal('invalid', 'The body is not JSON.')));
      const { Desk } = await import('./desk.ts');
      return { body: new Desk(service.engine)[name](body as never) };
    },
  },
];
