import { isAbsolute, join, relative } from 'node:path';
import type { Outcome, StepCall } from '../../run/interpreter/host.ts';
import { type Halt, Scope } from '../../run/interpreter/scope.ts';
import { type Entry, watched } from '../../run/journal.ts';
import type { RunSetting } from '../../run/step/context.ts';
import { performStep } from '../../run/step/runner.ts';
import type { Claimed } from '../serve/calls.ts';
import { PasswordTokens } from './password-tokens.ts';
import { Placement } from './placement.ts';
import type { RemoteJournal } from './remote-journal.ts';

export type Running = { scope: Scope; outcome: Promise<Outcome> };

/** The steps of one run on this worker. */
export class Steps {
  readonly tokens: PasswordTokens;
  readonly #setting: RunSetting;
  readonly #journal: RemoteJournal;
  readonly #placement: Placement;
  readonly #projectDirs: string[];
  readonly #running = new Map<string, Running>();

  constructor(worker: string, claimed: Claimed, setting: RunSetting & { journal: RemoteJournal }) {
    const { journal, resources } = setting;
    const put = (entry: Entry): void => {
      this.#placement.note(entry);
      journal.put(entry);
    };
    this.#setting = { ...setting, journal: { ...watched(journal, {}), put } };
    this.#journal = journal;
    this.#placement = new Placement(worker, claimed, journal, resources);
    this.#projectDirs = claimed.projectDirs;
    this.tokens = new PasswordTokens(claimed);
  }

  get paths(): string[] {
    return [...this.#running.keys()];
  }

  /** The plan names a user's step by its path on the machine of `serve`. */
  #localised(call: StepCall): StepCall {
    const { source } = call;
    const paths = 'file' in source ? this.#projectDirs.map((dir) => relative(dir, source.file)) : [];
    const within = paths.find((path) => !path.startsWith('..') && !isAbsolute(path));
    if (within === undefined) return call;
    return { ...call, source: { file: join(this.#setting.runtime.project.projectDir, within) } };
  }

  async #perform(call: StepCall, scope: Scope): Promise<Outcome> {
    const { runtime, journal } = this.#setting;
    const { source, path, action, name } = call;
    await this.#journal.recall(path);
    // The step runner reports a definition that does not load.
    const step = 'inputs' in source ? undefined : await runtime.definition(source, action).catch(() => {});
    const error = step && this.#placement.admit(step, call);
    if (!error) return performStep(this.#setting, call, scope);
    // The lost worker had started it. Its entry is how a resume knows that it may have written something.
    if (journal.get(path)?.effect) {
      const message = `${action} was started on a worker that is gone, so it may or may not have done its work.`;
      return { status: 'failed', error: { ...error, message } };
    }
    // It has no effect in the journal, so a resume knows that it has written nothing.
    const now = Date.now();
    journal.put({ path, kind: 'step', status: 'failed', startedAt: now, endedAt: now, action, name, error });
    return { status: 'failed', error };
  }

  #start(call: StepCall, halt: Halt | undefined): Running {
    const scope = Object.assign(new Scope(), { halt });
    const outcome = this.#perform(this.#localised(this.tokens.redeem(call)), scope).finally(() =>
      this.#running.delete(call.path),
    );
    this.#running.set(call.path, { scope, outcome });
    return { scope, outcome };
  }

  /** Starts a step, or joins it if an earlier lap has started it. */
  join(call: StepCall, halt: Halt | undefined): Running {
    const running = this.#running.get(call.path) ?? this.#start(call, halt);
    if (halt === 'abort') running.scope.end(halt);
    return running;
  }

  settled(): Promise<unknown> {
    return Promise.allSettled([...this.#running.values()].map(({ outcome }) => outcome));
  }

  abort(): Promise<unknown> {
    for (const { scope } of this.#running.values()) scope.end('abort');
    return this.settled();
  }
}
