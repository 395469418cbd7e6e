// The seam to Temporal's SDK. Only `sdk/` touches its packages, and only this file loads `sdk/`.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { Infer } from '../contract/schema.ts';
import { sectionOf, temporal } from '../project/settings.ts';
import type { Runtime } from '../run/runtime.ts';
import type { Log } from '../server/log.ts';
import { DIST_DIR, loadEntry, PACKAGE_DIR } from '../system/package.ts';
import { parseDuration } from '../values/duration.ts';
import { codeOf, Refusal } from '../values/errors.ts';
import { type Connection, connectionOf } from './connection.ts';
import type { Ticket } from './protocol.ts';
import type { Station } from './worker/station.ts';

export type Settings = Infer<typeof temporal.schema>;

/** What `serve` does to a run's workflow. */
export interface Workflows {
  /** Signals it, and starts it first unless it is running. So doing this twice does no harm. */
  wake(ticket: Ticket): Promise<void>;
  isRunning(run: string): Promise<boolean>;
  terminate(run: string): Promise<void>;
  close(): Promise<void>;
}

export interface Polling {
  /** Settles once the worker has stopped. */
  done: Promise<unknown>;
  /** Takes no more runs, and hands back those that it has. */
  stop(): Promise<unknown>;
}

const PACKAGES = ['client', 'worker', 'workflow', 'activity'] as const;

/** Gives the file of one of the optional packages. */
export type Locate = (name: (typeof PACKAGES)[number]) => string;

export interface Access {
  locate: Locate;
  settings: Settings;
  options: Connection;
}

export interface Sdk {
  connect(access: Access): Promise<Workflows>;
  poll(access: Access, station: Station, log: Log): Promise<Polling>;
}

function locator(projectDir: string): Locate {
  const require = createRequire(import.meta.url);
  return (name) => {
    try {
      return require.resolve(`@temporalio/${name}`, { paths: [DIST_DIR, projectDir] });
    } catch (error) {
      if (codeOf(error) !== 'MODULE_NOT_FOUND') throw error;
      const peers = Object.entries(require(join(PACKAGE_DIR, 'package.json')).peerDependencies);
      const packages = peers.flatMap(([peer, range]) => (peer.startsWith('@temporalio/') ? `"${peer}@${range}"` : []));
      throw new Refusal(
        'invalid',
        `temporal.address is set, but @temporalio/${name} is not installed. In ${projectDir}, run:\n  npm install ${packages.join(' ')}`,
      );
    }
  };
}

/** Throws the command that installs them, if any is missing. */
export function requirePackages(projectDir: string): Locate {
  const locate = locator(projectDir);
  PACKAGES.forEach(locate);
  return locate;
}

export async function openGateway(runtime: Runtime) {
  const settings = await runtime.secrets.reveal(sectionOf(runtime.config, temporal));
  const locate = requirePackages(runtime.project.projectDir);
  const access = { locate, settings, options: connectionOf(settings) };
  // One that stands in the config itself is no less secret.
  if (access.options.apiKey) runtime.secrets.add('temporal.api_key', access.options.apiKey);
  const sdk = loadEntry<Sdk>('temporal');
  return {
    settings,
    connect: () => sdk.connect(access),
    poll: (station: Station, log: Log) => sdk.poll(access, station, log),
  };
}

export function ticketOf(run: string, settings: Settings): Ticket {
  const ms = (text: string): number => Math.max(1000, parseDuration(text) ?? 0);
  return { run, heartbeatMs: ms(settings.heartbeat_timeout), rejoinMs: ms(settings.rejoin_timeout) };
}
