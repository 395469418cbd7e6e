import { Refusal } from '../../values/errors.ts';
import type { Exchange, Reply } from '../http/route.ts';
import { QUERY } from './schemas.ts';

export function wholeParameter(
  { query }: Exchange,
  name: string,
  least = 0,
  most = Number.MAX_SAFE_INTEGER,
): number | undefined {
  const text = query.get(name);
  if (text === null) return undefined;
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw new Refusal(
    'invalid',
    `"${name}" must be a whole number from ${least}${most < Number.MAX_SAFE_INTEGER ? ` to ${most}` : ''}.`,
  );
}

/** One page of a list. `read` is asked for one more than the limit, which shows whether there is a next page. */
export function paged<T>(
  exchange: Exchange,
  cursor: string,
  read: (limit: number) => T[],
  positionOf: (item: T) => number,
  view: (item: T) => unknown,
): Reply {
  const limit = wholeParameter(exchange, 'limit', QUERY.limit.minimum, QUERY.limit.maximum) ?? QUERY.limit.default;
  const items = read(limit + 1);
  const last = items[limit - 1];
  const body = items.slice(0, limit).map(view);
  if (items.length <= limit || last === undefined) return { body };
  const next = new URLSearchParams(exchange.query);
  next.set(cursor, String(positionOf(last)));
  return { body, headers: { link: `<${exchange.request.url?.split('?')[0]}?${next}>; rel="next"` } };
}
