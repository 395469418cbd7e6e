// The one way to a forge. Octokit and Gitbeaker both send through it, so the rules on limits and resending are here.
import { setTimeout as delay } from 'node:timers/promises';
import { brief, formatDuration, messageOf, type ProjectContext, StepError } from '../../engine/contract/index.ts';
import { howToLogIn } from './credentials.ts';
import { ForgeError } from './errors.ts';
import { type Answer, cacheSlot } from './etags.ts';
import { type Forge, hostOf } from './forges.ts';
import { paced } from './pace.ts';

/** A step's context, or the project's, which has no log. */
export type Caller = ProjectContext & { log?(text: string): void };

export interface Call {
  method?: string;
  headers?: Readonly<Record<string, string>>;
  body?: RequestInit['body'];
  /** Reads only this many bytes of the answer. */
  cap?: number;
}

export type Send = (url: string, call?: Call) => Promise<Answer>;

const ATTEMPTS = 4;
const MAX_REDIRECTS = 5;
const REQUEST_TIMEOUT_MS = 120_000;
/** Enough for the limits that count by the minute. An hourly one fails the step, and says when to come back. */
const LONGEST_WAIT_MS = 125_000;
const LARGEST_ANSWER = 64 * 1024 * 1024;

async function readBody(response: Response, cap: number | undefined): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    chunks.push(chunk);
    size += chunk.length;
    if (cap !== undefined && response.ok && size >= cap) return Buffer.concat(chunks, cap);
    if (size > LARGEST_ANSWER)
      throw new StepError('too_large', 'The answer of the forge is past the limit of 64 MB.', { permanent: true });
  }
  return Buffer.concat(chunks);
}

/** Follows redirects itself, because fetch turns a POST to a renamed repository into a GET that seems to succeed. */
async function exchange(url: string, { cap, ...call }: Call, outer: AbortSignal): Promise<Answer> {
  const signal = AbortSignal.any([outer, AbortSignal.timeout(REQUEST_TIMEOUT_MS)]);
  let at = new URL(url);
  for (let hop = 0; ; hop++) {
    const response = await fetch(at, { ...call, signal, redirect: 'manual' });
    const { status } = response;
    const answer = { status, headers: Object.fromEntries(response.headers), body: await readBody(response, cap) };
    if (![301, 302, 307, 308].includes(status) || !answer.headers.location) return answer;
    const next = new URL(answer.headers.location, at);
    if (next.origin !== at.origin || hop === MAX_REDIRECTS) {
      const message = `${at.origin} redirects to ${next.origin}${next.pathname}, which is not followed. Check the forge's url in tidegate.yml.`;
      throw new ForgeError(status, message);
    }
    at = next;
  }
}

/** How long a rate limit asks us to wait, if the answer is one. */
function limitedFor({ status, headers, body }: Answer, attempt: number): number | undefined {
  if (status !== 403 && status !== 429) return undefined;
  const now = Date.parse(headers.date ?? '') || Date.now();
  const after = headers['retry-after'];
  if (after) return Math.max(0, /^\d+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - now || 60_000);
  const reset = Number(headers['x-ratelimit-reset'] ?? headers['ratelimit-reset']);
  if ((headers['x-ratelimit-remaining'] ?? headers['ratelimit-remaining']) === '0' && reset)
    return Math.max(1000, reset * 1000 - now);
  return status === 429 || /rate limit/i.test(body.toString()) ? 60_000 * attempt : undefined;
}

function failure(forge: Forge, what: string, { status, body }: Answer, isLoggedIn: boolean): ForgeError {
  const said = body.toString().replace(/\s+/g, ' ').trim();
  const detail = said === '' || said.startsWith('<') ? '' : ` ${said.length > 400 ? brief(said, 400) : said}`;
  const advice =
    status === 401 || (!isLoggedIn && (status === 403 || status === 404))
      ? ` ${isLoggedIn ? 'The token is wrong or has expired.' : 'Nobody is logged in there.'} ${howToLogIn(forge)}`
      : status === 403 || status === 404
        ? ' Check the name, and that the token has the rights for it.'
        : '';
  return new ForgeError(status, `${hostOf(forge)} answered ${status} to ${what}.${detail}${advice}`);
}

function unreachable(forge: Forge, error: unknown): ForgeError {
  const cause = error instanceof Error && error.cause ? error.cause : error;
  return new ForgeError(0, `${hostOf(forge)} cannot be reached: ${messageOf(cause) || messageOf(error)}`);
}

async function sitOut(wait: number, isLast: boolean, forge: Forge, caller: Caller, isLoggedIn: boolean): Promise<void> {
  const news = `${hostOf(forge)} limits our requests for the next ${formatDuration(wait)}.`;
  if (wait > LONGEST_WAIT_MS || isLast) {
    const advice = isLoggedIn ? 'Try again then.' : `The limit is higher with a login. ${howToLogIn(forge)}`;
    throw new StepError('rate_limited', `${news} ${advice}`, { retryAfterMs: wait });
  }
  caller.log?.(`${news} Waiting.`);
  await delay(wait, undefined, { signal: caller.signal });
}

/**
 * A read is repeated after a server's error. A write is repeated only after a rate limit, which refuses it whole;
 * after any other error it may have taken effect, and only its step can find out.
 */
export function transport(forge: Forge, token: string | undefined, caller: Caller): Send {
  const isLoggedIn = token !== undefined;
  const authorization = isLoggedIn ? { authorization: `Bearer ${token}` } : undefined;
  return async (url, { method = 'GET', ...call } = {}) => {
    const { origin, pathname } = new URL(url);
    if (origin !== new URL(forge.api_url).origin)
      throw new ForgeError(
        400,
        `${hostOf(forge)} points to ${origin}, which gets no request. Check its url in tidegate.yml.`,
      );
    const isRead = method === 'GET';
    const slot = isRead ? cacheSlot(url, [call.headers?.accept ?? '', token ?? '', `${call.cap}`], caller) : undefined;
    const kept = await slot?.read();
    const condition = kept?.headers.etag ? { 'if-none-match': kept.headers.etag } : undefined;
    const headers = { ...call.headers, 'user-agent': 'tidegate', ...authorization, ...condition };
    const once = () => exchange(url, { ...call, method, headers }, caller.signal);
    // Asking for a token or for our own name is a POST too, but changes no repository.
    const isPaced = forge.type === 'github' && !isRead && pathname.includes('/repos/');
    for (let attempt = 1; ; attempt++) {
      const answer = await (isPaced ? paced(forge, caller, once) : once()).catch((error: unknown) => {
        caller.signal.throwIfAborted();
        if (error instanceof StepError) throw error;
        return unreachable(forge, error);
      });
      const isAnswer = !(answer instanceof ForgeError);
      if (isAnswer && answer.status === 304 && kept) return kept;
      if (isAnswer && answer.status < 300) {
        await slot?.write(answer);
        return answer;
      }
      const wait = isAnswer ? limitedFor(answer, attempt) : undefined;
      if (wait !== undefined) {
        await sitOut(wait, attempt >= ATTEMPTS, forge, caller, isLoggedIn);
        continue;
      }
      const error = isAnswer ? failure(forge, `${method} ${pathname}`, answer, isLoggedIn) : answer;
      if (!isRead || error.failure.permanent || attempt >= ATTEMPTS) throw error;
      await delay(100 * 3 ** attempt, undefined, { signal: caller.signal });
    }
  };
}
