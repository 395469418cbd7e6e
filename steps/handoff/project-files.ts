import { existsSync, lstatSync, readFileSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import picomatch from 'picomatch';
import { glob } from 'tinyglobby';
import { sha256 } from '../../engine/contract/hash.ts';
import { type StepContext, StepError } from '../../engine/contract/index.ts';
import { decodeText } from '../../engine/contract/text.ts';

const LARGEST_SOURCE = 1_000_000;

/** What git prints, or undefined where there is no git or no repository. */
export async function git(args: string[], context: StepContext): Promise<string | undefined> {
  const result = await context
    .exec(['git', '--no-optional-locks', '-c', 'core.fsmonitor=false', ...args], { quiet: true })
    .catch(() => undefined);
  context.signal.throwIfAborted();
  if (result?.overflowed.length) throw new StepError('too_large', 'The project has too many files to list them.');
  return result?.exitCode === 0 ? result.stdout : undefined;
}

const isInRepository = (dir: string): boolean =>
  existsSync(join(dir, '.git')) || (dirname(dir) !== dir && isInRepository(dirname(dir)));

/** The project's files with forward slashes: what git does not ignore, or outside a repository everything. */
export async function projectFiles(context: StepContext): Promise<string[]> {
  const { projectDir: cwd } = context;
  const listed = await git(['ls-files', '-z', '--cached', '--others', '--exclude-standard'], context);
  if (listed === undefined && isInRepository(cwd)) {
    const message = `Git cannot read ${cwd}, so the files that it ignores cannot be left out. Run "git status" there, and mend what it reports.`;
    throw new StepError('git_failed', message, { permanent: true });
  }
  const ignore = ['**/.git/**', '**/node_modules/**'];
  const files =
    listed?.split('\0').filter(Boolean) ?? (await glob('**', { cwd, dot: true, ignore, followSymbolicLinks: false }));
  return [...new Set(files)].sort();
}

export const matcherOf = (globs: readonly string[]): ((path: string) => boolean) =>
  picomatch([...globs], { dot: true, nocase: true });

/** A path as a person or a model writes it, in the spelling of the list above. */
export const tidyPath = (path: string): string =>
  path
    .trim()
    .replaceAll('\\', '/')
    .replace(/^(\.\/)+|:\d+(-\d+)?$|\/$/g, '');

/** Undefined for anything but a text file of modest size. A link could lead out of the project, so none is followed. */
export function readSource(file: string, { projectDir }: StepContext): { text: string; sha256: string } | undefined {
  const path = join(projectDir, file);
  try {
    const found = lstatSync(path);
    if (!found.isFile() || found.size > LARGEST_SOURCE || realpathSync.native(path) !== path) return undefined;
    const bytes = readFileSync(path);
    const text = decodeText(bytes).replaceAll('\r\n', '\n');
    return text.includes('\0') ? undefined : { text, sha256: sha256(bytes) };
  } catch {
    return undefined;
  }
}
