// Asks git for patches in one plain form, and reads them.
import { findCredentialsInBytes, type Hit, type ScanContext } from '../scan/api.ts';

/** A rename is a deletion and an addition here, so that a check of paths sees both. */
export const PLAIN =
  '--no-renames --no-color --no-ext-diff --no-textconv --no-relative --submodule=short --ignore-submodules=dirty --src-prefix=a/ --dst-prefix=b/'.split(
    ' ',
  );

/** As text, since a credential may be in a file that git takes for binary, or is told to. */
export const ADDITIONS = ['--text', '--unified=0', '--inter-hunk-context=0', '--irreversible-delete'];

/** The commits that no remote is known to have. `tips` are further ones that it has, and may be unknown here. */
export const unpushed = (commit: string, tips: readonly string[]): string[] => [
  '--ignore-missing',
  commit,
  '--not',
  ...tips,
  '--remotes',
  '--glob=refs/tidegate/*',
  '--',
];

type Added = { header: string; texts: string[]; numbers: number[] };

/** The added lines of each file in a patch, with their numbers. Those of a merge are the lines that no parent has. */
export function addedLines(patch: string): Added[] {
  const files: Added[] = [];
  let next: number | undefined;
  let parents = 1;
  for (const line of patch.split('\n')) {
    const file = files.at(-1);
    if (line.startsWith('diff --')) {
      next = undefined;
      // A file that became a link, or the reverse, has two parts under one header.
      if (line !== file?.header) files.push({ header: line, texts: [], numbers: [] });
    } else if (line.startsWith('@@')) {
      next = Number(/\+(\d+)/.exec(line)?.[1]);
      parents = line.indexOf(' ') - 1;
    } else if (next !== undefined) {
      const signs = line.slice(0, parents);
      if (/^\++$/.test(signs)) {
        file?.texts.push(line.slice(parents));
        file?.numbers.push(next);
      }
      if (/^[+ ]+$/.test(signs)) next++;
    }
  }
  return files;
}

export async function credentialsAmong({ texts, numbers }: Added, context: ScanContext): Promise<Hit[]> {
  const hits = await findCredentialsInBytes(Buffer.from(texts.join('\n')), context);
  return hits.map(({ kind, line }) => ({ kind, line: numbers[line - 1] ?? line }));
}
