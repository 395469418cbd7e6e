import { randomBytes } from 'node:crypto';
import { sha256 } from '../../contract/hash.ts';
import type { Store } from '../../store/store.ts';

const LIFETIME_MS = 30 * 86_400_000;
const KEPT = 200;

/**
 * The keys that browsers hold in place of the token. They travel in a header and never in a cookie, since a browser
 * sends a cookie of 127.0.0.1 to every port there. Only a hash of key and token is stored, so a new token ends them all.
 */
export class Sessions {
  readonly #store: Store;
  readonly #token: string;

  constructor(store: Store, token: string) {
    this.#store = store;
    this.#token = token;
  }

  get #items() {
    return this.#store.items('sessions');
  }

  #nameOf(key: string): string {
    return sha256(`${this.#token}\0${key}`);
  }

  open(): { key: string; expires_at: string } {
    const key = randomBytes(32).toString('base64url');
    const until = Date.now() + LIFETIME_MS;
    this.#store.db.write(() => {
      const newestFirst = [...this.#items.all()].sort(([, a], [, b]) => Number(b) - Number(a));
      for (const [name] of newestFirst.slice(KEPT - 1)) this.#items.delete(name);
      this.#items.set(this.#nameOf(key), until);
    });
    return { key, expires_at: new Date(until).toISOString() };
  }

  has(key: string): boolean {
    return Number(this.#items.get(this.#nameOf(key))) > Date.now();
  }

  close(key: string): void {
    this.#store.db.write(() => this.#items.delete(this.#nameOf(key)));
  }
}
