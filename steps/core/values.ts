import {
  anything,
  canonical,
  defineStep,
  duration,
  flag,
  mapping,
  object,
  parseDuration,
  text,
} from '../../engine/contract/index.ts';

export const set = defineStep({
  name: 'set',
  description: 'Names values for later steps. The output is the mapping itself.',
  input: mapping('Any mapping.', anything('A value.')),
  output: mapping('The same mapping.', anything('A value.')),
  effect: 'pure',
  echoes: true,
  run: (values) => values,
});

export const log = defineStep({
  name: 'log',
  description: "Writes a line to the run's log.",
  input: object({ message: anything('Text, or a value to write as JSON.') }),
  output: object({}),
  effect: 'pure',
  shorthand: 'message',
  run({ message }, context) {
    context.log(typeof message === 'string' ? message.replace(/\n$/, '') : JSON.stringify(message));
    return {};
  },
});

export const sleep = defineStep({
  name: 'sleep',
  description: 'Waits. The end is on disk, so a restart does not start the wait again.',
  input: object({ duration: duration('How long to wait.') }),
  output: object({}),
  effect: 'pure',
  shorthand: 'duration',
  run(args, context) {
    context.sleep(parseDuration(args.duration) ?? 0);
    return {};
  },
});

export const approval = defineStep({
  name: 'approval',
  description: 'Waits for a person, without holding a process. It fails as rejected or expired.',
  input: object(
    { message: text('What the person is asked.') },
    {
      fields: mapping('Values to ask for: name to JSON Schema, each required unless it has a default.', {
        type: 'object',
        role: 'schema',
      }),
      expires: duration('How long to wait. Without it, there is no end.'),
    },
  ),
  output: object({
    by: text('Who approved.'),
    fields: mapping('What they filled in.', anything('A value.'), { default: {} }),
  }),
  effect: 'pure',
  shorthand: 'message',
  typedBy: { fields: 'fields' },
  run: ({ message, fields, expires }, context) =>
    context.ask({ message, fields, expiresMs: expires === undefined ? undefined : parseDuration(expires) }),
});

const key = text('The name of the value. Each workflow has its own.');

export const stateGet = defineStep({
  name: 'state.get',
  description: 'Reads a value that an earlier run of this workflow kept.',
  input: object({ key, default: anything('The value when none is kept.', { default: null }) }),
  output: object({ value: anything('The kept value, or the default.') }),
  effect: 'read',
  offline: true,
  portable: true,
  shorthand: 'key',
  async run(args, context) {
    const kept = await context.state.get(args.key);
    return { value: kept === undefined ? args.default : kept };
  },
});

export const stateSet = defineStep({
  name: 'state.set',
  description: 'Keeps a value for later runs of this workflow.',
  input: object({ key, value: anything('The value to keep.') }),
  output: object({
    previous: anything('The value before, or null.', { default: null }),
    changed: flag('Whether it differs from the value before. The first value counts as a change.'),
  }),
  effect: 'ensure',
  offline: true,
  portable: true,
  async run(args, context) {
    const previous = await context.state.swap(args.key, args.value);
    return {
      previous: previous ?? null,
      changed: previous === undefined || canonical(previous) !== canonical(args.value),
    };
  },
});
