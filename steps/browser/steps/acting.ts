import {
  anything,
  defineStep,
  duration,
  filePath,
  flag,
  integer,
  list,
  mapping,
  number,
  object,
  scalar,
  text,
} from '../../../engine/contract/index.ts';
import { fieldTarget, pageOutput, target, targetObject, timeout, unjournaled } from './shapes.ts';

const input = () => import('../page/input.ts');
const files = () => import('../page/files.ts');

const button = { description: 'The default is left.', enum: ['left', 'middle', 'right'] } as const;
const delay = duration('Between keys.');
const acted = pageOutput({});

export const clickInput = object(
  {},
  { ...target, button, count: integer('2 for a double click.', { minimum: 1, maximum: 3 }), timeout },
);
export const click = defineStep({
  name: 'browser.click',
  description: 'Clicks a target: a ref, role and name, label, text, selector, or x and y.',
  input: clickInput,
  output: acted,
  effect: 'once',
  oneOf: ['ref', 'role', 'label', 'text', 'selector', 'x'],
  run: async (args, context) => (await input()).click(args, context),
});

export const typeInput = object(
  {
    text: scalar('What to type.', unjournaled),
    clear: flag('Replaces what is there.', { default: true }),
    submit: flag('Then presses Enter.', { default: false }),
  },
  { ...fieldTarget, delay, timeout },
);
export const type = defineStep({
  name: 'browser.type',
  description: 'Puts text into a field.',
  input: typeInput,
  output: acted,
  effect: 'once',
  oneOf: ['ref', 'role', 'label', 'selector', 'x'],
  run: async (args, context) => (await input()).type(args, context),
});

export const selectInput = object(
  { value: { description: 'Options, by value or text.', anyOf: [scalar('One.'), list('Several.', scalar('One.'))] } },
  { ...target, timeout },
);
export const select = defineStep({
  name: 'browser.select',
  description: 'Chooses in a drop-down list.',
  input: selectInput,
  output: pageOutput({ selected: list('The values that are now chosen.', text('A value.'), { default: [] }) }),
  effect: 'once',
  oneOf: click.oneOf,
  run: async (args, context) => (await input()).select(args, context),
});

export const keyboardInput = object(
  {
    value: scalar('A key, a chord such as Control+A, or text to type.', unjournaled),
    action: { description: 'down holds a key until up.', enum: ['press', 'type', 'down', 'up'], default: 'press' },
  },
  { ...target, delay, timeout },
);
export const keyboard = defineStep({
  name: 'browser.keyboard',
  description: 'Sends keys to the page or a target.',
  input: keyboardInput,
  output: acted,
  effect: 'once',
  shorthand: 'value',
  run: async (args, context) => (await input()).keyboard(args, context),
});

export const mouseInput = object(
  {
    action: { description: 'What to do.', enum: ['click', 'move', 'down', 'up', 'drag', 'wheel'], default: 'click' },
  },
  {
    ...target,
    button,
    to: { ...targetObject, description: 'Where a drag ends.' },
    steps: integer('Moves on the way.', { minimum: 1, maximum: 200 }),
    dx: number('Wheel, to the right.'),
    dy: number('Wheel, down.'),
    timeout,
  },
);
export const mouse = defineStep({
  name: 'browser.mouse',
  description: 'Works the mouse at a target, or where it is. A move hovers.',
  input: mouseInput,
  output: acted,
  effect: 'once',
  run: async (args, context) => (await input()).mouse(args, context),
});

export const evaluateInput = object(
  {
    script: text('An expression, or an async function body with return.', { role: 'source', minLength: 1 }),
    args: mapping('What the script reads as args.', anything('A value.'), { default: {} }),
  },
  { returns: { description: "The result's JSON Schema.", type: 'object', role: 'schema' }, timeout },
);
export const evaluate = defineStep({
  name: 'browser.eval',
  description: 'Runs JavaScript in the page.',
  input: evaluateInput,
  output: pageOutput({ value: anything('The result, as JSON.', { default: null }) }),
  effect: 'once',
  shorthand: 'script',
  typedBy: { value: 'returns' },
  run: async (args, context) => (await import('../page/script.ts')).evaluate(args, context),
});

export const uploadInput = object(
  {
    path: {
      description: "In the project or the run's folder.",
      role: 'path',
      anyOf: [filePath('One.'), list('Several.', filePath('One.'))],
    },
  },
  { ...target, timeout },
);
export const upload = defineStep({
  name: 'browser.upload',
  description: 'Gives files to a file input, or to a button that asks for one.',
  input: uploadInput,
  output: pageOutput({ files: list('Their names.', text('A name.'), { default: [] }) }),
  effect: 'once',
  oneOf: click.oneOf,
  run: async (args, context) => (await files()).upload(args, context),
});

export const downloadInput = object(
  {},
  {
    ...target,
    url: text('In place of a target.', { role: 'url' }),
    path: filePath("A file, or a folder ending in /. The default is in the run's folder.", { minLength: 1 }),
    timeout,
  },
);
export const download = defineStep({
  name: 'browser.download',
  description: "Saves a download: from a click on a target, from a URL, or else the page's latest.",
  input: downloadInput,
  output: pageOutput({
    path: text('The saved file.'),
    filename: text('The name that the site gave it.', { default: '' }),
    bytes: integer('Its size.', { default: 0 }),
  }),
  effect: 'once',
  run: async (args, context) => (await files()).download(args, context),
});

const savedForm = object({ name: text('Its name.'), fields: list('Its targets.', text('A target.')) });

export const formInput = object(
  {
    action: { description: 'What to do.', enum: ['fill', 'save', 'replay', 'list', 'delete'], default: 'fill' },
    submit: flag('Then sends the form.', { default: false }),
  },
  {
    fields: list(
      'Targets with values.',
      object({ value: scalar('Text, an option, or true or false.', unjournaled) }, target),
    ),
    name: text('A saved form.', { pattern: '^\\w[\\w-]{0,63}$' }),
    timeout,
  },
);
export const form = defineStep({
  name: 'browser.form',
  description:
    'Fills several fields. Saves the last filled form without its passwords, and replays, lists or deletes saved ones.',
  input: formInput,
  output: pageOutput({
    filled: integer('How many fields were filled.', { default: 0 }),
    forms: list('After save, list and delete: the saved forms.', savedForm, { default: [] }),
  }),
  effect: { by: 'action', cases: { list: 'read', save: 'ensure', delete: 'ensure' }, otherwise: 'once' },
  run: async (args, context) => (await import('../page/forms.ts')).form(args, context),
});
