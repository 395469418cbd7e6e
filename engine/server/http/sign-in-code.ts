import { randomBytes } from 'node:crypto';
import { sameSecret } from '../../contract/signatures.ts';

export const CODE_MINUTES = 15;

/** What the printed link carries. Standard output may be kept in a system's log, so it must soon be worth nothing. */
export class SignInCode {
  #code = '';
  #until = 0;

  issue(): string {
    this.#code = randomBytes(32).toString('base64url');
    this.#until = Date.now() + CODE_MINUTES * 60_000;
    return this.#code;
  }

  matches(given: string | undefined): boolean {
    return Date.now() < this.#until && sameSecret(given, this.#code);
  }

  /** Whether it matches, which it then never does again. */
  redeem(given: string | undefined): boolean {
    if (!this.matches(given)) return false;
    this.#until = 0;
    return true;
  }
}
