import { codeOf, messageOf, StepError } from '../values/errors.ts';

interface CallOptions {
  signal?: AbortSignal;
  progress?(text: string): void;
  /** Told the tokens of each model request that the call makes. */
  spend?(tokens: number): void;
}

export type Call = Required<CallOptions>;

type Methods = Record<string, { given: unknown; result: unknown }>;
export type Handlers<M extends Methods> = {
  [Name in keyof M]: (given: M[Name]['given'], call: Call) => Promise<M[Name]['result']> | M[Name]['result'];
};
export type Caller<M extends Methods> = <Name extends keyof M & string>(
  method: Name,
  given: M[Name]['given'],
  options?: CallOptions,
) => Promise<M[Name]['result']>;

export type Message = { id: number } & (
  | { type: 'call'; method: string; given: unknown }
  | { type: 'cancel' }
  | { type: 'progress'; text: string }
  | { type: 'spend'; tokens: number }
  | { type: 'result'; value: unknown }
  | { type: 'error'; code: string; message: string }
);

type Pending = CallOptions & { resolve(value: unknown): void; reject(error: unknown): void };

/** Calls in both directions between two processes of one build, which is why no message is validated. */
export class Channel<Theirs extends Methods, Ours extends Methods> {
  readonly #send: (message: Message) => void;
  readonly #handlers: Handlers<Ours>;
  readonly #pending = new Map<number, Pending>();
  readonly #serving = new Map<number, AbortController>();
  #lastId = 0;

  constructor(send: (message: Message) => void, handlers: Handlers<Ours>) {
    this.#send = send;
    this.#handlers = handlers;
  }

  readonly call: Caller<Theirs> = async (method, given, options = {}) => {
    const id = ++this.#lastId;
    const { signal } = options;
    signal?.throwIfAborted();
    const cancel = (): void => {
      this.#send({ id, type: 'cancel' });
      this.#pending.get(id)?.reject(signal?.reason);
    };
    signal?.addEventListener('abort', cancel);
    try {
      return await new Promise((resolve, reject) => {
        this.#pending.set(id, { ...options, resolve, reject });
        this.#send({ id, type: 'call', method, given });
      });
    } finally {
      this.#pending.delete(id);
      signal?.removeEventListener('abort', cancel);
    }
  };

  async #serve(id: number, method: string, given: unknown): Promise<void> {
    const controller = new AbortController();
    const progress = (text: string): void => this.#send({ id, type: 'progress', text });
    const spend = (tokens: number): void => this.#send({ id, type: 'spend', tokens });
    this.#serving.set(id, controller);
    try {
      const value = await this.#handlers[method]?.(given, { signal: controller.signal, progress, spend });
      this.#send({ id, type: 'result', value });
    } catch (error) {
      this.#send({ id, type: 'error', code: codeOf(error) ?? 'error', message: messageOf(error) });
    } finally {
      this.#serving.delete(id);
    }
  }

  receive(message: Message): void {
    const { id } = message;
    const pending = this.#pending.get(id);
    if (message.type === 'call') void this.#serve(id, message.method, message.given);
    else if (message.type === 'cancel') this.#serving.get(id)?.abort();
    else if (message.type === 'progress') pending?.progress?.(message.text);
    else if (message.type === 'spend') pending?.spend?.(message.tokens);
    else if (message.type === 'result') pending?.resolve(message.value);
    else if (message.type === 'error') pending?.reject(new StepError(message.code, message.message));
  }

  /** The other side has gone: our calls fail, and the work that we do for it ends. */
  close(cause: Error): void {
    for (const { reject } of this.#pending.values()) reject(cause);
    for (const controller of this.#serving.values()) controller.abort(cause);
  }
}
