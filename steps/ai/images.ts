import { statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { LIMITS, megabytes, StepError } from '../../engine/contract/index.ts';

/** Going by content keeps a file that is no image from being sent, whatever its name. */
const SIGNATURES = {
  'image/png': /^\x89PNG/,
  'image/jpeg': /^\xff\xd8\xff/,
  'image/gif': /^GIF8/,
  'image/webp': /^RIFF.{4}WEBP/s,
};

export async function readImage(path: string, projectDir: string): Promise<{ mediaType: string; base64: string }> {
  const file = resolve(projectDir, path);
  const found = statSync(file, { throwIfNoEntry: false });
  if (!found?.isFile()) throw new StepError('not_found', `There is no image ${file}.`, { permanent: true });
  if (found.size > LIMITS.outputBytes)
    throw new StepError('too_large', `${file} is past the limit of ${megabytes(LIMITS.outputBytes)}.`, {
      permanent: true,
    });
  const bytes = await readFile(file);
  const mediaType = Object.entries(SIGNATURES).find(([, start]) => start.test(bytes.toString('latin1', 0, 12)))?.[0];
  if (!mediaType)
    throw new StepError('invalid_arguments', `${file} is not a PNG, JPEG, GIF or WebP image.`, { permanent: true });
  return { mediaType, base64: bytes.toString('base64') };
}
