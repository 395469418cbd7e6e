import { type WebSocket, WebSocketServer } from 'ws';
import type { Live, LiveFrame } from '../../contract/live.ts';
import type { Exchange } from '../../server/http/route.ts';
import { messageOf } from '../../values/errors.ts';

const INPUT_BYTES = 1024 * 1024;
const WAITING_INPUTS = 500;
const CHECK_MS = 15_000;

/** The length of a JSON heading in four bytes, the heading, and the JPEG. */
function encode({ jpeg, ...heading }: LiveFrame): Buffer {
  const json = Buffer.from(JSON.stringify(heading));
  const length = Buffer.alloc(4);
  length.writeUInt32BE(json.length);
  return Buffer.concat([length, json, jpeg]);
}

/** A slow reader skips to the newest frame, so at most two are held for it. */
function frameSender(socket: WebSocket): (frame: LiveFrame) => void {
  let newest: LiveFrame | undefined;
  let isSending = false;
  const flush = (): void => {
    isSending = newest !== undefined;
    if (newest) socket.send(encode(newest), flush);
    newest = undefined;
  };
  return (frame) => {
    newest = frame;
    if (!isSending) flush();
  };
}

function takeInput(socket: WebSocket, apply: (input: unknown) => Promise<void>): void {
  let waiting = 0;
  socket.on('message', async (data) => {
    try {
      if (++waiting > WAITING_INPUTS) throw new Error('The page is not keeping up with the input. Wait a moment.');
      await apply(JSON.parse(data.toString()));
    } catch (error) {
      socket.send(JSON.stringify({ error: messageOf(error) }));
    } finally {
      waiting--;
    }
  });
}

/** Ends the socket when the server stops, the session ends or the reader no longer answers. */
function supervise(socket: WebSocket, { service, guard, request }: Exchange): void {
  const end = (): void => socket.terminate();
  let hasAnswered = true;
  const timer = setInterval(() => {
    if (!hasAnswered || !guard.hasToken(request)) return end();
    hasAnswered = false;
    socket.ping();
  }, CHECK_MS);
  service.closing.addEventListener('abort', end);
  socket.on('pong', () => (hasAnswered = true)).on('error', end);
  socket.once('close', () => {
    clearInterval(timer);
    service.closing.removeEventListener('abort', end);
  });
  if (service.closing.aborted) end();
}

export function accept(exchange: Exchange, live: Live, page: string): void {
  const { request, response, service } = exchange;
  const { context } = service.runtime;
  const server = new WebSocketServer({
    noServer: true,
    maxPayload: INPUT_BYTES,
    // The default would echo the first one offered, which may be the credential.
    handleProtocols: (offered) => offered.has('tidegate') && 'tidegate',
  });
  response.detachSocket(request.socket);
  server.handleUpgrade(request, request.socket, Buffer.alloc(0), (socket) => {
    const end = (): void => socket.close(1000, 'The page has closed.');
    const watching = live.watch(page, { frame: frameSender(socket), end }, context).catch(end);
    socket.once('close', async () => (await watching)?.());
    supervise(socket, exchange);
    takeInput(socket, (input) => live.input(page, input, context));
  });
}
