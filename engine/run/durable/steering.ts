import { fieldsSchema } from '../../schema/navigate.ts';
import type { RunRow } from '../../store/runs.ts';
import type { Store } from '../../store/store.ts';
import { Refusal } from '../../values/errors.ts';
import type { JsonObject } from '../../values/json.ts';
import { admitValues } from '../inputs.ts';
import type { Answer, Wait } from '../interpreter/host.ts';
import { ownerOf } from '../interpreter/paths.ts';
import { answered } from '../journal-host.ts';
import { requestHalt } from './admission.ts';
import type { Engine } from './engine.ts';
import type { Resume } from './resume.ts';

export interface OpenQuestion {
  step: string;
  message: string;
  /** Name to JSON Schema. */
  fields: JsonObject;
  expires_at: string | null;
}

export function questionsOf(store: Store, run: RunRow): OpenQuestion[] {
  return (run.ended_at === null ? store.entries(run).questions() : []).map(({ path, output, until }) => {
    const { message, fields = {} } = output as Wait & { kind: 'person' };
    return {
      step: ownerOf(path),
      message,
      fields,
      expires_at: until === undefined ? null : new Date(until).toISOString(),
    };
  });
}

export function cancelRun(engine: Engine, id: string, by?: string): Promise<RunRow> {
  return engine.steer(id, (run) => {
    if (run.ended_at !== null && run.status !== 'cancelled')
      throw new Refusal('conflict', `The run ${id} has already ${run.status}, so there is nothing to cancel.`);
    return requestHalt(engine.store, run, {
      status: 'cancelled',
      code: 'cancelled',
      message: `The run was cancelled${by ? ` by ${by}` : ''}.`,
    });
  });
}

export type Decision = { by: string; step?: string } & (
  | { decision: 'approved'; fields: JsonObject }
  | { decision: 'rejected'; reason?: string }
);

export function pickQuestion(store: Store, run: RunRow, step: string | undefined): OpenQuestion {
  const open = questionsOf(store, run);
  const matching = open.filter(
    (question) => step === undefined || question.step === step || question.step.endsWith(`/${step}`),
  );
  const [question] = matching;
  if (question && matching.length === 1) return question;
  if (open.length === 0)
    throw new Refusal('conflict', `The run ${run.id} is not waiting for a person. Its status is ${run.status}.`);
  throw new Refusal('invalid', `Say which step you mean with --step: ${open.map((one) => one.step).join(', ')}.`);
}

/** Records a person's answer and wakes the run. An answer that comes too late wakes it too, to fail as expired. */
export async function answerRun(engine: Engine, id: string, given: Decision): Promise<RunRow> {
  const { store, runtime } = engine;
  const question = pickQuestion(store, store.runs.require(id), given.step);
  await runtime.prepare(store.plan(store.runs.require(id).plan));
  const answer: Answer =
    given.decision === 'approved'
      ? {
          decision: 'approved',
          by: given.by,
          fields: await admitValues(runtime, given.fields, fieldsSchema(question.fields), 'the fields'),
        }
      : { decision: 'rejected', by: given.by, reason: given.reason && runtime.secrets.mask(given.reason) };
  return engine.steer(id, (run) => {
    const entries = store.entries(run);
    const entry =
      run.ended_at === null ? entries.questions().find(({ path }) => ownerOf(path) === question.step) : undefined;
    if (!entry) throw new Refusal('conflict', `Someone else has just answered ${question.step}.`);
    const now = Date.now();
    entries.put(answered(entry, (entry.until ?? Infinity) < now ? { decision: 'expired' } : answer, now));
    return store.runs.update(run, {
      signals: run.signals + 1,
      ...(run.status === 'waiting' && { status: 'queued', wake_at: null }),
    });
  });
}

/** Its code is loaded only when it is called. */
export async function resumeRun(engine: Engine, id: string, resume: Resume): Promise<RunRow> {
  return (await import('./resume.ts')).requeue(engine, id, resume);
}
