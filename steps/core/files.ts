import { defineStep } from '../../engine/contract/index.ts';
import * as schemas from './file-schemas.ts';

const io = () => import('./file-io.ts');

export const read = defineStep({
  name: 'file.read',
  description: 'Reads a file.',
  input: schemas.readInput,
  output: schemas.readOutput,
  effect: 'read',
  shorthand: 'path',
  run: async (args, context) => (await io()).readFile(args, context),
});

export const write = defineStep({
  name: 'file.write',
  description: 'Writes a file, and makes its folder. A reader sees the old content or the new, never a part.',
  input: schemas.writeInput,
  output: schemas.writeOutput,
  effect: 'ensure',
  oneOf: ['text', 'json'],
  run: async (args, context) => (await io()).writeFile(args, context),
  preview: async (args) =>
    `Would ${args.append ? 'add' : 'write'} ${(await io()).bytesOf(args).length} bytes to ${args.path}`,
});

export const listFiles = defineStep({
  name: 'file.list',
  description: 'Lists the regular files in a folder, sorted by name. It follows no link.',
  input: schemas.listInput,
  output: schemas.listOutput,
  effect: 'read',
  shorthand: 'dir',
  run: async (args, context) => ({ files: await (await io()).listFiles(args, context) }),
});

export const prune = defineStep({
  name: 'file.prune',
  description: 'Deletes old files directly in a folder. It touches only regular files, and follows no link.',
  input: schemas.pruneInput,
  output: schemas.pruneOutput,
  effect: 'ensure',
  run: async (args, context) => (await import('./prune.ts')).prune(args, context),
  preview: async (args, context) => (await import('./prune.ts')).previewPrune(args, context),
});
