import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';

export type Received = Pick<IncomingMessage, 'headers'> & { method: string; url: string; body: string; bytes: Buffer };

/** A server on loopback that keeps its requests. It does not keep the test file alive. */
export async function localServer(
  handle: (request: Received, response: ServerResponse) => unknown,
  host = '127.0.0.1',
) {
  const requests: Received[] = [];
  const server = createServer(async (incoming, response) => {
    const bytes = await buffer(incoming).catch(() => undefined);
    if (!bytes) return;
    const request = {
      method: incoming.method ?? '',
      url: incoming.url ?? '',
      headers: incoming.headers,
      body: bytes.toString(),
      bytes,
    };
    requests.push(request);
    await handle(request, response);
  });
  server.on('connection', (socket) => socket.unref());
  await once(server.listen(0, host).unref(), 'listening');
  const { port } = server.address() as AddressInfo;
  const close = () => {
    server.closeAllConnections();
    return new Promise((resolve) => server.close(resolve));
  };
  return { url: `http://${host}:${port}`, address: `${host}:${port}`, port, requests, server, close };
}

export async function freePort(): Promise<number> {
  const { port, close } = await localServer(() => {});
  await close();
  return port;
}
