// These schemas also reach models as tools, where every word is paid for on each request.
import {
  duration,
  flag,
  type Infer,
  integer,
  list,
  number,
  object,
  type Schema,
  text,
} from '../../../engine/contract/index.ts';

export type Args<Input extends Schema> = Infer<Input>;

const word = { minLength: 1 } as const;

/** For a step whose own `text` is what it types. */
export const fieldTarget = {
  ref: text('From a snapshot.', word),
  role: text('ARIA role.', word),
  name: text('With role.'),
  label: text('Label or placeholder.', word),
  selector: text('CSS or XPath.', word),
  nth: integer('Which match, from 0.', { minimum: 0 }),
  x: number('In the viewport.', { minimum: 0 }),
  y: number('With x.', { minimum: 0 }),
};

export const target = { ...fieldTarget, text: text('Visible text.', word) };
export const targetObject = object({}, target);
export type Target = Infer<typeof targetObject>;

/** Only the page knows whether text is a password, and a step's arguments are journaled before it asks. */
export const unjournaled = { writeOnly: true } as const;

export const timeout = duration('Replaces browser.timeout.');

export const dialog = object(
  { type: text('confirm or prompt.'), message: text('What it asks.') },
  {},
  { description: 'A question that waits for browser.dialog.' },
);

/** An output with the state of the page, and these fields besides. */
export function pageOutput<const More extends Readonly<Record<string, Schema>>>(more: More) {
  const state = {
    url: text("The page's URL.", { default: '' }),
    title: text("The page's title.", { default: '' }),
    notes: list('What else happened: alerts, popups, blocked requests.', text('A sentence.'), { default: [] }),
  };
  return object({ ...state, ...more }, { dialog });
}

export const tabList = list(
  'The open tabs.',
  object({
    id: integer('Its number.'),
    url: text('Its URL.'),
    title: text('Its title.'),
    active: flag('Steps act on it.'),
  }),
  { default: [] },
);
