import { existsSync } from 'node:fs';
import { stateDirsIn, tenantOf } from '../project/folders.ts';
import { Project } from '../project/project.ts';
import type { RunRow } from '../store/runs.ts';
import { Store } from '../store/store.ts';
import { Refusal } from '../values/errors.ts';
import type { Invocation } from './invocation.ts';
import { paint, say } from './output.ts';

/** Opens a store for as long as `use` takes. */
export async function withStore<T>(stateDir: string, use: (store: Store) => T | Promise<T>): Promise<T> {
  const store = new Store(stateDir);
  try {
    return await use(store);
  } finally {
    store.close();
  }
}

/** Before a project's first run, says if its history may have stayed where the project was. */
export async function noticeMove(invocation: Invocation): Promise<void> {
  const { stateDir, homeDir } = invocation.project;
  if (tenantOf(stateDir) || !stateDirsIn(homeDir).some(tenantOf)) return;
  for (const note of await (await import('./commands/adopt.ts')).leftBehind(invocation)) say(paint('yellow', note));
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
  const others = /^[a-z0-9]{14,}$/.test(given) ? stateDirsIn(homeDir) : [];
  for (const dir of others.filter(Store.exists)) {
    // Another project's damaged store is no reason to stop looking.
    const run = await withStore(dir, (store) => store.runs.get(given)).catch(() => undefined);
    if (run) return { run, stateDir: dir };
  }
  await noticeMove(invocation);
  throw new Refusal('not_found', `There is no run "${given}". "${invocation.again('runs')}" lists them.`);
}

/** A run goes on in the folder where it started, wherever the command is typed. */
export function projectOf(invocation: Invocation, { run, stateDir }: { run: RunRow; stateDir: string }): Project {
  if (stateDir === invocation.project.stateDir) return invocation.project;
  const project = existsSync(run.project) ? new Project(run.project) : undefined;
  if (project?.stateDir === stateDir) return project;
  const adopt = `tidegate adopt "${tenantOf(stateDir)?.dir ?? stateDir}"`;
  throw new Refusal('not_found', `The run's project is no longer at ${run.project}. In its new folder, run: ${adopt}`);
}
