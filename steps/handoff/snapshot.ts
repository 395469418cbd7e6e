import { lstatSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { sha256 } from '../../engine/contract/hash.ts';
import { type Infer, type StepContext, StepError } from '../../engine/contract/index.ts';
import { matcherOf, projectFiles } from './project-files.ts';
import type { changesInput, changesOutput } from './schemas.ts';
import { hashOfFile, type Sealed, sealJson, unseal } from './sealed.ts';

/** Empty for a file that is not there. */
export function fingerprint(file: string, { projectDir }: StepContext): string {
  const path = join(projectDir, file);
  try {
    const found = lstatSync(path);
    return found.isFile() ? hashOfFile(path) : found.isSymbolicLink() ? sha256(`link ${readlinkSync(path)}`) : '';
  } catch {
    return '';
  }
}

async function fingerprints(files: Iterable<string>, context: StepContext): Promise<Map<string, string>> {
  const all = new Map<string, string>();
  for (const file of files) {
    all.set(file, fingerprint(file, context));
    if (all.size % 100 === 0) await nextTurn(undefined, { signal: context.signal });
  }
  return all;
}

export async function takeSnapshot(context: StepContext): Promise<Sealed> {
  return sealJson('snapshot.json', [...(await fingerprints(await projectFiles(context), context))], context);
}

/** What really differs from the snapshot, whatever the agent says that it did. */
export async function changesSince(
  args: Infer<typeof changesInput>,
  context: StepContext,
): Promise<Infer<typeof changesOutput>> {
  const before = new Map<string, string>(JSON.parse(unseal(args.snapshot)));
  const now = await fingerprints(new Set([...before.keys(), ...(await projectFiles(context))]), context);
  const files = [...now].flatMap(([file, hash]) => (hash === (before.get(file) ?? '') ? [] : { file, sha256: hash }));
  const [isFree, isProtected] = [matcherOf(args.may_change), matcherOf(args.protected)];
  const strays = files.filter(({ file }) => isProtected(file) || !(args.files.includes(file) || isFree(file)));
  if (strays.length === 0) return { files };
  const names = strays.slice(0, 20).map(({ file }) => file);
  throw new StepError(
    'out_of_scope',
    `Files have changed that no accepted proposal names: ${names.join(', ')}. Put them back, and resume the run.`,
    { permanent: true },
  );
}
