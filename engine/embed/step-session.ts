import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Scope } from '../run/interpreter/scope.ts';
import { type Artifact, MemoryJournal } from '../run/journal.ts';
import { Resources } from '../run/resources.ts';
import type { Runtime } from '../run/runtime.ts';
import type { RunSetting } from '../run/step/context.ts';
import { performStep } from '../run/step/runner.ts';
import { Refusal, StepError } from '../values/errors.ts';
import { type Json, type JsonObject, member } from '../values/json.ts';

/** A step finds its earlier selves through the run's memos, so those are all that is kept. */
class MemoJournal extends MemoryJournal {
  readonly artifacts = new Map<string, Artifact[]>();

  override put(entry: Parameters<MemoryJournal['put']>[0]): void {
    if (entry.kind === 'memo') super.put(entry);
    else if (entry.artifacts) this.artifacts.set(entry.path, entry.artifacts);
  }

  override log(): void {}
}

/** Performs single steps outside any workflow. They share their resources, such as a page, as those of a run do. */
export class StepSession {
  readonly #journal = new MemoJournal();
  readonly #setting: RunSetting;
  #count = 0;

  constructor(runtime: Runtime, id: string) {
    const dir = join(tmpdir(), `tidegate-${randomUUID()}`);
    this.#setting = {
      runtime,
      run: { id, workflow: 'chat', url: '', trigger: 'chat', started_at: new Date().toISOString(), dir },
      journal: this.#journal,
      state: { get: () => undefined, swap() {} },
      resources: new Resources(),
      budget: { spent: 0 },
    };
  }

  /** Every argument counts as outside data. Throws a `StepError`. */
  async perform(
    action: string,
    args: Json,
    signal?: AbortSignal,
  ): Promise<{ output: JsonObject; artifacts: Artifact[] }> {
    const { runtime } = this.#setting;
    const step = member(runtime.project.catalog.steps, action);
    if (!step) throw new Refusal('not_found', `${action} is switched off.`);
    await Promise.all(runtime.config.secrets.map((name) => runtime.secrets.get(name)));
    signal?.throwIfAborted();
    const [path, scope] = [`${action}#${++this.#count}`, new Scope()];
    const abort = (): void => scope.end('abort');
    signal?.addEventListener('abort', abort);
    const source = { family: step.family };
    const call = { path, action, workflow: 'chat', source, args, pieces: [], authored: [], answers: [] };
    const outcome = await performStep(this.#setting, call, scope);
    signal?.removeEventListener('abort', abort);
    const artifacts = this.#journal.artifacts.get(path) ?? [];
    this.#journal.artifacts.delete(path);
    // The output of every built-in step is a mapping.
    if (outcome.status === 'succeeded') return { output: outcome.output as JsonObject, artifacts };
    if (outcome.status === 'failed') throw new StepError(outcome.error.code, outcome.error.message);
    throw new StepError('cancelled', `${action} was cancelled.`);
  }

  async close(): Promise<void> {
    await this.#setting.resources.close();
    await rm(this.#setting.run.dir, { recursive: true, force: true });
  }
}

export async function performOnce(runtime: Runtime, action: string, args: Json): Promise<JsonObject> {
  const session = new StepSession(runtime, randomUUID());
  try {
    return (await session.perform(action, args)).output;
  } finally {
    await session.close();
  }
}
