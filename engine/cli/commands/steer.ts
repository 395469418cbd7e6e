import { Engine } from '../../run/durable/engine.ts';
import { passwordsNeeded } from '../../run/durable/resume.ts';
import { answerRun, cancelRun, pickQuestion, resumeRun } from '../../run/durable/steering.ts';
import { asSchema, fieldsSchema } from '../../schema/navigate.ts';
import type { RunRow } from '../../store/runs.ts';
import { findRun, projectOf } from '../find-run.ts';
import { EXIT, type Invocation } from '../invocation.ts';
import { say } from '../output.ts';
import { completed, seeThrough, whoDecides } from '../session.ts';

/** Changes a run, and then stays with it until it ends or waits. */
async function steer(
  invocation: Invocation,
  change: (engine: Engine, run: RunRow) => Promise<RunRow>,
): Promise<{ code: number; run: RunRow }> {
  const { run, stateDir } = await findRun(invocation);
  const project = projectOf(invocation, { run, stateDir });
  const engine = new Engine(project, await project.config());
  try {
    const code = await seeThrough(invocation, engine, await change(engine, run));
    const left = engine.store.runs.require(run.id);
    if (left.status === 'queued' && !engine.mayTake(left))
      say(`It goes on when ${left.supplier}, which started it, is running again.`);
    return { code, run: left };
  } finally {
    await engine.close();
  }
}

export async function resume(invocation: Invocation): Promise<number> {
  const given = { from: invocation.text('from'), reload: invocation.flag('reload'), passwords: invocation.assignments };
  const change = async (engine: Engine, run: RunRow): Promise<RunRow> => {
    const { store } = engine;
    const needed = { ...asSchema(store.plan(run.plan).main.inputs), required: passwordsNeeded(store, run, given) };
    const passwords = await completed(invocation, needed, given.passwords);
    return resumeRun(engine, run.id, { ...given, passwords, keep: engine.mayTake(run) });
  };
  return (await steer(invocation, change)).code;
}

export async function cancel(invocation: Invocation): Promise<number> {
  const { run } = await steer(invocation, (engine, { id }) => cancelRun(engine, id, whoDecides(invocation)));
  return run.status === 'cancelled' || run.ended_at === null ? EXIT.succeeded : EXIT.failed;
}

export async function approve(invocation: Invocation): Promise<number> {
  const given = invocation.assignments;
  const decide = async (engine: Engine, run: RunRow): Promise<RunRow> => {
    const { step, fields: schemas } = pickQuestion(engine.store, run, invocation.text('step'));
    const fields = await completed(invocation, fieldsSchema(schemas), given);
    return answerRun(engine, run.id, { decision: 'approved', by: whoDecides(invocation), step, fields });
  };
  return (await steer(invocation, decide)).code;
}

export async function reject(invocation: Invocation): Promise<number> {
  const decision = {
    decision: 'rejected',
    by: whoDecides(invocation),
    step: invocation.text('step'),
    reason: invocation.text('reason'),
  } as const;
  return (await steer(invocation, (engine, run) => answerRun(engine, run.id, decision))).code;
}
