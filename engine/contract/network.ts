import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import type { LookupFunction } from 'node:net';
import ipaddr from 'ipaddr.js';
import { StepError } from '../values/errors.ts';
import type { ProjectContext } from './context.ts';
import { allowHosts, allowPrivateHosts } from './sections.ts';

const bare = (host: string): string => host.replace(/^\[|\]$/g, '').toLowerCase();

export function portOf(url: URL): number {
  return Number(url.port || (url.protocol === 'https:' || url.protocol === 'wss:' ? 443 : 80));
}

function isListed(entries: readonly string[], host: string, port: number): boolean {
  return entries.some((entry) => {
    const [, name = entry, listedPort] = /^(?:\w+:\/\/)?(\[.*\]|[^:/]*)(?::(\d+))?\/?$/.exec(entry) ?? [];
    return bare(name) === host && (listedPort === undefined || Number(listedPort) === port);
  });
}

/**
 * Resolves a host once and refuses it if any of its addresses is private and not allowed. Connect through the lookup
 * function that this gives, so that a second answer from DNS cannot change the address.
 */
export async function guardHost(
  hostname: string,
  port: number,
  context: Pick<ProjectContext, 'config'>,
): Promise<LookupFunction> {
  const host = bare(hostname);
  const addresses: LookupAddress[] = await lookup(host, { all: true });
  const allowed = context.config(allowHosts);
  if (!context.config(allowPrivateHosts) && !isListed(allowed, host, port)) {
    // `localhost` is both 127.0.0.1 and ::1, and listing one of them should be enough to reach that one.
    const open = addresses.filter(({ address }) => ipaddr.process(address).range() === 'unicast');
    const listed = addresses.filter(({ address }) => isListed(allowed, address, port));
    if (listed.length > 0) return pinned(listed);
    if (open.length < addresses.length) {
      const message = `${hostname}:${port} is a private address. To reach it, add "${hostname}:${port}" to allow_hosts in tidegate.yml.`;
      throw new StepError('blocked_host', message, { permanent: true });
    }
  }
  return pinned(addresses);
}

function pinned(addresses: LookupAddress[]): LookupFunction {
  return (_host, options, done) =>
    options.all ? done(null, addresses) : done(null, addresses[0]?.address ?? '', addresses[0]?.family);
}
