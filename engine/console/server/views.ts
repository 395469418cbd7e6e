import type { ProjectContext, Resource } from '../../contract/context.ts';
import type { Live } from '../../contract/live.ts';
import { loadFamily } from '../../project/catalog.ts';
import type { Runtime } from '../../run/runtime.ts';

/** The live views of this process's families. */
export async function ownViews({ project }: Runtime): Promise<Live[]> {
  const names = Object.entries(project.catalog.families).flatMap(([name, { live }]) => (live ? [name] : []));
  return (await Promise.all(names.map(loadFamily))).flatMap(({ live }) => live ?? []);
}

/** Those that workers have connected. */
export const remoteViews: Resource<{ views: Set<Live> }, ProjectContext> = {
  open: () => ({ views: new Set(), close() {} }),
};
