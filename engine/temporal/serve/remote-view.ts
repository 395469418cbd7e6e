import type { WebSocket } from 'ws';
import { decodeFrame, upgrade } from '../../console/server/socket.ts';
import { remoteViews } from '../../console/server/views.ts';
import type { Live, LiveStatus, LiveWatcher } from '../../contract/live.ts';
import type { Exchange } from '../../server/http/route.ts';
import { atMost } from '../../system/timer.ts';
import { Refusal } from '../../values/errors.ts';
import type { ViewReply, ViewRequest } from './calls.ts';

/** One worker that hangs must not keep the pages of the others off the console. */
const STATUS_MS = 3000;
const FRAME_BYTES = 64 * 2 ** 20;
const NOTHING: LiveStatus = { pages: [], visits: {} };

/** A worker's live view, over the socket that the worker has opened. */
class RemoteView implements Live {
  readonly #socket: WebSocket;
  readonly #waiting = new Map<number, (reply: Omit<ViewReply, 'id'>) => void>();
  readonly #watchers = new Map<number, LiveWatcher>();
  #ids = 0;

  constructor(socket: WebSocket) {
    this.#socket = socket;
    socket.on('message', (data: Buffer, isBinary) => {
      try {
        this.#hear(data, isBinary);
      } catch {
        socket.terminate();
      }
    });
    socket.once('close', () => {
      for (const settle of this.#waiting.values()) settle({ error: 'The worker that had this page is gone.' });
      for (const watcher of this.#watchers.values()) watcher.end();
    });
  }

  #hear(data: Buffer, isBinary: boolean): void {
    if (isBinary) {
      const { id, ...frame } = decodeFrame<{ id: number }>(data);
      this.#watchers.get(id)?.frame(frame);
      return;
    }
    const reply: ViewReply = JSON.parse(data.toString());
    if (reply.hasEnded) this.#watchers.get(reply.id)?.end();
    else this.#waiting.get(reply.id)?.(reply);
  }

  async #ask(request: ViewRequest, id = ++this.#ids): Promise<LiveStatus | undefined> {
    const { status, error } = await new Promise<Omit<ViewReply, 'id'>>((settle) => {
      this.#waiting.set(id, settle);
      this.#socket.send(JSON.stringify({ id, ...request }), (failure) => failure && settle({ error: failure.message }));
    });
    this.#waiting.delete(id);
    if (error !== undefined) throw new Refusal('invalid', error);
    return status;
  }

  async status(): Promise<LiveStatus> {
    const asking = this.#ask({ call: 'status' }).catch(() => undefined);
    return (await atMost(STATUS_MS, asking)) ?? NOTHING;
  }

  async watch(page: string, watcher: LiveWatcher): Promise<() => void> {
    const id = ++this.#ids;
    const stop = (): void => {
      this.#watchers.delete(id);
      this.#ask({ call: 'stop', watch: id }).catch(() => {});
    };
    this.#watchers.set(id, watcher);
    await this.#ask({ call: 'watch', page }, id).catch((error) => {
      stop();
      throw error;
    });
    return stop;
  }

  async input(page: string, input: unknown): Promise<void> {
    await this.#ask({ call: 'input', page, input });
  }
}

export async function acceptView(exchange: Exchange): Promise<undefined> {
  const { views } = await exchange.service.runtime.context.shared(remoteViews);
  upgrade(exchange, FRAME_BYTES, (socket) => {
    const view = new RemoteView(socket);
    views.add(view);
    socket.once('close', () => views.delete(view));
  });
  return undefined;
}
