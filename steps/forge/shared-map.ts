import type { ProjectContext, Resource } from '../../engine/contract/index.ts';

/** Declares a map that the steps and polls of one engine share, and gives the way to it. */
export function sharedMap<T>(): (context: ProjectContext) => Promise<Map<string, T>> {
  const resource: Resource<{ map: Map<string, T> }, ProjectContext> = { open: () => ({ map: new Map(), close() {} }) };
  return async (context) => (await context.shared(resource)).map;
}
