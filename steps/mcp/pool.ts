import { canonical, type ProjectContext, type Resource } from '../../engine/contract/index.ts';
import { Link, type ServerSettings } from './link.ts';

const IDLE_MS = 5 * 60_000;

interface Held {
  key: string;
  link: Link;
  users: number;
  idle?: NodeJS.Timeout;
}

/** The connections of one process, which steps and runs share. One that nobody uses for a while is closed. */
class Pool {
  /** By name and settings, so that an edited entry or a new secret gets a new connection. */
  readonly #current = new Map<string, Held>();
  readonly #open = new Set<Held>();
  readonly #context: ProjectContext;

  constructor(context: ProjectContext) {
    this.#context = context;
  }

  #isCurrent(held: Held): boolean {
    return this.#current.get(held.key) === held;
  }

  async #drop(held: Held): Promise<void> {
    clearTimeout(held.idle);
    if (this.#isCurrent(held)) this.#current.delete(held.key);
    await held.link.close();
    this.#open.delete(held);
  }

  /** Lends a connection, which may not be ready yet. With `release(true)`, nobody else is given it. */
  borrow(name: string, settings: ServerSettings, timeout: number): { link: Link; release(isBroken: boolean): void } {
    const key = canonical([name, settings]);
    const known = this.#current.get(key);
    const held: Held =
      known && !known.link.isClosed ? known : { key, link: new Link(settings, timeout, this.#context), users: 0 };
    this.#current.set(key, held);
    this.#open.add(held);
    clearTimeout(held.idle);
    held.users++;
    const release = (isBroken: boolean): void => {
      if (isBroken && this.#isCurrent(held)) this.#current.delete(key);
      if (--held.users > 0) return;
      held.idle = setTimeout(() => this.#drop(held), this.#isCurrent(held) ? IDLE_MS : 0).unref();
    };
    return { link: held.link, release };
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.#open].map((held) => this.#drop(held)));
  }
}

export const pool: Resource<Pool, ProjectContext> = { open: (context) => new Pool(context) };
