import { sha256 } from '../../contract/hash.ts';
import type { Lap } from '../protocol.ts';
import type { Link } from './link.ts';

const SEALED = /^\{"sealed":(\{[^}]*\})/;
const STORED = '{"stored":';
const KEPT_BYTES = 64 * 2 ** 20;

const startOf = (data: Uint8Array): string => Buffer.from(data.subarray(0, 200)).toString();

/** Keeps sealed values out of Temporal: each is stored with `serve`, and the history gets its hash. */
export class Vault {
  readonly #link: Link;
  /** A value is often read by the worker that wrote it, and then once. */
  readonly #recent = new Map<string, Uint8Array>();
  #bytes = 0;

  constructor(link: Link) {
    this.#link = link;
  }

  #take(hash: string): Uint8Array | undefined {
    const data = this.#recent.get(hash);
    this.#recent.delete(hash);
    this.#bytes -= data?.length ?? 0;
    return data;
  }

  async deposit(data: Uint8Array): Promise<Uint8Array> {
    const [, sealed] = SEALED.exec(startOf(data)) ?? [];
    if (!sealed) return data;
    const lap: Lap = JSON.parse(sealed);
    await this.#link.call('deposit', { ...lap, text: Buffer.from(data).toString() });
    const hash = sha256(data);
    this.#take(hash);
    this.#recent.set(hash, data);
    this.#bytes += data.length;
    for (const oldest of this.#recent.keys()) {
      if (this.#bytes <= KEPT_BYTES) break;
      this.#take(oldest);
    }
    return Buffer.from(JSON.stringify({ stored: { ...lap, sha256: hash } }));
  }

  async withdraw(data: Uint8Array): Promise<Uint8Array> {
    if (!startOf(data).startsWith(STORED)) return data;
    const { stored }: { stored: Lap & { sha256: string } } = JSON.parse(Buffer.from(data).toString());
    return this.#take(stored.sha256) ?? Buffer.from((await this.#link.call('withdraw', stored)).text);
  }
}
