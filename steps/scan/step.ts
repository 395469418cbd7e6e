import { statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join, resolve, sep } from 'node:path';
import { glob } from 'tinyglobby';
import { type Infer, megabytes, type StepContext, StepError } from '../../engine/contract/index.ts';
import { describeHits } from './api.ts';
import type { hit, input } from './index.ts';
import { byLine, find, findInBytes, masksIn } from './scanner.ts';

type Found = Infer<typeof hit>;

const FILE_BYTES = 64 * 1024 * 1024;

async function filesAt(path: string, { projectDir, signal }: StepContext): Promise<string[]> {
  const cwd = resolve(projectDir, path);
  const found = statSync(cwd, { throwIfNoEntry: false });
  if (found?.isFile()) return [path];
  if (!found?.isDirectory())
    throw new StepError(
      'not_found',
      `There is no file or folder ${cwd}. A relative path starts at the project folder.`,
    );
  const names = await glob('**', { cwd, dot: true, followSymbolicLinks: false, ignore: ['**/.git/**'], signal });
  return names.sort().map((name) => join(path, name).replaceAll(sep, '/'));
}

async function scanFile(path: string, context: StepContext): Promise<Found[]> {
  const file = resolve(context.projectDir, path);
  if (statSync(file).size > FILE_BYTES) {
    const message = `${path} is past the limit of ${megabytes(FILE_BYTES)} for a scan. Leave it out of "paths".`;
    throw new StepError('too_large', message, { permanent: true });
  }
  const hits = await findInBytes(await readFile(file, { signal: context.signal }), context);
  return hits.map((one) => ({ ...one, path }));
}

export async function scan(
  { text = '', paths = [], check }: Infer<typeof input>,
  context: StepContext,
): Promise<Found[]> {
  // A text that came from an earlier step has been masked on its way here.
  const found = [byLine([...masksIn(text), ...(await find(text, context))]).map((one) => ({ ...one, path: '' }))];
  for (const path of paths) for (const file of await filesAt(path, context)) found.push(await scanFile(file, context));
  const hits = found.flat();
  if (check && hits.length > 0)
    throw new StepError('credential', `Found ${describeHits(hits)}. Take it out and run again.`, { permanent: true });
  return hits;
}
