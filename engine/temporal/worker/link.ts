import { request as http } from 'node:http';
import { request as https } from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import type { Log } from '../../server/log.ts';
import { build } from '../../system/package.ts';
import { messageOf, Refusal, type RefusalCode } from '../../values/errors.ts';
import { BUILD_HEADER, type Calls, WORKER_PATH } from '../serve/calls.ts';

const SILENCE_MS = 60_000;
const LONGEST_PAUSE_MS = 2000;
/** No later call would fare better. */
const FATAL: readonly RefusalCode[] = ['unauthorized', 'forbidden', 'unsupported'];
const TOO_LARGE = 'Let the proxy in front of it pass bodies of 100 MB.';

/** A worker's connection to `serve`. Every call may be repeated, so each is, for as long as `serve` is away. */
export class Link {
  /** Resolves when `serve` has turned this worker down for good. */
  readonly refused: Promise<Refusal>;
  readonly #url: string;
  readonly #token: string;
  readonly #log: Log;
  readonly #closing = new AbortController();
  #refuse: (refusal: Refusal) => void = () => {};
  #isAway = false;

  constructor(url: string, token: string, log: Log) {
    this.#url = url.replace(/\/+$/, '');
    this.#token = token;
    this.#log = log;
    this.refused = new Promise((resolve) => {
      this.#refuse = resolve;
    });
  }

  addressOf(name: keyof Calls | 'view'): { url: string; headers: Record<string, string> } {
    const headers = { authorization: `Bearer ${this.#token}`, [BUILD_HEADER]: build().id };
    return { url: `${this.#url}${WORKER_PATH}/${name}`, headers };
  }

  #post(name: keyof Calls, body: string): Promise<{ status: number; reply: string }> {
    const { url, headers } = this.addressOf(name);
    return new Promise((resolve, reject) => {
      const request = (/^https:/i.test(url) ? https : http)(url, { method: 'POST', headers, timeout: SILENCE_MS });
      request.on('response', (response) =>
        text(response).then((reply) => resolve({ status: response.statusCode ?? 0, reply }), reject),
      );
      request.on('timeout', () => request.destroy(new Error('It did not answer in time.')));
      request.on('error', reject).end(body);
    });
  }

  #refusal(status: number, reply: string): Refusal {
    const { code, message } = reply.startsWith('{"error":{')
      ? JSON.parse(reply).error
      : {
          code: 'invalid',
          message: `The status was ${status}. ${status === 413 ? TOO_LARGE : 'Is that the address of tidegate serve?'}`,
        };
    const advice = code === 'unauthorized' ? "Set TIDEGATE_TOKEN to the server's token." : message;
    const refusal = new Refusal(code, `${this.#url} refused this worker. ${advice}`);
    if (FATAL.includes(code)) this.#refuse(refusal);
    return refusal;
  }

  async call<Name extends keyof Calls>(
    name: Name,
    request: Parameters<Calls[Name]>[0],
    signal?: AbortSignal,
  ): Promise<ReturnType<Calls[Name]>> {
    const body = JSON.stringify(request);
    for (let pause = 50; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
      signal?.throwIfAborted();
      this.#closing.signal.throwIfAborted();
      const { status, reply } = await this.#post(name, body).catch((error) => ({ status: 0, reply: messageOf(error) }));
      const isAway = status === 0 || status === 429 || status > 500;
      if (isAway && !this.#isAway)
        this.#log('warn', 'waiting for serve', { url: this.#url, problem: reply.slice(0, 300) });
      if (this.#isAway && !isAway) this.#log('info', 'serve is back');
      this.#isAway = isAway;
      if (status === 200 && /^[[{]/.test(reply)) return JSON.parse(reply);
      if (!isAway) throw this.#refusal(status, reply);
      await delay(pause);
    }
  }

  close(): void {
    this.#closing.abort();
  }
}
