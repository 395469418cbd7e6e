import { createRequire } from 'node:module';
import { setTimeout as delay } from 'node:timers/promises';
import type * as ClientSdk from '@temporalio/client';
import { connectionFailure } from '../connection.ts';
import type { Access, Workflows } from '../gateway.ts';
import { SIGNALS, WORKFLOW_TYPE, workflowIdOf } from '../protocol.ts';

const CALL_MS = 10_000;
/** After a call that failed, so that a server that refuses is not asked many times a second. */
const PAUSE_MS = 1000;

export const load = createRequire(import.meta.url);

/** It connects on first use, so that triggers are admitted while Temporal is away. */
export async function connect({ locate, settings, options }: Access): Promise<Workflows> {
  const { Client, Connection, WorkflowNotFoundError }: typeof ClientSdk = load(locate('client'));
  // The SDK's own retries would go on until the deadline, and then report that in place of the cause.
  const connection = Connection.lazy({ ...options, interceptors: [] });
  const client = new Client({ connection, namespace: settings.namespace });
  const call = async <T>(work: () => Promise<T>): Promise<T | undefined> => {
    try {
      return await client.withDeadline(Date.now() + CALL_MS, work);
    } catch (error) {
      if (error instanceof WorkflowNotFoundError) return undefined;
      await delay(PAUSE_MS, undefined, { ref: false });
      throw connectionFailure(options, error);
    }
  };
  const handle = (run: string) => client.workflow.getHandle(workflowIdOf(run));
  return {
    async wake(ticket) {
      await call(() =>
        client.workflow.signalWithStart(WORKFLOW_TYPE, {
          workflowId: workflowIdOf(ticket.run),
          taskQueue: settings.task_queue,
          workflowTaskTimeout: ticket.heartbeatMs,
          args: [ticket],
          signal: SIGNALS.wake,
        }),
      );
    },
    isRunning: async (run) => (await call(() => handle(run).describe()))?.status.name === 'RUNNING',
    terminate: async (run) => void (await call(() => handle(run).terminate('Its run has been deleted.'))),
    close: () => connection.close(),
  };
}
