import type { Readable, Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { wholeLines } from '../../contract/lines.ts';
import { liveServer } from '../../run/durable/owner.ts';
import { nextTurn, pause } from '../../system/timer.ts';
import { LIMITS } from '../../values/limits.ts';
import type { Service } from '../service.ts';
import { Connection } from './connection.ts';
import { McpEndpoint } from './endpoint.ts';
import { MODEL_TRIGGER } from './follow.ts';

const POLL_MS = 50;
/** A run that sleeps longer is left in the store for the next process. */
const AWAITED_SLEEP_MS = 15 * 60_000;

/** Whether a model's run would stand still if this process left now. */
function isNeeded({ engine, store }: Service): boolean {
  if (engine.executions.size > 0) return true;
  if (liveServer(store, engine.supplier)) return false;
  const live = store.runs.selectLive('ended_at IS NULL');
  const isMoving = live.some(({ status, lease_until }) => status === 'running' && (lease_until ?? 0) > Date.now());
  return live
    .filter((run) => run.trigger === MODEL_TRIGGER && engine.mayTake(run))
    .some(({ status, holds, wake_at, paused_at }) =>
      status === 'queued'
        ? holds === 1 || isMoving
        : paused_at === null && (wake_at ?? Infinity) < Date.now() + AWAITED_SLEEP_MS,
    );
}

/** Serves one client until its input ends, and then stays until the runs of models have come to rest. */
export async function serveStdio(service: Service, input: Readable, output: Writable): Promise<void> {
  const connection = new Connection(service, new McpEndpoint(service));
  const lines = input.pipe(wholeLines(LIMITS.requestBytes));
  const transport = new StdioServerTransport(lines, output, { maxBufferSize: LIMITS.requestBytes });
  const gone = new Promise<void>((resolve) => {
    transport.onclose = resolve;
    service.closing.addEventListener('abort', () => resolve());
    lines.once('end', resolve);
    input.once('error', () => resolve());
  });
  transport.onerror = ({ message }) => service.log('warn', 'a message cannot be read', { problem: message });
  output.on('error', connection.leave);
  await connection.connect(transport);
  await gone;
  // A client may close its end once it has sent its last request, and still wait for the answers.
  do await pause(POLL_MS);
  while (connection.calls.size > 0);
  await nextTurn();
  await transport.close();
  input.unpipe(lines);
  await finished(output.end()).catch(() => {});
  while (!service.closing.aborted && isNeeded(service)) await pause(4 * POLL_MS);
}
