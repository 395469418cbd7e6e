// The processes that a run's steps have left running.
import { isWrite } from '../../contract/step.ts';
import { dropLedger, liveGroups } from '../../system/ledger.ts';
import { endProcesses } from '../../system/process-tree.ts';
import type { Plan } from '../../workflow/plan.ts';
import type { RunResult } from '../interpreter/workflow.ts';
import type { Journal } from '../journal.ts';
import { bodyMarkerOf, markerOf } from '../step/context.ts';

/** A run, and the file that lists its process groups. */
export type Tracked = { id: string; ledger: string };

/**
 * Ends the processes of the steps that the last owner left unfinished. One that cannot be ended, as under `sudo`, is
 * waited for while `isWanted`, so that its step does not run twice at once.
 */
export async function endInterrupted(
  { id, ledger }: Tracked,
  journal: Pick<Journal, 'log'>,
  paths: readonly string[],
  isWanted: () => boolean,
): Promise<void> {
  const markers = paths.map((path) => markerOf(id, path));
  let left = await endProcesses(markers, liveGroups(ledger, markers));
  if (left.length > 0) {
    const text = `Waiting for what an interrupted step left running, which this user cannot end: process ${left.map(({ pid }) => pid).join(', ')}.\n`;
    journal.log({ path: paths[0] ?? '', at: Date.now(), stream: 'log', text });
  }
  while (left.length > 0 && isWanted())
    left = await endProcesses(
      markers,
      left.map(({ group }) => group),
    );
}

/** Steps that had finished before a cancel or a timeout may have left processes in the background. */
export async function tidyUp({ id, ledger }: Tracked, plan: Plan, { status, error }: RunResult): Promise<void> {
  if (plan.effect === 'pure') return;
  const markers = [bodyMarkerOf(id)];
  if ((status === 'cancelled' || error?.code === 'timeout') && isWrite(plan.effect))
    await endProcesses(markers, liveGroups(ledger, markers));
  dropLedger(ledger);
}
