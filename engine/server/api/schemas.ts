import { anything, flag, integer, list, mapping, object, type Schema, text } from '../../contract/schema.ts';
import { EFFECTS } from '../../contract/step.ts';
import { OUTCOMES } from '../../store/deliveries.ts';
import { STATUSES } from '../../store/runs.ts';

const orNull = (schema: Schema): Schema => ({ anyOf: [schema, { type: 'null' }] });
const time = (description: string): Schema => text(description, { format: 'date-time' });
const values = (description: string) => mapping(description, anything('A value.'));
const status = { enum: STATUSES };

const failure = { code: text('A code that stays the same.'), message: text('The cause, and the fix.') };

const Diagnostic = object(
  { file: text('The file.'), line: integer('From 1.'), column: integer('From 1.'), ...failure },
  { excerpt: text('That line.') },
);

const result = {
  run: text("The run's id."),
  workflow: text("The workflow's name."),
  status,
  error: orNull(object({ step: text('The step path, or empty.'), ...failure })),
};

const heading = {
  ...result,
  trigger: text('What started it.'),
  url: text('Its page.'),
  plan: text('The hash of its plan.'),
  created_at: time('When it was stored.'),
  started_at: orNull(time('When it first executed.')),
  ended_at: orNull(time('When it ended.')),
  wake_at: orNull(time('When a waiting run goes on by itself.')),
};

const outputs = values("The workflow's outputs.");
const Question = object({
  step: text('The step path.'),
  message: text('What is asked.'),
  fields: values('Name to JSON Schema.'),
  expires_at: orNull(time('When it expires.')),
});

const outcome = {
  run: orNull(text('The run that started, or the one that stood in its way.')),
  outcome: { enum: OUTCOMES },
  reason: orNull(text('Why no run started.')),
};

/** The shapes of the API's answers, by the names that they have in the OpenAPI file. */
export const SHAPES = {
  Error: object({ error: object(failure, { diagnostics: list('The mistakes in a workflow.', Diagnostic) }) }),
  Started: object({ run: result.run }),
  Result: object({ ...result, outputs }),
  RunHeading: object(heading),
  Run: object({
    ...heading,
    outputs,
    inputs: values('Its inputs.'),
    message: orNull(text('The message of a stop.')),
    questions: list('What it waits for a person to answer.', Question),
  }),
  Step: object(
    {
      path: text('The step path.'),
      action: text("The action's key."),
      status: text('As a run has, or skipped.'),
      started_at: time('When it started.'),
      ended_at: orNull(time('When it ended.')),
    },
    {
      name: text('Its label.'),
      effect: { enum: EFFECTS },
      args: anything('Its arguments; for large ones, their hash and their start as text.'),
      output: anything('Its output.'),
      error: object(failure),
      reason: text("A skip's condition, or a stop's message."),
      tokens: integer('The model tokens that it used.'),
      artifacts: list(
        'The files that it made.',
        object({
          path: text('The file.'),
          mediaType: text('Its type.'),
          sha256: text('Its hash.'),
          bytes: integer('Its size.'),
        }),
      ),
    },
  ),
  LogLine: object({
    seq: integer('Its position, for paging.'),
    path: text('The step path.'),
    at: time('When.'),
    stream: { enum: ['stdout', 'stderr', 'log'] },
    text: text('One or more lines.'),
  }),
  Workflow: object({
    name: text('Its name.'),
    file: text('Its file.'),
    description: text('What it does.'),
    bundled: flag('It ships with Tidegate.'),
    enabled: flag('Its triggers are armed.'),
    valid: flag('Its file has no mistakes.'),
    inputs: values('The JSON Schema of its inputs.'),
    outputs: values('The JSON Schema of its outputs.'),
    triggers: list(
      'Its triggers.',
      object(
        { kind: text('The kind.'), value: anything('Its setting.') },
        { hook: flag('It listens under /hooks.'), next: time('The next time of a schedule.') },
      ),
    ),
    diagnostics: list('Its mistakes. The last good version stays in force.', Diagnostic),
  }),
  Delivery: object({
    id: integer('Its id.'),
    at: time('When it came.'),
    trigger: text('The kind of trigger.'),
    workflow: orNull(text('The workflow.')),
    title: text('What came.'),
    ...outcome,
    run_status: orNull(status),
  }),
  HookAnswer: object(outcome, { runs: list('Every run, where one event reaches several workflows.', result.run) }),
  Status: object({
    version: text("Tidegate's version."),
    project: text('The project folder.'),
    started_at: time('When the server started.'),
    runs: mapping('How many runs are queued, running and waiting.', integer('A count.')),
    triggers: list(
      'The triggers of the enabled workflows.',
      object(
        {
          workflow: result.workflow,
          kind: text('The kind.'),
          armed: flag('It can fire.'),
          detail: text('Its setting, or why it is not armed.'),
        },
        { next: time('The next time of a schedule.') },
      ),
    ),
    sources: list(
      'How polling is doing.',
      object({
        trigger: text('The kind.'),
        source: text('What is polled.'),
        ok: flag('It works.'),
        message: text('The last news.'),
        at: time('When.'),
      }),
    ),
    mcp: object({
      enabled: flag('The server answers MCP clients.'),
      path: text('Where, on this server.'),
      tools: list('What a model can call.', text("A tool's name.")),
      sessions: integer('How many clients have a session.'),
    }),
    diagnostics: list('The mistakes in the config and the workflows.', Diagnostic),
  }),
} satisfies Record<string, Schema>;

export const shape = (name: keyof typeof SHAPES): Schema => ({ $ref: `#/components/schemas/${name}` });
export const listOf = (name: keyof typeof SHAPES): Schema => ({ type: 'array', items: shape(name) });

const by = text('Who decides.', { default: 'api', maxLength: 200 });
const step = text('The step that asks, if there are several.');

export const BODIES = {
  start: object({ inputs: mapping("The run's inputs.", anything('A value.'), { default: {} }) }),
  cancel: object({}, { by: text('Who cancels.', { maxLength: 200 }) }),
  resume: object(
    {},
    { from: text('Runs this step and all later ones again.'), reload: flag('Takes the edited workflow file.') },
  ),
  approve: object(
    { by, fields: mapping('The values that the step asks for.', anything('A value.'), { default: {} }) },
    { step },
  ),
  reject: object({ by }, { step, reason: text('Why.', { maxLength: 2000 }) }),
};

export const QUERY = {
  wait: text('Answers when the run ends or waits for a person. A duration as its value bounds the wait.'),
  limit: integer('How many to give. A Link header names the next page.', { minimum: 1, maximum: 1000, default: 50 }),
  workflow: text('Only those of this workflow.'),
} satisfies Record<string, Schema>;
