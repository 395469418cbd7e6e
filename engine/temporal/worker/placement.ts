import { existsSync } from 'node:fs';
import { type AnyStep, isWrite } from '../../contract/step.ts';
import type { StepCall } from '../../run/interpreter/host.ts';
import { type Entry, type Journal, memoEntry } from '../../run/journal.ts';
import type { Resources } from '../../run/resources.ts';
import type { Failure } from '../../values/errors.ts';
import { isObject } from '../../values/json.ts';
import { type Claimed, TIE_PATH, type Tie } from '../serve/calls.ts';

/** Whether the step may need or leave something on the machine that runs it. */
function isLocal({ effect, portable, input }: AnyStep, { args }: StepCall): boolean {
  const given = Object.entries(input.properties ?? {}).filter(([name]) => isObject(args) && name in args);
  return effect !== 'pure' && (!portable || JSON.stringify(given).includes('"role":"path"'));
}

/** Ties a run to this worker once it has left something here, and keeps a run that is tied elsewhere off this machine. */
export class Placement {
  readonly #worker: string;
  readonly #claimed: Claimed;
  readonly #journal: Journal;
  readonly #resources: Resources;
  /** The local steps that are running, by path. */
  readonly #local = new Map<string, StepCall>();

  constructor(worker: string, claimed: Claimed, journal: Journal, resources: Resources) {
    this.#worker = worker;
    this.#claimed = claimed;
    this.#journal = journal;
    this.#resources = resources;
  }

  /** Call it before a step starts. Gives the reason why it must not. */
  admit(step: AnyStep, call: StepCall): Failure | undefined {
    if (!isLocal(step, call)) return undefined;
    const { stranded } = this.#claimed;
    if (!stranded) return void this.#local.set(call.path, call);
    const message = `${call.action} was not run, since it needs the worker ${stranded.worker}, which is gone.`;
    return { code: 'worker_lost', message, permanent: true };
  }

  /** Call it before an entry is written, so that no entry is on disk without the tie that it causes. */
  note({ kind, status, path, effect, action = '' }: Entry): void {
    if (kind !== 'step' || this.#claimed.stranded) return;
    const local = this.#local.get(path);
    if (status === 'running') {
      // Until it has a result, a step that may be repeated can start over anywhere.
      if (local && effect === 'once' && !local.idempotent) this.#tie(action);
      return;
    }
    this.#local.delete(path);
    if ((local && isWrite(effect)) || this.#resources.size > 0 || existsSync(this.#claimed.facts.dir))
      this.#tie(action);
  }

  #tie(action: string): void {
    const { actions = [] } = (this.#journal.get(TIE_PATH)?.output as Tie | undefined) ?? {};
    if (actions.includes(action)) return;
    const output: Tie = { worker: this.#worker, dir: this.#claimed.facts.dir, actions: [...actions, action] };
    this.#journal.put(memoEntry(TIE_PATH, output));
  }
}
