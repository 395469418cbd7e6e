import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type * as ClientSdk from '@temporalio/client';
import { messageOf, Refusal } from '../../values/errors.ts';
import type { Locate, Settings, Workflows } from '../gateway.ts';
import { SIGNALS, WORKFLOW_TYPE, workflowIdOf } from '../protocol.ts';

const CALL_MS = 10_000;

export const load = createRequire(import.meta.url);

function pem(file: string): Buffer {
  try {
    return readFileSync(file);
  } catch (error) {
    throw new Refusal('invalid', `A file named in temporal.tls cannot be read: ${messageOf(error)}`);
  }
}

export function connectionOptions({ address, api_key: apiKey, tls }: Settings) {
  // An API key turns TLS on, unless the config turns it off.
  if (typeof tls !== 'object') return { address, apiKey, tls: tls ?? apiKey !== undefined };
  const { ca, cert, key, server_name } = tls;
  if ((cert === undefined) !== (key === undefined))
    throw new Refusal('invalid', 'temporal.tls needs both "cert" and "key", or neither.');
  return {
    address,
    apiKey,
    tls: {
      serverNameOverride: server_name,
      serverRootCACertificate: ca ? pem(ca) : undefined,
      clientCertPair: cert && key ? { crt: pem(cert), key: pem(key) } : undefined,
    },
  };
}

/** It connects on first use, so that triggers are admitted while Temporal is away. */
export async function connect(locate: Locate, settings: Settings): Promise<Workflows> {
  const { Client, Connection, WorkflowNotFoundError }: typeof ClientSdk = load(locate('client'));
  const connection = Connection.lazy(connectionOptions(settings));
  const client = new Client({ connection, namespace: settings.namespace });
  const call = async <T>(work: () => Promise<T>): Promise<T | undefined> => {
    try {
      return await client.withDeadline(Date.now() + CALL_MS, work);
    } catch (error) {
      if (error instanceof WorkflowNotFoundError) return undefined;
      const cause = error instanceof Error && error.cause ? error.cause : error;
      throw new Refusal('unavailable', `Temporal at ${settings.address} did not take a call: ${messageOf(cause)}`);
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
