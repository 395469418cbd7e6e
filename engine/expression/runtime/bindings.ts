/** Names in nested scopes. A child sees its parent's names, and the parent never sees the child's. */
export class Bindings<T = unknown> {
  readonly own = new Map<string, T>();
  readonly #parent: Bindings<T> | undefined;

  constructor(parent?: Bindings<T>) {
    this.#parent = parent;
  }

  get(name: string): T | undefined {
    return this.own.has(name) ? this.own.get(name) : this.#parent?.get(name);
  }

  set(name: string, value: T): this {
    this.own.set(name, value);
    return this;
  }

  child(): Bindings<T> {
    return new Bindings(this);
  }

  names(): string[] {
    return [...new Set([...(this.#parent?.names() ?? []), ...this.own.keys()])];
  }
}

/** Stands for a value that exists in principle but cannot be given. Reading it throws, even behind a guard. */
export class Unavailable {
  readonly reason: Error;

  constructor(reason: Error) {
    this.reason = reason;
  }
}

/** Puts a value on an object. An unavailable one throws however it is read, also when the whole object is copied. */
export function place(holder: object, key: string, value: unknown): void {
  const refuse = (): never => {
    throw (value as Unavailable).reason;
  };
  const content = value instanceof Unavailable ? { get: refuse } : { value };
  Object.defineProperty(holder, key, { ...content, enumerable: true, configurable: true });
}
