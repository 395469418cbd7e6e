import { existsSync, lstatSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import picomatch from 'picomatch';
import { type Infer, messageOf, type StepContext, StepError } from '../../engine/contract/index.ts';
import type * as schemas from './file-schemas.ts';

type PruneRules = Infer<typeof schemas.pruneInput>;
type Selection = { doomed: { name: string; size: number }[]; kept: number };

const DAY_MS = 86_400_000;

/** Which files the rules would delete. `dir` is absolute. As in a shell, `*` leaves out names that start with a dot. */
export function selectForPruning({ dir, glob, max_age_days, max_count }: PruneRules, ignore: string[] = []): Selection {
  const folder = statSync(dir, { throwIfNoEntry: false });
  if (folder && !folder.isDirectory())
    throw new StepError('not_a_folder', `${dir} is not a folder.`, { permanent: true });
  const counts = picomatch(glob, { nocase: true, windows: false, ignore });
  const files = (folder ? readdirSync(dir) : []).flatMap((name) => {
    const found = counts(name) ? lstatSync(join(dir, name), { throwIfNoEntry: false }) : undefined;
    return found?.isFile() ? [{ name, size: found.size, time: found.mtimeMs }] : [];
  });
  files.sort((a, b) => b.time - a.time || (a.name < b.name ? 1 : -1));
  const oldest = max_age_days > 0 ? Date.now() - max_age_days * DAY_MS : -Infinity;
  const doomed = files
    .filter(({ time }, rank) => time < oldest || (max_count > 0 && rank >= max_count))
    .map(({ name, size }) => ({ name, size }));
  return { doomed, kept: files.length - doomed.length };
}

/** Deletes as many as it can, and then fails if any is left. */
export async function deleteSelected(dir: string, { doomed }: Selection, signal: AbortSignal): Promise<void> {
  const failures: string[] = [];
  for (const { name } of doomed) {
    signal.throwIfAborted();
    await rm(join(dir, name), { force: true }).catch((error) => failures.push(messageOf(error)));
  }
  if (failures.length > 0)
    throw new StepError(
      'not_deleted',
      `${failures.length} of ${doomed.length} files could not be deleted. The first: ${failures[0]}`,
    );
}

const bytesOf = (files: Selection['doomed']): number => files.reduce((sum, { size }) => sum + size, 0);

/** The project's config and secrets never count, whatever the glob. */
function selectInProject(rules: PruneRules, { projectDir }: StepContext): Selection & { dir: string } {
  const dir = resolve(projectDir, rules.dir);
  const isProject = existsSync(dir) && realpathSync.native(dir) === projectDir;
  return { dir, ...selectForPruning({ ...rules, dir }, isProject ? ['.env*', 'tidegate.y?(a)ml'] : []) };
}

export async function prune(rules: PruneRules, context: StepContext): Promise<Infer<typeof schemas.pruneOutput>> {
  const { dir, ...selection } = selectInProject(rules, context);
  // What an interrupted attempt has already deleted belongs in the report too.
  const earlier = (context.memo.get() ?? []) as Selection['doomed'];
  const doomed = [
    ...earlier.filter(({ name }) => !lstatSync(join(dir, name), { throwIfNoEntry: false })),
    ...selection.doomed,
  ];
  if (selection.doomed.length > 0) await context.memo.set(doomed);
  await deleteSelected(dir, selection, context.signal);
  return { deleted: doomed.map(({ name }) => name).sort(), freed_bytes: bytesOf(doomed), kept: selection.kept };
}

export function previewPrune(rules: PruneRules, context: StepContext): string {
  const { dir, doomed, kept } = selectInProject(rules, context);
  return [
    `Would delete ${doomed.length} files (${bytesOf(doomed)} bytes) in ${dir}, and keep ${kept}.`,
    ...doomed.map(({ name }) => name).sort(),
  ].join('\n');
}
