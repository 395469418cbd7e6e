import type { Candidate } from '../../run/durable/admission.ts';
import { submit } from '../../run/durable/attend.ts';
import { Engine } from '../../run/durable/engine.ts';
import type { Runtime } from '../../run/runtime.ts';
import { asSchema } from '../../schema/navigate.ts';
import { candidateFor } from '../../triggers/candidate.ts';
import type { HashedPlan } from '../../workflow/plan.ts';
import { noticeMove } from '../find-run.ts';
import { EXIT, type Invocation } from '../invocation.ts';
import { printJson, say } from '../output.ts';
import { completed, seeThrough } from '../session.ts';

/** Undefined when the event does not pass the trigger, which has then been reported. */
export async function candidateOf(
  invocation: Invocation,
  runtime: Runtime,
  plan: HashedPlan,
): Promise<Candidate | undefined> {
  const given = invocation.assignments;
  const schema = asSchema(plan.plan.main.inputs);
  if (invocation.text('event') === undefined && invocation.text('delivery') === undefined) {
    return candidateFor(runtime, plan, await completed(invocation, schema, given), 'cli');
  }
  const result = await (await import('../event.ts')).candidateFromOptions(invocation, runtime, plan);
  if (!('filtered' in result)) return result;
  say(`This event starts no run: ${result.filtered}`);
  if (invocation.flag('json')) {
    printJson({
      run: null,
      workflow: plan.plan.main.name,
      status: 'cancelled',
      outputs: {},
      error: { step: '', code: 'filtered', message: result.filtered },
    });
  }
  return undefined;
}

export async function run(invocation: Invocation): Promise<number> {
  const { project } = invocation;
  const plan = await project.plan(project.fileOf(invocation.subject));
  await noticeMove(invocation);
  if (invocation.flag('dry-run')) return (await import('./dry-run.ts')).runDry(invocation, plan);
  const engine = new Engine(project, await project.config());
  try {
    const candidate = await candidateOf(invocation, engine.runtime, plan);
    if (!candidate) return EXIT.succeeded;
    const stored = submit(engine, candidate);
    // The id is what a person resumes with after a crash, so it is shown only once it is on disk.
    await engine.store.db.committed();
    if (!invocation.flag('quiet')) say(`Run ${stored.id} of ${stored.workflow}`);
    return await seeThrough(invocation, engine, stored);
  } finally {
    await engine.close();
  }
}
