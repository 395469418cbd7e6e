import { defineStep, flag, integer, list, object, text } from '../../engine/contract/index.ts';
import { target } from './read-steps.ts';
import { count, words, yes } from './records.ts';

const pr = target('The pull request');

export const diffInput = object({
  pr,
  since: words('A commit that was reviewed before. Only what has changed since then is given.'),
  exclude: list('Files to leave out. A glob with no slash matches in any folder.', text('A glob.', { minLength: 1 }), {
    default: [],
  }),
  skip_generated: flag('Leaves out lock files and generated files.', { default: true }),
  context: integer('Lines to show before and after each change.', { default: 20, minimum: 0 }),
  chunk_size: integer('The most characters in a chunk.', { default: 40_000, minimum: 1000 }),
  max_chunks: integer('What does not fit in this many chunks is left out.', { default: 20, minimum: 1 }),
  max_files: integer('Files after this many are left out.', { default: 500, minimum: 1 }),
});

export const diffOutput = object({
  head: words('The commit that was read.'),
  chunks: list(
    'The changes, split by file and hunk.',
    object({
      paths: list('The files in it.', text('A path.'), { default: [] }),
      text: words('Each line has its number in the new file, and + or - if it changed.'),
    }),
    { default: [] },
  ),
  skipped: list(
    'The files that are not in the chunks, or not whole.',
    object({
      path: text('Its path.'),
      reason: text('Why, such as "lock file" or "too large".'),
      gap: yes('True if it is code that should have been read.'),
    }),
    { default: [] },
  ),
});

export const diff = defineStep({
  name: 'forge.diff',
  description: "Reads a pull request's changes, in chunks that a model can review.",
  input: diffInput,
  output: diffOutput,
  effect: 'read',
  shorthand: 'pr',
  run: async (args, context) => (await import('./diff/read.ts')).readDiff(args, context),
});

const finding = object(
  {
    path: text('The file.'),
    line: integer('The line in the new file.'),
    title: text('The fault, in one line.'),
    body: text('The explanation, in Markdown.'),
  },
  { severity: text('A word to show beside the title.') },
  { additionalProperties: true },
);

export const reviewInput = object(
  {
    pr,
    findings: list('The most important first.', finding, { maxItems: 300 }),
    summary: words('Markdown. With no summary and no new finding, nothing is posted.'),
    footer: words('Markdown to put last. By itself it causes no review.'),
  },
  {
    commit: text('The commit that was read. The default is the newest.', { pattern: '^[0-9a-f]{40}([0-9a-f]{24})?$' }),
    limit: integer('Posts only this many of the new findings.', { minimum: 0 }),
    key: text('A commit gets one review per key. The default is the workflow and the step.', { minLength: 1 }),
  },
);

export const reviewOutput = object({
  posted: flag('False if there was nothing to say.', { default: true }),
  url: words("The review's web address."),
  findings: count('How many findings it has.'),
  inline: count('How many of them stand at their line.'),
});

export const review = defineStep({
  name: 'forge.review',
  description: 'Posts one review that comments, and neither approves nor blocks. It repeats no earlier finding.',
  input: reviewInput,
  output: reviewOutput,
  effect: 'ensure',
  run: async (args, context) => (await import('./review/post.ts')).postReview(args, context),
  preview: async (args, context) => (await import('./review/post.ts')).previewReview(args, context),
});

export const reviews = defineStep({
  name: 'forge.reviews',
  description: 'Reads the reviews that forge.review has posted on a pull request.',
  input: object({ pr, key: text('The key that they were posted with.', { minLength: 1 }) }),
  output: object({
    commits: list('The commits that have one.', text('A commit.'), { default: [] }),
    last: words('The last of them that was reviewed against the present base branch.'),
    findings: list('What they said.', text('One or more findings, in Markdown.'), { default: [] }),
  }),
  effect: 'read',
  run: async (args, context) => (await import('./review/history.ts')).readReviews(args, context),
});
