import { type Bindings, place, Unavailable } from '../../expression/runtime/bindings.ts';
import { ERRORS_VARIABLE, stepVariable } from '../../expression/runtime/expr.ts';
import { toText } from '../../expression/runtime/kinds.ts';
import { render } from '../../expression/runtime/template.ts';
import type { JsonObject } from '../../values/json.ts';
import { passwordNames, passwordsIn } from '../../values/passwords.ts';
import type { Action, PlanStep } from '../../workflow/plan.ts';
import { fanOut } from './contain.ts';
import { Ended, type Frame, failAt, Halted, inside, labelOf, placeOf, type Result } from './frame.ts';
import { perform, runLeaf } from './leaf.ts';
import { runStep } from './modifiers.ts';
import { recordOf } from './paths.ts';
import { noting } from './report.ts';
import { runWorkflow } from './workflow.ts';

/** Makes a step's result visible to the steps after it. */
export function bind(bindings: Bindings, step: PlanStep, { output, errors }: Result): void {
  if (step.id) bindings.set(stepVariable(step.id), output);
  if (errors) bindings.set(ERRORS_VARIABLE, { ...(bindings.get(ERRORS_VARIABLE) as object), ...errors });
}

function runGroup(
  outer: Frame,
  { kind, steps }: Action & { kind: 'steps' | 'parallel' },
  path: string,
): Promise<Result> {
  const frame = inside(outer);
  return fanOut(frame, path, {
    count: steps.length,
    limit: kind === 'parallel' ? steps.length : 1,
    async task(inner, index) {
      const step = steps[index] as PlanStep;
      // Branches read from outside the group, so that none depends on which of the others has finished.
      const result = await runStep(kind === 'parallel' ? inside(inner, outer.bindings) : inner, step, path);
      bind(frame.bindings, step, result);
      return result;
    },
    combine(results) {
      const output = {};
      let errors: Result['errors'];
      steps.forEach(({ id }, index) => {
        const result = results[index];
        if (id && result?.output !== undefined) place(output, id, result.output);
        if (result?.errors) errors = Object.assign(errors ?? {}, result.errors);
      });
      return { output, errors, bindings: frame.bindings };
    },
  });
}

async function runCall(frame: Frame, step: PlanStep, action: Action & { kind: 'call' }, path: string): Promise<Result> {
  const workflow = frame.plan.called[action.workflow];
  if (!workflow) throw new Error(`The plan lacks the workflow ${action.workflow}.`);
  const args = render(action.inputs, frame.bindings) ?? {};
  const request = {
    source: { inputs: workflow.inputs },
    args,
    pieces: [],
    authored: [],
    writeOnly: passwordNames(workflow.inputs),
  };
  const inputs = await perform(frame, step, recordOf(path, 'inputs'), request).catch((thrown: unknown) => {
    const isInvalid = thrown instanceof Ended && thrown.ending.status === 'failed';
    throw isInvalid && 'error' in thrown.ending
      ? failAt(frame, step, path, { ...thrown.ending.error, ...placeOf(frame, step, path) })
      : thrown;
  });
  if (inputs instanceof Unavailable) return { output: inputs };
  const given = { ...(inputs as JsonObject), ...passwordsIn(args as JsonObject, workflow.inputs) };
  const { outputs, ending } = await runWorkflow({ ...frame, workflow }, given, path);
  if (ending?.status === 'cancelled') throw new Halted(ending.error);
  if (ending?.status === 'failed') throw new Ended(ending);
  return { output: outputs };
}

function end(frame: Frame, step: PlanStep, action: Action & { kind: 'stop' | 'fail' }, path: string): never {
  const message = toText(render(action.message, frame.bindings) ?? '');
  const error = { code: 'failed', message };
  if (action.kind === 'fail') {
    frame.host.note({ ...labelOf(step, path), status: 'failed', error });
    throw failAt(frame, step, path, error);
  }
  frame.host.note({ ...labelOf(step, path), status: 'succeeded', reason: message });
  throw new Ended({ status: 'stopped', message });
}

export async function runAction(frame: Frame, step: PlanStep, path: string): Promise<Result> {
  const { action } = step;
  switch (action.kind) {
    case 'step':
      return { output: await runLeaf(frame, step, action, path) };
    case 'steps':
    case 'parallel':
      return noting(frame, step, path, () => runGroup(frame, action, path));
    case 'call':
      return noting(frame, step, path, () => runCall(frame, step, action, path));
    case 'stop':
    case 'fail':
      return end(frame, step, action, path);
  }
}
