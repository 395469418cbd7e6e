import { successorOf } from '../../project/folders.ts';
import { asSchema } from '../../schema/navigate.ts';
import { askForPasswords } from '../../store/passwords.ts';
import type { RunRow } from '../../store/runs.ts';
import type { Store } from '../../store/store.ts';
import { Refusal } from '../../values/errors.ts';
import type { JsonObject } from '../../values/json.ts';
import { passwordNames } from '../../values/passwords.ts';
import type { Plan } from '../../workflow/plan.ts';
import { admitValues } from '../inputs.ts';
import type { Entry } from '../journal.ts';
import { fileMovable } from '../step/moved.ts';
import type { Engine } from './engine.ts';
import { isAbandoned, LEASE_MS } from './owner.ts';
import { realign } from './realign.ts';
import { entriesToForget } from './rewind.ts';

export interface Resume {
  from?: string;
  reload?: boolean;
  /** Passwords that the run no longer has, or that replace those it has. */
  passwords?: JsonObject;
  /** This process will run it, so that no server takes it first. */
  keep?: boolean;
}

const isIdle = (run: RunRow, { from, reload }: Resume): boolean =>
  run.status === 'succeeded' && from === undefined && !reload;

/** The passwords that this resume has to be given. */
export function passwordsNeeded(store: Store, run: RunRow, resume: Resume): string[] {
  const gone = isIdle(run, resume) ? [] : store.passwords.unseal(run).gone;
  return gone.filter((name) => !Object.hasOwn(resume.passwords ?? {}, name));
}

/** The inputs that the run goes on with, if they are not the stored ones. */
async function renewedInputs(
  { store, runtime }: Engine,
  run: RunRow,
  plan: Plan,
  resume: Resume,
): Promise<JsonObject | undefined> {
  const { passwords = {}, reload } = resume;
  const schema = asSchema(plan.main.inputs);
  const isKnown = (name: string): boolean => Object.hasOwn(schema.properties ?? {}, name);
  const isPlain = (name: string): boolean => !passwordNames(schema).includes(name);
  const bared = passwordNames(store.plan(run.plan).main.inputs).filter(isKnown).find(isPlain);
  if (bared)
    throw new Refusal(
      'invalid',
      `This run was given "${bared}" as a password, and the edited workflow would store and show it. Give that input "format: password" again, or start a new run.`,
    );
  const other = Object.keys(passwords).find(isPlain);
  if (other)
    throw new Refusal(
      'invalid',
      `"${other}" is no password of this workflow. A run keeps its other inputs; to change one, start a new run.`,
    );
  const gone = passwordsNeeded(store, run, resume).filter(isKnown);
  if (gone.length > 0) throw new Refusal('invalid', askForPasswords(run.id, gone));
  if (!reload && Object.keys(passwords).length === 0) return undefined;
  const known = Object.entries(store.passwords.unseal(run).inputs).filter(([name]) => isKnown(name));
  return admitValues(runtime, { ...Object.fromEntries(known), ...passwords }, schema, 'the inputs of this run');
}

/** A person's resume: it also runs again the writes that a crash interrupted. */
export async function requeue(engine: Engine, id: string, resume: Resume): Promise<RunRow> {
  const { store } = engine;
  const { from, reload, keep } = resume;
  const former = store.plan(store.runs.require(id).plan);
  const edited = reload
    ? realign(former, (await engine.runtime.project.plan(successorOf(store.dir, former.main.file))).plan)
    : undefined;
  const inputs = await renewedInputs(engine, store.runs.require(id), edited?.plan ?? former, resume);
  return engine.steer(id, (run) => {
    if (run.owner !== null && !isAbandoned(run))
      throw new Refusal(
        'conflict',
        `The run ${id} is still ${run.status} in another process. Wait for it, or cancel it.`,
      );
    const isRewound =
      from !== undefined || edited !== undefined || run.status === 'failed' || run.status === 'cancelled';
    if (isIdle(run, resume)) return run;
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
    if (inputs) store.passwords.forget(run);
    const plan = edited?.hash ?? run.plan;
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
      ...(inputs && { plan, inputs: store.storeInputs({ id, plan }, inputs) }),
    });
  });
}
