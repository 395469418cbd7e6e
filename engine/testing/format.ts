import { anything, type Infer, integer, list, mapping, object, type Schema, text } from '../contract/schema.ts';

/** The validator fills in no default below `anyOf`, where a stub stands. */
export const STUB_ERROR = { code: 'error', message: 'A stubbed failure.' };

const stub = object(
  {},
  {
    output: anything("The step's output, which must fit its schema."),
    error: object(
      {
        code: text('The code.', { default: STUB_ERROR.code }),
        message: text('The message.', { default: STUB_ERROR.message }),
      },
      {},
      { description: 'Makes the step fail.' },
    ),
  },
  { maxProperties: 1 },
);

const call = object(
  { step: text('An id, a step path or an action.') },
  {
    args: anything('Arguments that the call must have; it may have others.'),
    times: integer('Exactly this many such calls; 0 for none.', { minimum: 0 }),
  },
);

const testCase = object(
  {
    name: text('What the test shows.', { default: 'test' }),
    stubs: mapping(
      'By id, step path or action. A list answers one call after another, and its last entry repeats.',
      { anyOf: [stub, { type: 'array', items: stub, minItems: 1 }] } satisfies Schema,
      { default: {} },
    ),
    expect: object(
      {
        calls: list('Calls that must have been made.', call, { default: [] }),
      },
      {
        status: {
          description: 'filtered means that the event starts no run. The default is succeeded, or failed with "error".',
          enum: ['succeeded', 'failed', 'filtered'],
        },
        outputs: mapping('Outputs that the run must give; it may give others.', anything('The exact value.')),
        error: object(
          {},
          { step: text('The step path.'), code: text('The code.'), message: text('A part of the message.') },
          { description: 'How the run must fail.' },
        ),
      },
      { description: 'What must happen.', default: {} },
    ),
  },
  {
    inputs: mapping("The run's inputs.", anything('A value.')),
    event: anything("An event, to take through a trigger's filter and mapping."),
    trigger: text('With event: the kind of trigger to use.'),
    config: { description: "Stands in for the project's tidegate.yml.", type: 'object' },
    state: mapping('What earlier runs have kept.', anything('A value.')),
    now: text('The time of run.started_at and now(), such as 2027-01-31T09:00:00Z.', {
      pattern: '^\\d{4}-\\d\\d-\\d\\d',
    }),
    run: object(
      {},
      { id: text('run.id'), url: text('run.url'), trigger: text('run.trigger'), dir: text('run.dir') },
      { description: 'What expressions read as run.' },
    ),
  },
);

export const TEST_FILE_SCHEMA = object({
  tests: list('The tests of the workflow that this file is named after.', testCase, { minItems: 1 }),
});

export type TestCase = Infer<typeof testCase>;
export type Stub = Infer<typeof stub>;
