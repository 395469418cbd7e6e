import { join } from 'node:path';
import type * as ActivitySdk from '@temporalio/activity';
import type * as ClientSdk from '@temporalio/client';
import type * as WorkerSdk from '@temporalio/worker';
import type { Log } from '../../server/log.ts';
import { DIST_DIR } from '../../system/package.ts';
import { atMost } from '../../system/timer.ts';
import { messageOf } from '../../values/errors.ts';
import { connectionFailure } from '../connection.ts';
import { type Access, type Locate, type Polling, ticketOf } from '../gateway.ts';
import { type Activities, queueOf, SIGNALS, seal } from '../protocol.ts';
import type { Station } from '../worker/station.ts';
import { load } from './client.ts';

/** Runs are limited, and their steps are not. So a worker that takes no step is dead, and never merely busy. */
const STEP_SLOTS = 100_000;
/** After the drain, the last replies to Temporal get this long. */
const LAST_REPLIES_MS = 10_000;
/**
 * The SDK allows 5s, which is too little to replay a journal of 100,000 steps. It does not document this option, but its
 * documented `debugMode` would replay on the thread that sends the heartbeats.
 */
const SANDBOX = { isolateExecutionTimeout: '10m' };

/** The SDK records a stack for each promise, for a query that we do not use. That is most of the cost of a replay. */
const NO_STACKS = 'data:text/javascript,Error.stackTraceLimit = 0';

/** Does to a value what the codec does to its payload. */
async function through<T>(value: T, change: (data: Uint8Array) => Promise<Uint8Array>): Promise<T> {
  return JSON.parse(new TextDecoder().decode(await change(Buffer.from(JSON.stringify(value)))));
}

function activitiesOf(locate: Locate, client: ClientSdk.Client, station: Station, beatMs: number): Activities {
  const { Context }: typeof ActivitySdk = load(locate('activity'));
  const { vault } = station;
  async function beating<T>(work: (context: ActivitySdk.Context) => Promise<T>): Promise<T> {
    const context = Context.current();
    const timer = setInterval(() => context.heartbeat(), beatMs);
    return work(context).finally(() => clearInterval(timer));
  }
  return {
    stay: (ticket) =>
      beating(({ info, cancellationSignal }) => {
        const workflow = client.workflow.getHandle(
          info.workflowExecution?.workflowId ?? '',
          info.workflowExecution?.runId,
        );
        return station.host(ticket, {
          epoch: ticket.epoch,
          signal: cancellationSignal,
          page: (entries) => workflow.signal(SIGNALS.page, seal(ticket, entries)),
          opened: (opening) => workflow.signal(SIGNALS.opened, seal(ticket, opening)),
          drain: () => workflow.signal(SIGNALS.drain),
        });
      }),
    // A codec would wait for `serve` outside the activity, where no heartbeat is sent.
    step: (stored) =>
      beating(async () => {
        const { sealed, value } = await through(stored, (data) => vault.withdraw(data));
        return through(seal(sealed, await station.exchange(sealed, value)), (data) => vault.deposit(data));
      }),
  };
}

type Codec = NonNullable<ClientSdk.DataConverter['payloadCodecs']>[number];
type Payloads = Parameters<Codec['encode']>[0];

function codecOf({ vault }: Station): Codec {
  const each = (change: (data: Uint8Array) => Promise<Uint8Array>) => (payloads: Payloads) =>
    Promise.all(
      payloads.map(async (one) => (one.data?.length ? { metadata: one.metadata, data: await change(one.data) } : one)),
    );
  return { encode: each((data) => vault.deposit(data)), decode: each((data) => vault.withdraw(data)) };
}

function installRuntime({ Runtime, DefaultLogger }: typeof WorkerSdk, log: Log): void {
  Runtime.install({
    shutdownSignals: [],
    logger: new DefaultLogger('WARN', ({ level, message, meta }) => {
      // Each of our queues has only workflows or only activities.
      if (/^No \w+ registered/.test(message)) return;
      log(level === 'ERROR' ? 'error' : 'warn', `temporal: ${message}`, {
        workflow: meta?.workflowId,
        problem: meta?.error && messageOf(meta.error),
      });
    }),
    telemetryOptions: { logging: { filter: { core: 'ERROR', other: 'ERROR' }, forward: {} } },
  });
}

export async function poll({ locate, settings, options }: Access, station: Station, log: Log): Promise<Polling> {
  const sdk: typeof WorkerSdk = load(locate('worker'));
  const { Client }: typeof ClientSdk = load(locate('client'));
  installRuntime(sdk, log);
  const refuse = (error: unknown) => Promise.reject(connectionFailure(options, error));
  const connection = await sdk.NativeConnection.connect(options).catch(refuse);
  const workflowBundle = await sdk.bundleWorkflowCode({
    workflowsPath: join(DIST_DIR, 'temporal-workflow.js'),
    logger: sdk.Runtime.instance().logger,
    // The packages may lie in the project folder, where a search from our own would not find them.
    webpackConfigHook(config) {
      config.resolve?.modules?.push(locate('workflow').replace(/[\\/]@temporalio[\\/]workflow[\\/].*$/, ''));
      return { ...config, entry: [NO_STACKS, ...[config.entry].flat().map(String)] };
    },
  });
  const { namespace, task_queue: queue } = settings;
  const dataConverter = { payloadCodecs: [codecOf(station)] };
  const beatMs = ticketOf('', settings).heartbeatMs / 5;
  const activities = activitiesOf(locate, new Client({ connection, namespace, dataConverter }), station, beatMs);
  const common = { connection, namespace, identity: station.id, maxHeartbeatThrottleInterval: beatMs };
  const create = (own: WorkerSdk.WorkerOptions) => sdk.Worker.create({ ...common, ...own }).catch(refuse);
  const workflows = await create({
    taskQueue: queue,
    workflowBundle,
    dataConverter,
    stickyQueueScheduleToStartTimeout: '2s',
    // A history that another version wrote may not replay. `serve` then starts the workflow anew, from the journal.
    workflowFailureErrorTypes: { '*': ['NondeterminismError'] },
    ...SANDBOX,
  });
  const own = await create({
    taskQueue: queueOf(queue, station.id),
    activities,
    maxConcurrentActivityTaskExecutions: STEP_SLOTS,
  });
  const shared = await create({
    taskQueue: queueOf(queue),
    activities,
    maxConcurrentActivityTaskExecutions: station.slots,
    shutdownGraceTime: '1d',
  });
  const halt = (worker: WorkerSdk.Worker): void => void (worker.getState() === 'RUNNING' && worker.shutdown());
  const done = Promise.all([workflows.run(), own.run(), shared.run()]).then(() => connection.close(), refuse);
  return {
    done,
    async stop() {
      halt(shared);
      // The runs that are leaving still need their workflow tasks and their last steps.
      await station.drain();
      [own, workflows].forEach(halt);
      return atMost(LAST_REPLIES_MS, done);
    },
  };
}
