// Notes of our own writes that can carry no marker, so that the trigger knows their events when they come back.
import { mkdir, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { sha256 } from '../../engine/contract/hash.ts';
import { codeOf, type ProjectContext } from '../../engine/contract/index.ts';

type Place = Pick<ProjectContext, 'stateDir' | 'services'>;

const pathOf = (what: string): string[] => ['forge', 'own', sha256(what.toLowerCase()).slice(0, 32)];
const fileOf = (what: string, { stateDir }: Place): string => join(stateDir, ...pathOf(what));

/** Call it before the write, whose event may arrive ahead of its answer. */
export async function noteOwn(what: string, value: string, place: Place): Promise<void> {
  const file = fileOf(what, place);
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  await writeFileAtomic(file, value);
  await place.services.share?.(pathOf(what), value);
}

export function ownNote(what: string, place: Place): Promise<string | undefined> {
  return readFile(fileOf(what, place), 'utf8').catch((error: unknown) => {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw error;
  });
}

export const pushOf = (branch: string, commit: string): string => `push ${branch} ${commit}`;
export const labelOf = (url: string, label: string): string => `label ${url} ${label}`;
