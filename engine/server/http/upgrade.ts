import { IncomingMessage, ServerResponse } from 'node:http';

const WANTS_UPGRADE = Symbol('wants upgrade');

/**
 * Once a server listens for upgrades, Node gives it every request that offers one, without its body. Java's client and
 * `curl --http2` offer h2c on ordinary requests, so only a WebSocket counts as an upgrade here.
 */
export class Request extends IncomingMessage {
  declare [WANTS_UPGRADE]: boolean;

  get upgrade(): boolean {
    return Boolean(this[WANTS_UPGRADE]) && this.headers.upgrade?.toLowerCase() === 'websocket';
  }

  set upgrade(wanted: boolean) {
    this[WANTS_UPGRADE] = wanted;
  }
}

/** Lets a WebSocket's handshake pass the usual routes and checks. A route that accepts it detaches the socket. */
export function responseTo(request: IncomingMessage): ServerResponse {
  const { socket } = request;
  const response = new ServerResponse(request);
  response.shouldKeepAlive = false;
  response.assignSocket(socket);
  socket.on('error', () => socket.destroy());
  return response.once('finish', () => socket.destroySoon());
}
