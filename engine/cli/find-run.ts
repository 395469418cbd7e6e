import { join } from 'node:path';
import { projectsDir } from '../project/folders.ts';
import { Project } from '../project/project.ts';
import type { RunRow } from '../store/runs.ts';
import { Store } from '../store/store.ts';
import { listIfPresent } from '../system/files.ts';
import { Refusal } from '../values/errors.ts';
import type { Invocation } from './invocation.ts';

/** Opens a store for as long as `use` takes. */
export async function withStore<T>(stateDir: string, use: (store: Store) => T | Promise<T>): Promise<T> {
  const store = new Store(stateDir);
  try {
    return await use(store);
  } finally {
    store.close();
  }
}

export function lookUp({ runs }: Store, given: string): RunRow | undefined {
  const found =
    given === 'last' ? runs.list({ limit: 1 }) : runs.select('id >= ? AND id < ? LIMIT 2', given, `${given}~`);
  if (found.length > 1) throw new Refusal('invalid', `Several runs start with "${given}". Give more of the id.`);
  return given === '' ? undefined : found[0];
}

/** Finds a run by its id, the start of it, or "last". A whole id is found from any folder. */
export async function findRun(
  invocation: Invocation,
  given = invocation.subject,
): Promise<{ run: RunRow; stateDir: string }> {
  const { stateDir, homeDir } = invocation.project;
  const own = Store.exists(stateDir) ? await withStore(stateDir, (store) => lookUp(store, given)) : undefined;
  if (own) return { run: own, stateDir };
  const others = /^[a-z0-9]{14,}$/.test(given)
    ? listIfPresent(projectsDir(homeDir)).map((name) => join(projectsDir(homeDir), name))
    : [];
  for (const dir of others.filter(Store.exists)) {
    // Another project's damaged store is no reason to stop looking.
    const run = await withStore(dir, (store) => store.runs.get(given)).catch(() => undefined);
    if (run) return { run, stateDir: dir };
  }
  throw new Refusal('not_found', `There is no run "${given}". "${invocation.again('runs')}" lists them.`);
}

/** A run goes on in the folder where it started, wherever the command is typed. */
export function projectOf(invocation: Invocation, run: RunRow): Project {
  return run.project === invocation.project.projectDir ? invocation.project : new Project(run.project);
}
