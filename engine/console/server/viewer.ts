// A person's socket to one live page: its frames go out, and their input comes in.
import type { WebSocket } from 'ws';
import type { Live } from '../../contract/live.ts';
import type { Exchange } from '../../server/http/route.ts';
import { messageOf } from '../../values/errors.ts';
import { frameSender, upgrade } from './socket.ts';

const INPUT_BYTES = 1024 * 1024;
const WAITING_INPUTS = 500;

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

export function accept(exchange: Exchange, live: Live, page: string): void {
  const { context } = exchange.service.runtime;
  upgrade(exchange, INPUT_BYTES, (socket) => {
    const end = (): void => socket.close(1000, 'The page has closed.');
    const watching = live.watch(page, { frame: frameSender(socket), end }, context).catch(end);
    socket.once('close', async () => (await watching)?.());
    takeInput(socket, (input) => live.input(page, input, context));
  });
}
