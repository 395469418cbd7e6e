import { place, Unavailable } from '../../expression/runtime/bindings.ts';
import { type Pieces, render } from '../../expression/runtime/template.ts';
import { StepError } from '../../values/errors.ts';
import type { Json } from '../../values/json.ts';
import { LIMITS, megabytes } from '../../values/limits.ts';
import type { Action, PlanStep } from '../../workflow/plan.ts';
import { type Frame, failAt, flagOf, Halted, NotMade, passwordsOf, placeOf } from './frame.ts';
import type { Answer, StepCall } from './host.ts';
import { recordOf } from './paths.ts';

function withholding(output: Json, fields: readonly string[], path: string): unknown {
  const copy = { ...(output as object) };
  for (const field of fields) {
    const message = `"${field}" of ${path} is past the limit of ${megabytes(LIMITS.outputBytes)}. The whole of it is in the log; write it to a file to use it.`;
    place(copy, field, new Unavailable(new StepError('too_large', message, { permanent: true })));
  }
  return copy;
}

/** Has the host perform a step, again after each wait that it asks for, and gives its output. */
export async function perform(
  frame: Frame,
  step: PlanStep,
  path: string,
  {
    source,
    args,
    pieces,
    authored,
    writeOnly,
    idempotent,
  }: Pick<StepCall, 'source' | 'args' | 'pieces' | 'authored' | 'writeOnly' | 'idempotent'>,
): Promise<unknown> {
  const { host, scope, branches } = frame;
  const { uses: action, name } = step;
  const workflow = frame.workflow.name;
  for (let answers: Answer[] = []; ; ) {
    const call = {
      path,
      action,
      name,
      workflow,
      source,
      args,
      pieces,
      authored,
      writeOnly,
      passwords: passwordsOf(frame),
      branches,
      idempotent,
      answers,
    };
    const outcome = await host.perform(call, scope);
    if (outcome.status === 'succeeded')
      return outcome.withheld ? withholding(outcome.output, outcome.withheld, path) : outcome.output;
    if (outcome.status === 'failed') throw failAt(frame, step, path, outcome.error);
    if (outcome.status === 'previewed') return new Unavailable(new NotMade(path));
    const answer =
      outcome.status === 'waiting'
        ? await host.wait(recordOf(path, `wait${answers.length + 1}`), outcome.wait, scope)
        : undefined;
    if (!answer) throw new Halted(placeOf(frame, step, path));
    answers = [...answers, answer];
  }
}

export function runLeaf(
  frame: Frame,
  step: PlanStep,
  { source, args: template, authored, writeOnly }: Action & { kind: 'step' },
  path: string,
): Promise<unknown> {
  const pieces: Pieces[] = [];
  const args = render(template, frame.bindings, pieces) ?? {};
  return perform(frame, step, path, {
    source,
    args,
    pieces,
    authored,
    writeOnly,
    idempotent: flagOf(step.idempotent, frame),
  });
}
