import { connect } from 'node:net';
import { TOKEN, times } from './rig.ts';

export interface Load {
  port: number;
  path: string;
  body: string;
  /** A part of every good reply. */
  expect: string;
  clients: number;
  /** It ends at whichever of these comes first. */
  ms: number;
  requests: number;
}

/** Gives the good replies a second. It speaks HTTP over bare sockets, since a heavier client would take the server's CPU. */
export async function load({ port, path, body, expect, clients, ms, requests }: Load): Promise<number> {
  const headers = `Host: 127.0.0.1:${port}\r\nAuthorization: Bearer ${TOKEN}\r\nContent-Type: application/json\r\nContent-Length: ${body.length}`;
  const request = `POST ${path} HTTP/1.1\r\n${headers}\r\n\r\n${body}`;
  const start = performance.now();
  let [sent, done] = [0, 0];
  const client = (): Promise<void> =>
    new Promise((resolve, reject) => {
      const socket = connect({ port, host: '127.0.0.1', noDelay: true })
        .setEncoding('latin1')
        .on('error', reject)
        .on('close', () => resolve());
      const next = (): unknown =>
        sent++ < requests && performance.now() - start < ms ? socket.write(request) : socket.end();
      let reply = '';
      socket.on('data', (chunk) => {
        reply += chunk;
        const end = reply.indexOf('\r\n\r\n');
        if (end < 0 || reply.length < end + 4 + Number(/content-length: (\d+)/i.exec(reply)?.[1])) return;
        if (!reply.includes(expect)) socket.destroy(new Error(`A reply lacks ${expect}: ${reply}`));
        reply = '';
        done++;
        next();
      });
      next();
    });
  await Promise.all(times(clients, client));
  return done / ((performance.now() - start) / 1000);
}
