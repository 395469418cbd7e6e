import { relocated } from '../../project/folders.ts';
import { asSchema, fieldsSchema } from '../../schema/navigate.ts';
import type { RunRow } from '../../store/runs.ts';
import type { Store } from '../../store/store.ts';
import { Refusal } from '../../values/errors.ts';
import type { JsonObject } from '../../values/json.ts';
import { admitValues } from '../inputs.ts';
import type { Answer, Wait } from '../interpreter/host.ts';
import { ownerOf } from '../interpreter/paths.ts';
import type { Entry } from '../journal.ts';
import { answered } from '../journal-host.ts';
import { fileMovable } from '../step/moved.ts';
import { requestHalt } from './admission.ts';
import type { Engine } from './engine.ts';
import { isAbandoned, LEASE_MS } from './owner.ts';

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

export interface Resume {
  from?: string;
  reload?: boolean;
  /** This process will run it, so that no server takes it first. */
  keep?: boolean;
}

/** A person's resume: it also runs again the writes that a crash interrupted. */
export async function resumeRun(engine: Engine, id: string, { from, reload, keep }: Resume): Promise<RunRow> {
  const { store } = engine;
  const { entriesToForget } = await import('./rewind.ts');
  const former = store.plan(store.runs.require(id).plan);
  const edited = reload
    ? (await import('./realign.ts')).realign(
        former,
        (await engine.runtime.project.plan(relocated(store.dir, former.main.file))).plan,
      )
    : undefined;
  const given = store.loadValue(id, store.runs.require(id).inputs);
  const known = Object.entries(given).filter(([name]) =>
    Object.hasOwn(asSchema(edited?.plan.main.inputs).properties ?? {}, name),
  );
  const inputs =
    edited &&
    (await admitValues(engine.runtime, Object.fromEntries(known), edited.plan.main.inputs, 'the inputs of this run'));
  return engine.steer(id, (run) => {
    if (run.owner !== null && !isAbandoned(run))
      throw new Refusal(
        'conflict',
        `The run ${id} is still ${run.status} in another process. Wait for it, or cancel it.`,
      );
    const isRewound =
      from !== undefined || edited !== undefined || run.status === 'failed' || run.status === 'cancelled';
    if (run.status === 'succeeded' && from === undefined && !edited) return run;
    const entries = store.entries(run);
    const all = entries.all();
    const forgotten = isRewound
      ? entriesToForget({ entries: all, plan: edited?.plan ?? former, former: edited && former, from })
      : [];
    for (const entry of all)
      if (entry.kind === 'step' && entry.status === 'running') entries.put({ ...entry, rerun: true });
    for (const { path } of forgotten) entries.delete(path);
    if (edited) {
      const gone = new Set<Entry>(forgotten);
      for (const entry of fileMovable(
        all.filter((one) => !gone.has(one)),
        (path) => entries.get(path),
      ))
        entries.put(entry);
      store.savePlan(edited);
    }
    const now = Date.now();
    return store.runs.update(run, {
      status: 'queued',
      owner: keep ? engine.owner : null,
      lease_until: keep ? now + LEASE_MS : null,
      fence: run.fence + 1,
      crashes: 0,
      wake_at: null,
      ...(run.status === 'running' && { paused_at: Math.min(now, (run.lease_until ?? now) - LEASE_MS) }),
      ...(isRewound && { halt: null, error: null, message: null, outputs: null }),
      ...(run.ended_at !== null && { holds: Number(store.runs.isKeyFree(run)), ended_at: null }),
      ...(edited && inputs && { plan: edited.hash, inputs: store.storeValue(id, inputs) }),
    });
  });
}
