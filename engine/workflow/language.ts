import type { TriggerInfo } from '../contract/family.ts';
import { anything, duration, flag, integer, list, mapping, object, type Schema, text } from '../contract/schema.ts';
import { LIMITS } from '../values/limits.ts';

export const NAME_PATTERN = '^[a-z][a-z0-9_]*$';

const name = (description: string): Schema =>
  text(`${description} It is in snake_case: lower-case letters, digits and _, starting with a letter.`, {
    pattern: NAME_PATTERN,
  });
const condition = (description: string): Schema => ({ description, type: ['string', 'boolean'] });
const stepList = (description: string): Schema => list(description, { type: 'object' }, { minItems: 1 });

/** The keys that may stand beside any action. */
export const MODIFIERS = {
  id: name('Later steps read the output as steps.ID.'),
  name: text('A label for people.'),
  if: condition('The step runs only if this is true. The ${{ }} is optional.'),
  each: list('Runs the step once per item, and gives a list in item order.', anything('An item.')),
  as: name('With each: the name for the item, in place of "item".'),
  limit: integer('With each: how many items run at once. The default is 1.', { minimum: 1 }),
  repeat: object(
    { max: integer('The most rounds.', { minimum: 1, maximum: LIMITS.eachItems }) },
    {
      until: condition('Ends the rounds when it is true after one.'),
      exhausted: {
        description: 'What happens when the rounds run out. The default is fail.',
        enum: ['fail', 'continue'],
      },
    },
    { description: 'Runs the step in rounds, and gives the output of the last.' },
  ),
  retry: object(
    { max: integer('How many times to try again after the first attempt.', { minimum: 0, maximum: 1000 }) },
    {
      delay: duration('The pause before another attempt. The default is 1s.'),
      backoff: {
        description: 'Each pause is this many times the one before. The default is 1.',
        type: 'number',
        minimum: 1,
      },
    },
    { description: 'Tries a failed step again.' },
  ),
  timeout: duration('Fails an attempt that takes longer.'),
  continue_on_error: flag('A failure does not end the run; it goes to run.errors.ID.'),
  idempotent: flag('The step is safe to run again after a crash inside it.'),
} as const satisfies Record<string, Schema>;

export const STEP_MODIFIERS: Schema = object({}, MODIFIERS);

/** The actions that the interpreter performs itself. */
export const CONTROL_ACTIONS = {
  steps: stepList('Runs steps in order, as one step.'),
  parallel: stepList('Runs steps at the same time, and waits for all of them.'),
  call: object(
    { workflow: text("The other workflow's name.") },
    { inputs: mapping('Its inputs.', anything('A value.')) },
    { description: 'Runs another workflow, and gives its outputs.' },
  ),
  stop: { description: 'Ends the run as succeeded, with this message.', type: ['string', 'null'] },
  fail: text('Ends the run as failed, with this message.'),
} as const satisfies Record<string, Schema>;

export const TRIGGER_MODIFIERS = {
  if: condition('Only an event for which this is true starts a run.'),
  inputs: mapping("Maps the event to the workflow's inputs.", anything('A value.')),
  dedupe: {
    description: 'Events with the same key start one run, unless that run failed.',
    type: ['string', 'number'],
  },
  dedupe_for: duration('How long a dedupe key lasts. The default is 7d.'),
} as const satisfies Record<string, Schema>;

export function triggerSchema(kind: TriggerInfo): Schema {
  const value = { ...kind.value, description: `${kind.description} ${kind.value.description ?? ''}`.trim() };
  return object({ [kind.name]: value }, { ...kind.options, ...(kind.event && TRIGGER_MODIFIERS) });
}

/** The top level of a workflow file. Steps, triggers and inputs are checked one by one, against their own schemas. */
export const WORKFLOW = object(
  { steps: stepList('The steps, which run from top to bottom.') },
  {
    description: text('What the workflow does, in a sentence.'),
    inputs: mapping('Name to JSON Schema. An input is required unless it has a default.', {}),
    triggers: list('What starts the workflow, besides the command line and the API.', { type: 'object' }),
    concurrency: object(
      {},
      {
        key: {
          description: 'Runs with the same key do not overlap. Without one, that is all runs of the workflow.',
          type: ['string', 'number'],
        },
        overlap: {
          description: 'What a new run does while the key is taken. The default is queue.',
          enum: ['queue', 'replace', 'skip'],
        },
        limit: integer('How many runs may hold one key. The default is 1.', { minimum: 1 }),
      },
      { description: 'Keeps runs from overlapping.' },
    ),
    timeout: duration('Fails a run that takes longer. Waiting for a person does not count.'),
    budget: object(
      { tokens: integer('The most model tokens that a run may use.', { minimum: 1 }) },
      {},
      { description: 'What a run may spend.' },
    ),
    finally: list('Steps that run after success, failure or cancel.', { type: 'object' }),
    outputs: mapping('The result of a run.', anything('A value.')),
  },
);
