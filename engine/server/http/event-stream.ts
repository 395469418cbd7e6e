import type { Exchange } from './route.ts';

const KEEP_ALIVE_MS = 15_000;
/** A reader this far behind is dropped, rather than held in memory. It can connect again. */
const BACKLOG_BYTES = 16 * 1024 * 1024;

export interface EventStream {
  send(event: string, data: unknown): void;
  /** Whether the reader has fallen behind, so that a source that can wait should. */
  readonly isBehind: boolean;
  readonly isClosed: boolean;
  onClose(listener: () => void): void;
  end(): void;
}

/** Answers with server-sent events. The stream ends when the reader leaves or the server shuts down. */
export function openEventStream({ response, service }: Exchange): EventStream {
  response.writeHead(200, {
    'content-type': 'text/event-stream',
    'cache-control': 'no-store',
    'x-accel-buffering': 'no',
  });
  const isClosed = (): boolean => response.writableEnded || response.destroyed;
  const write = (text: string): void => {
    if (response.writableLength > BACKLOG_BYTES) response.destroy();
    else if (!isClosed()) response.write(text);
  };
  write(': open\n\n');
  const timer = setInterval(() => write(':\n\n'), KEEP_ALIVE_MS);
  const end = (): void => void response.end();
  service.closing.addEventListener('abort', end);
  response.once('close', () => {
    clearInterval(timer);
    service.closing.removeEventListener('abort', end);
  });
  return {
    send: (event, data) => write(`event: ${event}\ndata: ${JSON.stringify(data)}\n\n`),
    get isBehind() {
      return response.writableNeedDrain;
    },
    get isClosed() {
      return isClosed();
    },
    onClose: (listener) => response.once('close', listener),
    end,
  };
}
