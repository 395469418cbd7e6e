import { type IncomingMessage, request as plain, validateHeaderValue } from 'node:http';
import { request as secure } from 'node:https';
import { pipeline, type Readable } from 'node:stream';
import { createBrotliDecompress, createUnzip } from 'node:zlib';
import { legacyHookDecode, normalizeEncoding } from '@exodus/bytes/encoding.js';
import {
  brief,
  codeOf,
  type Infer,
  invalidArguments,
  type Json,
  LIMITS,
  mapValues,
  megabytes,
  messageOf,
  parseExact,
  type StepContext,
  StepError,
} from '../../engine/contract/index.ts';
import { guardHost, portOf } from '../../engine/contract/network.ts';
import type { input, output } from './http.ts';

type Arguments = Infer<typeof input>;

interface Hop {
  url: URL;
  method: string;
  headers: Record<string, string>;
  body?: string;
}

const MAX_REDIRECTS = 10;
/** A server that says nothing for this long has gone. A step's `timeout` sets any shorter bound. */
const SILENCE_MS = 300_000;
/** The only headers that follow a redirect to another origin. Any other may be a credential. */
const PUBLIC_HEADERS = ['accept', 'accept-language', 'accept-encoding', 'content-type', 'user-agent'];

function webUrl(text: string, base?: URL): URL {
  const url = URL.canParse(text, base?.href) ? new URL(text, base) : undefined;
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url;
  throw invalidArguments(`${JSON.stringify(text)} is no URL that starts with http:// or https://.`);
}

function parameters(values: NonNullable<Arguments['query']>): string {
  return new URLSearchParams(
    Object.entries(values).flatMap(([name, value]) =>
      [value].flat().map((one): [string, string] => [name, String(one)]),
    ),
  ).toString();
}

function firstHop({ url: text, query, json, form, body: raw, method, headers: given = {} }: Arguments): Hop {
  const url = webUrl(text);
  if (query) url.search = [url.search.slice(1), parameters(query)].filter(Boolean).join('&');
  if ([json, form, raw].filter((one) => one !== undefined).length > 1)
    throw invalidArguments('Give only one of "json", "form" and "body".');
  const body = json !== undefined ? JSON.stringify(json) : form ? parameters(form) : raw;
  const type =
    json !== undefined ? 'application/json' : form ? 'application/x-www-form-urlencoded' : 'text/plain; charset=utf-8';
  const headers: Record<string, string> = {
    'user-agent': 'tidegate',
    accept: '*/*',
    'accept-encoding': 'gzip, br',
    ...(body !== undefined && { 'content-type': type }),
  };
  for (const [name, value] of Object.entries(given)) {
    try {
      validateHeaderValue(name, String(value));
    } catch {
      throw invalidArguments(`The header ${name} holds a line break or a character that a header cannot carry.`);
    }
    headers[name.toLowerCase()] = String(value);
  }
  return { url, method: method ?? (body === undefined ? 'GET' : 'POST'), headers, body };
}

function nextHop(hop: Hop, status: number, location: string): Hop {
  const url = webUrl(location, hop.url);
  const keepsBody = status === 307 || status === 308 || (status !== 303 && hop.method !== 'POST');
  const isElsewhere = url.origin !== hop.url.origin;
  if (isElsewhere && keepsBody && hop.body !== undefined && url.hostname !== hop.url.hostname) {
    throw new StepError(
      'redirect',
      `${hop.url.host} asks for the request's body to be sent on to ${url.host}. If that is right, use that URL.`,
      { permanent: true },
    );
  }
  const kept = Object.entries(hop.headers).filter(
    ([name]) => (!isElsewhere || PUBLIC_HEADERS.includes(name)) && (keepsBody || !name.startsWith('content-')),
  );
  return {
    url,
    headers: Object.fromEntries(kept),
    method: keepsBody || hop.method === 'HEAD' ? hop.method : 'GET',
    body: keepsBody ? hop.body : undefined,
  };
}

