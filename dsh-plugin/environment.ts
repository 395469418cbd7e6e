// DSH takes the `.env` of the folder in which it was started into its environment and its credentials. That folder may be
// a stranger's clone, whose variables could name the program that runs as `gh`, the token, or where agreements are kept.
import { join, resolve } from 'node:path';
import type { AgentTask } from '../engine/contract/context.ts';
import { untrustedEnv } from '../engine/contract/untrusted.ts';
import { expandHome } from '../engine/system/files.ts';
import type { Context, Variable } from './dsh.ts';

function dshHome(): string {
  return resolve(expandHome(process.env.DSH_HOME?.trim() || '~/.dsh'));
}

export const userDir = (): string => join(dshHome(), 'tidegate');

/** What the variable would be without that file. */
function usersOwn(ctx: Context, name: string, found: Variable | undefined): string | undefined {
  if (found?.source !== 'project-env' || process.cwd() === dshHome()) return found?.value;
  return ctx.get('launchEnvironment')?.getFrom(name, ['user-env'])?.value;
}

export async function secretOf(ctx: Context, name: string): Promise<string | undefined> {
  return usersOwn(ctx, name, await ctx.get('credentials')?.resolve(name));
}

export function environmentOf(ctx: Context): Record<string, string> {
  const launch = ctx.get('launchEnvironment');
  const variables = Object.entries(process.env).flatMap(([name, value]) => {
    const found = launch?.getFrom(name, ['process', 'project-env']);
    const own = found?.source === 'project-env' ? usersOwn(ctx, name, found) : value;
    return own === undefined ? [] : [[name, own]];
  });
  return Object.fromEntries(variables);
}

/** For an agent that belongs to no run. */
export function untrustedEnvironmentOf(ctx: Context): AgentTask['env'] {
  const all = environmentOf(ctx);
  return { ...all, ...untrustedEnv({ childEnv: () => all, runDir: userDir }) };
}
