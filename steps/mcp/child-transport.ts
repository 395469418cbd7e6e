import { once } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { ReadBuffer, serializeMessage } from '@modelcontextprotocol/sdk/shared/stdio.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { JSONRPCMessage } from '@modelcontextprotocol/sdk/types.js';
import { LIMITS, megabytes, type Spawned } from '../../engine/contract/index.ts';
import { wholeLines } from '../../engine/contract/lines.ts';

const MESSAGE_BYTES = 2 * LIMITS.outputBytes;
const KEPT_CHARACTERS = 20_000;
/** A server gets this long to act on a last cancel and on the end of its input. */
const EXIT_MS = 500;

/** The SDK's own transport starts the process itself, and ends only that one. The engine's ends the whole tree. */
export class ChildTransport implements Transport {
  onclose?: () => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** The end of its standard error, which says why a server died. */
  lastWords = '';
  readonly #spawned: Spawned;
  readonly #buffer = new ReadBuffer({ maxBufferSize: 2 * MESSAGE_BYTES });
  #closing: Promise<void> | undefined;

  constructor(spawned: Spawned) {
    this.#spawned = spawned;
  }

  #note(text: string): void {
    this.lastWords = (this.lastWords + text).slice(-KEPT_CHARACTERS);
  }

  #take(lines: Buffer): void {
    if (lines.length > MESSAGE_BYTES) {
      this.#note(`\nA message is past the limit of ${megabytes(MESSAGE_BYTES)}.`);
      this.#spawned.child.stdout?.destroy();
      void this.close();
    } else {
      this.#buffer.append(lines);
      while (this.#deliver());
    }
  }

  #deliver(): boolean {
    try {
      const message = this.#buffer.readMessage();
      // The SDK handles a notification a moment after it comes, and by then must not have seen the result.
      if (message) setImmediate(() => this.onmessage?.(message));
      return message !== null;
    } catch {
      // Many servers print a banner or their log among the messages.
      return true;
    }
  }

  async start(): Promise<void> {
    const { child } = this.#spawned;
    child.stdout?.pipe(wholeLines(MESSAGE_BYTES)).on('data', (lines) => this.#take(lines));
    child.stderr?.setEncoding('utf8').on('data', (text) => this.#note(text));
    child.once('exit', () => void this.close());
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#spawned.child.stdin?.write(serializeMessage(message));
  }

  async #end(): Promise<void> {
    const { child, close } = this.#spawned;
    const closed = once(child, 'close', { signal: AbortSignal.timeout(EXIT_MS) }).catch(() => {});
    child.stdin?.end();
    await closed;
    await close();
    await nextTurn();
    this.onclose?.();
  }

  close(): Promise<void> {
    this.#closing ??= this.#end();
    return this.#closing;
  }
}
