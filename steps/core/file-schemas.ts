import { filePath, flag, integer, list, number, object, text } from '../../engine/contract/index.ts';

const encoding = {
  description: 'base64 is for a file that is not text.',
  enum: ['text', 'base64'],
  default: 'text',
} as const;

const file = {
  path: text('Its path: dir, then the name, with forward slashes.'),
  name: text('Its path within dir.'),
  size: integer('Its size in bytes.', { default: 0 }),
  modified_at: text('When it last changed.', { default: '1970-01-01T00:00:00.000Z' }),
};

export const readInput = object({
  path: filePath('The file.'),
  encoding,
  check: flag('Fails the step if the file does not exist.', { default: true }),
});

export const readOutput = object({
  text: text('Its content, without a byte-order mark.'),
  size: integer('Its size in bytes.', { default: 0 }),
  exists: flag('Whether it exists.', { default: true }),
});

export const writeInput = object(
  {
    path: filePath('The file.'),
    encoding,
    append: flag('Adds to the end of the file, once, even across a crash.', { default: false }),
  },
  { text: text('The content.'), json: { description: 'A value to write as JSON.' } },
);

export const writeOutput = object({
  path: text('The absolute path.'),
  size: integer('How many bytes were written.', { default: 0 }),
});

export const listInput = object({
  dir: filePath('The folder.'),
  glob: text("Which files; **/* includes those in folders below. Case is ignored in a file's name.", { default: '*' }),
});

export const listOutput = object({ files: list('The files.', object(file), { default: [] }) });

export const pruneInput = object({
  dir: filePath('The folder. One that does not exist has nothing to delete.', { minLength: 1 }),
  glob: text('Which files count, such as *.png. Case is ignored, and * does not match a leading dot.', {
    pattern: '^[^/]+$',
  }),
  max_age_days: number('Deletes the files that are older. 0 turns this rule off.', { minimum: 0, default: 0 }),
  max_count: integer('Keeps only this many, the newest. 0 turns this rule off.', { minimum: 0, default: 0 }),
});

export const pruneOutput = object({
  deleted: list('The names of the files that went.', text('A name.'), { default: [] }),
  freed_bytes: integer('Their size together.', { default: 0 }),
  kept: integer('How many files that count are left.', { default: 0 }),
});
