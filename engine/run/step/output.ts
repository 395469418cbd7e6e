import type { AnyStep } from '../../contract/step.ts';
import { explain, summarize } from '../../schema/explain.ts';
import { messageOf, StepError } from '../../values/errors.ts';
import { isObject, type Json } from '../../values/json.ts';
import { LIMITS, megabytes } from '../../values/limits.ts';
import type { Runtime } from '../runtime.ts';
import type { Masker } from '../secrets.ts';

function refuse(code: string, message: string): never {
  throw new StepError(code, message, { permanent: true });
}

function isPastLimit(output: Json): boolean {
  const sizeOf = (value: Json | undefined): number =>
    Buffer.byteLength(typeof value === 'string' ? value : JSON.stringify(value));
  const sizes = (isObject(output) ? Object.values(output) : [output]).map(sizeOf);
  // The limit is on each value: a command has two streams, and a response its body and its JSON.
  return (
    sizes.some((size) => size > LIMITS.outputBytes) ||
    sizes.reduce((sum, size) => sum + size, 0) > 2.1 * LIMITS.outputBytes
  );
}

/** Every output passes through JSON here, so that a resumed run reads exactly what a fresh one does. */
export async function finishOutput(
  { project }: Runtime,
  secrets: Masker,
  step: AnyStep,
  returned: unknown,
): Promise<Json> {
  let json: string;
  try {
    json = JSON.stringify(returned === undefined ? {} : returned) ?? 'null';
  } catch (error) {
    refuse('invalid_output', `The output of ${step.name} is not JSON: ${messageOf(error)}`);
  }
  const output = secrets.parseMasked(json);
  // A character takes at most three bytes, so short outputs need no measuring.
  if (3 * json.length > LIMITS.outputBytes && isPastLimit(output)) {
    refuse(
      'too_large',
      `The output of ${step.name} is past the limit of ${megabytes(LIMITS.outputBytes)}. Write large data to a file in run.dir, and pass its path.`,
    );
  }
  if (step.echoes) return output;
  const validate = await project.validators.get(step.output);
  const errors = validate(output);
  // A mask need not fit the pattern or the length of what it replaced.
  if (errors.length === 0 || validate(JSON.parse(json)).length === 0) return output;
  return refuse(
    'invalid_output',
    `${step.name} gave an output that its schema does not allow. ${summarize(explain(step.output, output, errors, 'the output'))}`,
  );
}
