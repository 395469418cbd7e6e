import { defineStep, flag, object, text } from '../../engine/contract/index.ts';
import { repoArgument, target } from './read-steps.ts';
import { count, names, words, yes } from './records.ts';

const writes = () => import('./writes.ts');

export const commentInput = object(
  { target: target('An issue or pull request'), body: text('Markdown.', { pattern: '\\S' }) },
  { key: text('A later comment with the same key, from any run, edits this one.', { minLength: 1 }) },
);

export const comment = defineStep({
  name: 'forge.comment',
  description: 'Comments on an issue or pull request.',
  input: commentInput,
  output: object({ id: count("The forge's id for the comment."), url: words('Its web address.') }),
  effect: 'ensure',
  run: async (args, context) => (await writes()).comment(args, context),
  preview: async (args, context) => (await writes()).previewComment(args, context),
});

export const labelInput = object({
  target: target('An issue or pull request'),
  add: names('Labels to add. One that the repository lacks is made.'),
  remove: names('Labels to take off.'),
});

export const label = defineStep({
  name: 'forge.label',
  description: 'Adds and removes labels.',
  input: labelInput,
  output: object({ labels: names('Its labels now.') }),
  effect: 'ensure',
  run: async (args, context) => (await writes()).label(args, context),
});

export const openPrInput = object(
  {
    repo: repoArgument,
    head: text('The branch with the change, already pushed to this repository.', { minLength: 1 }),
    title: text('Its title.', { pattern: '\\S' }),
    body: words('Its description, in Markdown.'),
    draft: yes('Opens it as a draft.'),
  },
  { base: text('The branch to merge into. The default is the default branch.') },
);

export const openPr = defineStep({
  name: 'forge.open_pr',
  description: 'Opens a pull request, unless one from that branch is open already.',
  input: openPrInput,
  output: object({
    url: words('Its web address.'),
    number: count('Its number.'),
    created: flag('False if it was open before this step.', { default: true }),
  }),
  effect: 'ensure',
  run: async (args, context) => (await writes()).openPr(args, context),
  preview: async (args, context) => (await writes()).previewPr(args, context),
});