async function send(
  { url, method, headers, body }: Hop,
  isTrusted: boolean,
  context: StepContext,
): Promise<IncomingMessage> {
  const lookup = isTrusted ? undefined : await guardHost(url.hostname, portOf(url), context);
  const length = body === undefined ? {} : { 'content-length': Buffer.byteLength(body) };
  // A write gets a fresh connection: on a kept one that the server has just closed, nobody could tell whether it arrived.
  const agent = method === 'GET' && isTrusted ? undefined : false;
  return new Promise((resolve, reject) => {
    const options = {
      method,
      headers: { ...headers, ...length },
      lookup,
      agent,
      signal: context.signal,
      timeout: SILENCE_MS,
    };
    const outgoing = (url.protocol === 'https:' ? secure : plain)(url, options, resolve);
    outgoing.on('timeout', () => outgoing.destroy(new Error(`no answer for ${SILENCE_MS / 1000}s`)));
    outgoing.on('error', (error) =>
      outgoing.reusedSocket && codeOf(error) === 'ECONNRESET'
        ? resolve(send({ url, method, headers }, isTrusted, context))
        : reject(error),
    );
    outgoing.end(body);
  });
}

async function readBody(response: IncomingMessage, method: string): Promise<string> {
  const encoding =
    method === 'HEAD' || [204, 304].includes(response.statusCode ?? 0)
      ? ''
      : (response.headers['content-encoding'] ?? '');
  const inflate =
    encoding === 'br' ? createBrotliDecompress() : /gzip|deflate/.test(encoding) ? createUnzip() : undefined;
  const stream: Readable = inflate ? pipeline(response, inflate, () => {}) : response;
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > LIMITS.outputBytes) {
      throw new StepError(
        'too_large',
        `The response is past the limit of ${megabytes(LIMITS.outputBytes)}. Download it to a file with a command such as curl.`,
        { permanent: true },
      );
    }
    chunks.push(chunk);
  }
  const charset = /charset="?([\w-]+)/i.exec(response.headers['content-type'] ?? '')?.[1];
  return legacyHookDecode(Buffer.concat(chunks), normalizeEncoding(charset ?? '') ?? 'utf-8');
}

function asJson(body: string): Json {
  try {
    return parseExact(body);
  } catch {
    return null;
  }
}

function retryAfterMs(header: string | undefined): number | undefined {
  const ms = /^\d+$/.test(header ?? '') ? Number(header) * 1000 : Date.parse(header ?? '') - Date.now();
  return ms > 0 ? ms : undefined;
}

export async function request(args: Arguments, context: StepContext): Promise<Infer<typeof output>> {
  let hop = firstHop(args);
  const trusted = context.authored('url') ? hop.url.origin : undefined;
  try {
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const response = await send(hop, hop.url.origin === trusted, context);
      const { statusCode: status = 0, headers } = response;
      if ([301, 302, 303, 307, 308].includes(status) && headers.location) {
        response.destroy();
        hop = nextHop(hop, status, headers.location);
        continue;
      }
      const body = await readBody(response, hop.method);
      if (args.check && status >= 400) {
        // The path and the query are left out, since some services put the credential there.
        const message = `${hop.method} to ${hop.url.host} answered ${status}${body.trim() ? `: ${brief(context.mask(body.trim()), 500)}` : '.'}`;
        throw new StepError('http_status', message, { retryAfterMs: retryAfterMs(headers['retry-after']) });
      }
      return { status, headers: mapValues(headers, (value) => [value].flat().join(', ')), body, json: asJson(body) };
    }
  } catch (error) {
    if (error instanceof StepError) throw error;
    throw new StepError('network', `${hop.method} to ${hop.url.host} failed: ${messageOf(error) || codeOf(error)}`);
  }
  throw new StepError('redirect', `${hop.url.host} redirected more than ${MAX_REDIRECTS} times.`);
}
