import { setTimeout as delay } from 'node:timers/promises';
import { WebSocket } from 'ws';
import { CHECK_MS, frameSender } from '../../console/server/socket.ts';
import { ownViews } from '../../console/server/views.ts';
import type { ProjectContext } from '../../contract/context.ts';
import type { Live, LiveStatus } from '../../contract/live.ts';
import type { Runtime } from '../../run/runtime.ts';
import type { Log } from '../../server/log.ts';
import { messageOf } from '../../values/errors.ts';
import type { ViewReply, ViewRequest } from '../serve/calls.ts';
import type { Link } from './link.ts';

const AGAIN_MS = 2000;

/** Answers `serve` for as long as the socket is open. */
function answer(socket: WebSocket, live: Live, context: ProjectContext): void {
  const watches = new Map<number, Promise<() => void>>();
  const send = (reply: ViewReply): void => socket.send(JSON.stringify(reply));
  const stop = (id: number): void => {
    watches
      .get(id)
      ?.then((end) => end())
      .catch(() => {});
    watches.delete(id);
  };
  async function carryOut(request: ViewRequest & { id: number }): Promise<LiveStatus | undefined> {
    const { id } = request;
    if (request.call === 'status') return live.status(context);
    if (request.call === 'input') await live.input(request.page, request.input, context);
    else if (request.call === 'stop') stop(request.watch);
    else {
      const watcher = { frame: frameSender(socket, { id }), end: () => send({ id, hasEnded: true }) };
      await watches.set(id, live.watch(request.page, watcher, context)).get(id);
    }
    return undefined;
  }
  socket.on('message', (data) => {
    const request = JSON.parse(data.toString());
    carryOut(request).then(
      (status) => send({ id: request.id, status }),
      (error) => send({ id: request.id, error: messageOf(error) }),
    );
  });
  socket.once('close', () => [...watches.keys()].forEach(stop));
}

async function offer(live: Live, { context }: Runtime, link: Link, log: Log): Promise<void> {
  for (let hasWarned = false; !context.signal.aborted; await delay(AGAIN_MS)) {
    const { url, headers } = link.addressOf('view');
    const socket = new WebSocket(url, { headers });
    // `serve` pings, so a long silence is a connection that has been cut.
    const silence = setTimeout(() => socket.terminate(), 3 * CHECK_MS);
    socket.on('ping', () => silence.refresh()).on('error', () => {});
    socket.once('unexpected-response', (_, { statusCode = 0 }) => {
      if (!hasWarned && statusCode < 500) {
        log('warn', "the console cannot show this worker's pages: let the proxy pass WebSockets", { statusCode });
        hasWarned = true;
      }
      socket.terminate();
    });
    answer(socket, live, context);
    await new Promise((resolve) => socket.once('close', resolve));
    clearTimeout(silence);
  }
}

/** Lets the console show and operate this worker's pages. The worker opens the connection, so it needs no port. */
export async function offerViews(runtime: Runtime, link: Link, log: Log): Promise<void> {
  for (const live of await ownViews(runtime)) void offer(live, runtime, link, log);
}
