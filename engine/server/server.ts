import type { Project } from '../project/project.ts';
import { sectionOf, server, temporal } from '../project/settings.ts';
import { atMost } from '../system/timer.ts';
import { Guard, loadToken } from './http/guard.ts';
import { type Listener, listen } from './http/listener.ts';
import type { Route, Site } from './http/route.ts';
import { McpEndpoint, type McpOptions } from './mcp/endpoint.ts';
import { Metrics } from './metrics.ts';
import { HOOK_ROUTES, ROUTES } from './routes.ts';
import { Service, type ServiceOptions } from './service.ts';

const LAST_REPLIES_MS = 1000;

export interface Address {
  host: string;
  port: number;
}

export interface ServerOptions extends ServiceOptions, Partial<Address>, Pick<Site, 'frameOrigins'> {
  /** A second listener that has only `/hooks`. */
  hooks?: Address;
  mcp?: McpOptions;
  /** Further routes of the main listener. */
  routes?: readonly Route[];
}

export interface RunningServer extends Site {
  url: string;
  hooksUrl?: string;
  /** Drains, and then closes the listeners and the store. */
  close(): Promise<void>;
}

async function stop(service: Service, listeners: readonly Listener[]): Promise<void> {
  const closed = listeners.map(({ server }) => new Promise((resolve) => server.close(resolve)));
  await service.drain();
  service.feed.releaseWaiters();
  const sweep = setInterval(() => listeners.map(({ server }) => server.closeIdleConnections()), 20);
  await atMost(LAST_REPLIES_MS, Promise.all(closed));
  clearInterval(sweep);
  for (const { server } of listeners) server.closeAllConnections();
  await service.close();
}

/** Listens first, so that a server that cannot have its port has taken no run and fired no trigger. */
export async function startServer(project: Project, options: ServerOptions): Promise<RunningServer> {
  const { host = '127.0.0.1', hooks } = options;
  const service = await Service.open(project, options);
  service.mcp = new McpEndpoint(service, options.mcp);
  const listeners: Listener[] = [];
  try {
    // Workers have no services but their own, so the runs of a program that supplies some stay with it.
    const hasWorkers = !options.services && sectionOf(service.runtime.config, temporal).address !== undefined;
    const dispatcher = hasWorkers && (await (await import('../temporal/serve/dispatcher.ts')).Dispatcher.open(service));
    const site = {
      service,
      guard: new Guard(service, await loadToken(service), host),
      metrics: new Metrics(service),
      frameOrigins: options.frameOrigins,
    };
    const main = await listen(
      site,
      [...ROUTES, ...(options.routes ?? [])],
      host,
      options.port ?? sectionOf(service.runtime.config, server).port,
    );
    listeners.push(main);
    if (hooks) listeners.push(await listen(site, HOOK_ROUTES, hooks.host, hooks.port));
    await service.arm(main.url.replace(/\/\/(0\.0\.0\.0|\[::\])/, '//127.0.0.1'));
    await service.begin();
    if (dispatcher) dispatcher.begin(service.scheduler.admitter.baseUrl);
    return { ...site, url: main.url, hooksUrl: listeners[1]?.url, close: () => stop(service, listeners) };
  } catch (error) {
    await stop(service, listeners);
    throw error;
  }
}
