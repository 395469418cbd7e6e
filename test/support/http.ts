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

/** It lies below the range that the system hands out by itself, so no other test gets it before it is used. */
export async function freePort(): Promise<number> {
  const port = 11_000 + Math.floor(Math.random() * 19_000);
  const probe = createServer().listen(port, '127.0.0.1');
  const isFree = await once(probe, 'listening').then(Boolean, () => false);
  await new Promise((resolve) => probe.close(resolve));
  return isFree ? port : freePort();
}
