import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { hasLeft, identityOf, setTenant, stateDirsIn, tenantOf } from '../../project/folders.ts';
import { type Project, workflowsIn } from '../../project/project.ts';
import { settleIn } from '../../project/settle.ts';
import { isAbandoned, liveServer } from '../../run/durable/owner.ts';
import { Store } from '../../store/store.ts';
import { Refusal } from '../../values/errors.ts';
import { withStore } from '../find-run.ts';
import { EXIT, type Invocation } from '../invocation.ts';
import { counted, print } from '../output.ts';

const summaryOf = ({ runs }: Store): string =>
  `${counted(runs.count('1'), 'run')}, ${runs.count('ended_at IS NULL')} not ended`;

/** Whether a link beside this folder, or beside its parent, leads to it, as one does that is repointed at each release. */
function isLinkedTo(dir: string): boolean {
  return [dirname(dir), dirname(dirname(dir))].some((parent) => {
    try {
      const links = readdirSync(parent, { withFileTypes: true }).filter((entry) => entry.isSymbolicLink());
      return links
        .map(({ name }) => join(parent, name))
        .some((link) => existsSync(link) && realpathSync.native(link) === dir);
    } catch {
      // This user may not list that folder.
      return false;
    }
  });
}

/** A sentence on each history that may be this project's: its folder has gone or was replaced, and it ran a workflow that is here. */
export async function leftBehind(invocation: Invocation): Promise<string[]> {
  const { homeDir, projectDir, stateDir: own, workflowsDir } = invocation.project;
  // Every project starts with `hello`.
  const names = JSON.stringify([...workflowsIn(workflowsDir).keys()].filter((name) => name !== 'hello'));
  const identity = identityOf(projectDir);
  const notes: string[] = [];
  for (const stateDir of stateDirsIn(homeDir).filter((dir) => dir !== own && Store.exists(dir))) {
    const tenant = tenantOf(stateDir);
    const isSame = identity !== '' && tenant?.identity === identity;
    if (!tenant || tenant.former.includes(projectDir)) continue;
    const isReplaced = dirname(tenant.dir) === dirname(projectDir) && isLinkedTo(projectDir);
    if (!(isSame || isReplaced || hasLeft(tenant))) continue;
    const isAlike = (store: Store): boolean =>
      isSame ||
      basename(tenant.dir) === basename(projectDir) ||
      store.db.get('SELECT 1 FROM runs WHERE workflow IN (SELECT value FROM json_each(?)) LIMIT 1', names) !==
        undefined;
    // Another project's damaged store is not this one's concern.
    const summary = await withStore(stateDir, (store) => isAlike(store) && summaryOf(store)).catch(() => false);
    if (!summary) continue;
    const command = invocation.again(`adopt "${tenant.dir}"`);
    notes.push(
      `If this project was at ${tenant.dir}, its state (${summary}) has stayed behind. Take it over with: ${command}`,
    );
  }
  return notes;
}

function refuseIfBusy(store: Store): void {
  const isRunning = store.runs.select("status = 'running' AND ended_at IS NULL").some((run) => !isAbandoned(run));
  if (liveServer(store) || isRunning)
    throw new Refusal('conflict', `A server or a run is using ${store.dir}. End it, and try again.`);
}

/** What the project has stored since its move is kept, under a name that no folder has. */
async function setAside({ stateDir, projectDir }: Project, invocation: Invocation): Promise<void> {
  const tenant = tenantOf(stateDir);
  if (!tenant) return;
  const summary = await withStore(stateDir, (store) => {
    refuseIfBusy(store);
    return summaryOf(store);
  });
  const dir = `${tenant.dir}.before-${Date.now()}`;
  setTenant(stateDir, { dir, identity: '', former: [projectDir, ...tenant.former] });
  print(`The state that it had here (${summary}) is set aside. To go back: ${invocation.again(`adopt "${dir}"`)}`);
}

export async function adopt(invocation: Invocation): Promise<number> {
  const { project } = invocation;
  const from = resolve(invocation.subject);
  const stateDir = stateDirsIn(project.homeDir).find((dir) => dir === from || tenantOf(dir)?.dir === from);
  if (!stateDir || !Store.exists(stateDir)) {
    const notes = await leftBehind(invocation);
    throw new Refusal('not_found', [`No state is kept for a project at ${from}.`, ...notes].join('\n'));
  }
  await withStore(stateDir, async (store) => {
    refuseIfBusy(store);
    if (stateDir !== project.stateDir) await setAside(project, invocation);
    settleIn(store, project.projectDir);
    print(`This project now has the state of ${from}: ${summaryOf(store)}.`);
  });
  return EXIT.succeeded;
}
