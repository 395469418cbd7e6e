import { defineStep, type Family, filePath, flag, integer, list, object, text } from '../../engine/contract/index.ts';

export const hit = object({
  kind: text('What it looks like, such as "GitHub token". The value is never reported.'),
  line: integer('Its line, from 1.'),
  path: text('Its file, or empty for a text.', { default: '' }),
});

export const input = object(
  { check: flag('Fails the step if there is a hit.', { default: false }) },
  {
    text: text('A text. The mask of a secret in it counts as that secret.'),
    paths: list('Files, or folders to scan whole apart from .git.', filePath('A path.')),
  },
);

const scan = defineStep({
  name: 'scan',
  description: 'Looks for credentials: known shapes, assigned passwords and keys, and the configured secrets.',
  input,
  output: object({ hits: list('What was found.', hit, { default: [] }) }),
  effect: 'read',
  oneOf: ['text', 'paths'],
  shorthand: 'text',
  run: async (args, context) => ({ hits: await (await import('./step.ts')).scan(args, context) }),
});

export default { description: 'Finds credentials before they leave the machine.', steps: [scan] } satisfies Family;
