import { readFileSync } from 'node:fs';
import { decodeText } from '../contract/text.ts';
import type { Candidate } from '../run/durable/admission.ts';
import type { Runtime } from '../run/runtime.ts';
import { Deliveries } from '../store/deliveries.ts';
import { candidateFromGiven } from '../triggers/given-event.ts';
import { messageOf, Refusal } from '../values/errors.ts';
import { type Json, parseExact } from '../values/json.ts';
import type { HashedPlan } from '../workflow/plan.ts';
import { withStore } from './find-run.ts';
import type { Invocation } from './invocation.ts';

function readEvent(file: string): Json {
  try {
    return parseExact(decodeText(readFileSync(file === '-' ? 0 : file)));
  } catch (error) {
    throw new Refusal('invalid', `--event takes a JSON file, and ${file} cannot be read as one: ${messageOf(error)}`);
  }
}

/** The run that the event of `--event` or `--delivery` would start. */
export async function candidateFromOptions(
  invocation: Invocation,
  runtime: Runtime,
  plan: HashedPlan,
): Promise<Candidate | { filtered: string }> {
  const file = invocation.text('event');
  const id = invocation.whole('delivery', 1);
  if (file !== undefined && id !== undefined) throw new Refusal('invalid', 'Give --event or --delivery, not both.');
  const { event, trigger } =
    id === undefined
      ? { event: readEvent(file ?? '-'), trigger: invocation.text('trigger') }
      : await withStore(invocation.project.stateDir, (store) => new Deliveries(store).eventOf(id));
  return candidateFromGiven(runtime, plan, event, invocation.assignments, trigger);
}
