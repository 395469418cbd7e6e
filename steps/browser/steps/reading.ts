import {
  anything,
  defineStep,
  duration,
  flag,
  integer,
  list,
  mapping,
  object,
  text,
} from '../../../engine/contract/index.ts';
import { pageOutput, target, timeout } from './shapes.ts';

const outlines = () => import('../page/snapshot.ts');

export const snapshotInput = object(
  { page: integer('Which part of a long outline.', { minimum: 1, default: 1 }) },
  {
    find: text('Shows only what holds this text.'),
    max_chars: integer('Replaces browser.snapshot.max_chars.', { minimum: 500 }),
  },
);
export const snapshot = defineStep({
  name: 'browser.snapshot',
  description: 'Gives the page as a text outline, with refs that other steps take as targets.',
  input: snapshotInput,
  output: pageOutput({
    text: text('The outline. It ends with a note if something was left out.'),
    pages: integer('How many parts there are.', { default: 1 }),
    truncated: flag('Whether something was left out.', { default: false }),
  }),
  effect: 'read',
  shorthand: 'find',
  run: async (args, context) => (await outlines()).snapshot(args, context),
});

const element = object({
  ref: text('Its ref.'),
  role: text('Its role.'),
  name: text('Its name or text.'),
  value: text("A field's value.", { default: '' }),
  url: text("A link's address, as the page wrote it.", { default: '' }),
  states: list('Such as checked and disabled.', text('A state.'), { default: [] }),
});

export const elementsInput = object(
  { offset: integer('How many to skip.', { minimum: 0, default: 0 }) },
  {
    find: text('A role, or text that they hold.'),
    max: integer('Replaces browser.snapshot.max_elements.', { minimum: 1 }),
  },
);
export const elements = defineStep({
  name: 'browser.elements',
  description: "Lists the page's links, buttons and fields, with their refs.",
  input: elementsInput,
  output: pageOutput({
    elements: list('In document order.', element),
    total: integer('How many there are in all.', { default: 0 }),
  }),
  effect: 'read',
  shorthand: 'find',
  run: async (args, context) => (await outlines()).elements(args, context),
});

const field = object(
  { type: { description: 'Its type.', enum: ['string', 'number', 'integer', 'boolean'], default: 'string' } },
  {
    column: text("A table's heading. The default is the field's name."),
    selector: text('CSS, inside the record or cell. :scope is all of it.'),
    attribute: text('Read in place of the text.'),
    default: anything('For a missing or empty value.'),
  },
);

export const extractInput = object(
  {
    fields: mapping("A record's fields, by name.", field, { minProperties: 1 }),
    decimal: { description: "The page's decimal mark.", enum: ['.', ','], default: '.' },
  },
  { ...target, timeout },
);
export const extract = defineStep({
  name: 'browser.extract',
  description: "Reads typed records: one for each of a table's rows, a list's items, or the target's matches.",
  input: extractInput,
  output: pageOutput({ records: list('In document order.', mapping('A record.', anything('A value.'))) }),
  effect: 'read',
  typedBy: { records: 'fields' },
  run: async (args, context) => (await import('../page/extract.ts')).extract(args, context),
});

export const waitInput = object(
  { gone: flag('Waits for it to go away.', { default: false }) },
  { ...target, url: text('A part of the URL; * is anything.'), time: duration('Such as 2s.'), timeout },
);
export const wait = defineStep({
  name: 'browser.wait',
  description: 'Waits for text, an element, a URL or a time.',
  input: waitInput,
  output: pageOutput({}),
  effect: 'read',
  run: async (args, context) => (await import('../page/wait.ts')).wait(args, context),
});

export const screenshotInput = object(
  { full: flag('The full page.', { default: false }) },
  {
    ...target,
    file: text("Starts the file's name.", { minLength: 1 }),
    marker: flag('Draws a square at the last click.'),
    marker_color: text('The default is #ff0000.', { pattern: '^#?[0-9a-fA-F]{6}$' }),
    marker_size: integer('In pixels. The default is 16.', { minimum: 1, maximum: 500 }),
    timeout,
  },
);
export const screenshot = defineStep({
  name: 'browser.screenshot',
  description: 'Saves a PNG of the viewport, the full page or one target.',
  input: screenshotInput,
  output: pageOutput({
    path: text('The file.'),
    bytes: integer('Its size.', { default: 0 }),
    width: integer('In pixels.', { default: 0 }),
    height: integer('In pixels.', { default: 0 }),
  }),
  effect: 'read',
  shorthand: 'file',
  run: async (args, context) => (await import('../page/screenshot.ts')).screenshot(args, context),
});
