// The WebSocket that carries frames, to a viewer or from a worker.
import { type WebSocket, WebSocketServer } from 'ws';
import type { LiveFrame } from '../../contract/live.ts';
import type { Exchange } from '../../server/http/route.ts';
import { Refusal } from '../../values/errors.ts';

export const CHECK_MS = 15_000;

/** The length of a JSON heading in four bytes, the heading, and the JPEG. */
function encode({ jpeg, ...heading }: LiveFrame): Buffer {
  const json = Buffer.from(JSON.stringify(heading));
  const length = Buffer.alloc(4);
  length.writeUInt32BE(json.length);
  return Buffer.concat([length, json, jpeg]);
}

export function decodeFrame<More>(data: Buffer): LiveFrame & More {
  const start = 4 + data.readUInt32BE(0);
  return { ...JSON.parse(data.toString('utf8', 4, start)), jpeg: data.subarray(start) };
}

/** A slow reader skips to the newest frame, so at most two are held for it. `more` goes into each heading. */
export function frameSender(socket: WebSocket, more = {}): (frame: LiveFrame) => void {
  let newest: LiveFrame | undefined;
  let isSending = false;
  const flush = (): void => {
    isSending = newest !== undefined;
    if (newest) socket.send(encode({ ...newest, ...more }), flush);
    newest = undefined;
  };
  return (frame) => {
    newest = frame;
    if (!isSending) flush();
  };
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

export function upgrade(exchange: Exchange, maxPayload: number, use: (socket: WebSocket) => void): void {
  const { request, response } = exchange;
  if (!('upgrade' in request && request.upgrade)) throw new Refusal('invalid', 'This path takes a WebSocket.');
  const server = new WebSocketServer({
    noServer: true,
    maxPayload,
    // The default would echo the first one offered, which may be the credential.
    handleProtocols: (offered) => offered.has('tidegate') && 'tidegate',
  });
  response.detachSocket(request.socket);
  server.handleUpgrade(request, request.socket, Buffer.alloc(0), (socket) => {
    supervise(socket, exchange);
    use(socket);
  });
}
