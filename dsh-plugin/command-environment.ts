// DSH has no setting for the environment of one agent. But every tool starts its programs through the `subprocess`
// service, which takes changes to the environment, and Cordis lets a plugin stand between a service and its readers.
import { AsyncLocalStorage } from 'node:async_hooks';
import type { AgentTask } from '../engine/contract/context.ts';
import type { Agent, Context } from './dsh.ts';

type Environment = AgentTask['env'];
type Spawn = (spec: { env?: Environment }) => unknown;

/** DSH keeps these from every command, unless they are passed to it by name. */
const WITHHELD_BY_DSH = /KEY|PASSWORD|SECRET|TOKEN|^DSH_/i;

/** What each method takes for a variable that is to go. A terminal can only have it emptied. */
const REMOVED = new Map<string | symbol, string | undefined>([
  ['spawn', undefined],
  ['spawnTerminal', ''],
]);

function changesFor(env: Environment, removed: string | undefined): Environment {
  const names = Object.keys({ ...process.env, ...env }).filter((name) => !WITHHELD_BY_DSH.test(name));
  return Object.fromEntries(names.map((name) => [name, env[name] ?? removed]));
}

function spawningWith(env: Environment, subprocess: object): object {
  return new Proxy(subprocess, {
    get(service, name) {
      if (!REMOVED.has(name)) return Reflect.get(service, name);
      const spawn: Spawn = Reflect.get(service, name).bind(service);
      return ((spec) => spawn({ ...spec, env: { ...changesFor(env, REMOVED.get(name)), ...spec.env } })) as Spawn;
    },
  });
}

/** The programs that an agent's tools start get what `environmentOf` gives for it, if anything, in place of DSH's own. */
export function replaceEnvironments(ctx: Context, environmentOf: (agent?: Agent) => Environment | undefined): void {
  const current = new AsyncLocalStorage<Environment | undefined>();
  ctx.on('tools/execute', ({ agent }, next) => current.run(environmentOf(agent), next));
  ctx.on('internal/get', (_reader, name, _error, next) => {
    const env = name === 'subprocess' && current.getStore();
    return env ? spawningWith(env, next()) : next();
  });
}
