import { Scope } from '../../run/interpreter/scope.ts';
import { MemoryJournal, watched } from '../../run/journal.ts';
import { dryRun, runInMemory } from '../../run/memory-run.ts';
import { Runtime } from '../../run/runtime.ts';
import { publicError, Store } from '../../store/store.ts';
import type { HashedPlan } from '../../workflow/plan.ts';
import { EXIT, type Invocation } from '../invocation.ts';
import { print, printJson, say } from '../output.ts';
import { plainProgress } from '../progress.ts';
import { describeError, exitCodeOf, printOutputs } from '../result.ts';
import { onSignals } from '../signals.ts';
import { candidateOf } from './run.ts';

export async function runDry(invocation: Invocation, hashed: HashedPlan): Promise<number> {
  const { project } = invocation;
  const runtime = new Runtime(project, await project.config());
  const store = Store.exists(project.stateDir) ? new Store(project.stateDir) : undefined;
  try {
    const candidate = await candidateOf(invocation, runtime, hashed);
    if (!candidate) return EXIT.succeeded;
    const isJson = invocation.flag('json');
    // What would happen is the result of a dry run.
    const journal = watched(new MemoryJournal(), plainProgress(isJson ? say : print));
    const scope = new Scope();
    const run = { id: 'dry-run', trigger: candidate.trigger };
    const state = (workflow: string, key: string) => store?.state(workflow).get(key);
    const { status, outputs, error } = await onSignals(
      () => scope.end('abort'),
      () => runInMemory(runtime, { ...candidate, run, journal, scope, state, standIn: dryRun }),
    );
    if (isJson) printJson({ run: run.id, workflow: hashed.plan.main.name, status, outputs, error: publicError(error) });
    else printOutputs(outputs, true);
    say(`${error ? `${describeError(error)}\n` : ''}This was a dry run, so nothing was changed.`);
    return exitCodeOf(status);
  } finally {
    await runtime.close();
    store?.close();
  }
}
