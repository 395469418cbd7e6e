import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isWrite } from '../contract/step.ts';
import { messageOf } from '../values/errors.ts';
import { brief, type Json, type JsonObject } from '../values/json.ts';
import type { Plan } from '../workflow/plan.ts';
import { Scope } from './interpreter/scope.ts';
import { interpret, type RunFacts, type RunResult } from './interpreter/workflow.ts';
import { type Journal, MemoryJournal, type StateStore } from './journal.ts';
import { type LocalOptions, localHost } from './local-host.ts';
import { Resources } from './resources.ts';
import type { Runtime } from './runtime.ts';
import { WaitRequest } from './step/context.ts';
import { Previewed, type StandIn } from './step/runner.ts';

export interface MemoryRun extends Pick<LocalOptions, 'standIn' | 'answer' | 'now' | 'turnMs'> {
  plan: Plan;
  inputs: JsonObject;
  run: Pick<RunFacts, 'id' | 'trigger'> & Partial<RunFacts>;
  journal?: Journal;
  /** What `state.get` finds until the run sets it. */
  state?: StateStore['get'];
  scope?: Scope;
}

/** Runs a plan and stores nothing. Sleeps end at once. */
export async function runInMemory(
  runtime: Runtime,
  { plan, inputs, journal = new MemoryJournal(), scope = new Scope(), ...options }: MemoryRun,
): Promise<RunResult> {
  const dir = mkdtempSync(join(tmpdir(), 'tidegate-'));
  const run = {
    workflow: plan.main.name,
    url: '',
    started_at: new Date(options.now ?? Date.now()).toISOString(),
    dir,
    ...options.run,
  };
  const values = new Map<string, Json>();
  const state: StateStore = {
    get: (workflow, key) =>
      values.has(`${workflow}/${key}`) ? values.get(`${workflow}/${key}`) : options.state?.(workflow, key),
    async swap(workflow, key, value, remember) {
      remember(await state.get(workflow, key));
      values.set(`${workflow}/${key}`, value);
    },
  };
  const resources = new Resources();
  const host = localHost(
    { runtime, run, journal, state, resources, budget: { spent: 0, ...plan.budget } },
    { answer: () => ({ decision: 'elapsed' }), ...options },
  );
  try {
    await runtime.prepare(plan);
    return await interpret(plan, { run, inputs, scope, cleanup: new Scope() }, host);
  } finally {
    await resources.close();
    rmSync(dir, { recursive: true, force: true });
  }
}

/** Performs what only reads, and describes the rest. */
export const dryRun: StandIn = (step, effect, call) => {
  if (effect === 'read') return undefined;
  return async (args, attempt) => {
    if (isWrite(effect)) {
      const hide = (key: string, value: unknown) => (call.writeOnly?.includes(key) ? '[hidden]' : value);
      const described = brief(JSON.parse(JSON.stringify(call.args, hide)), 2000);
      const preview = (async () => step.preview?.(args, attempt.context()))().catch(
        (error) => `${described}\nIt would fail: ${messageOf(error)}`,
      );
      throw new Previewed((await preview) ?? described);
    }
    try {
      return await step.run(args, attempt.context());
    } catch (thrown) {
      throw thrown instanceof WaitRequest && thrown.wait.kind === 'person'
        ? new Previewed(`Would ask: ${thrown.wait.message}`)
        : thrown;
    }
  };
};
