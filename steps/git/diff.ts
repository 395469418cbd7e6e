import { existsSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import type { Infer, StepContext } from '../../engine/contract/index.ts';
import { findCredentials, redactCredentials } from '../scan/api.ts';
import { ADDITIONS, addedLines, credentialsAmong, PLAIN } from './patch.ts';
import { changeOf } from './read.ts';
import { gitPath, inScratch, openRepository, type Repository } from './repository.ts';
import { commitOf, findCommit, type GitOptions, gitFailure } from './run.ts';
import type * as schemas from './schemas.ts';

type Arguments = Infer<typeof schemas.diffInput>;
type Diff = Infer<typeof schemas.diffOutput>;

/** Reads `--raw --numstat -z`: two fields for each file, and then one more for each. */
function filesOf(listed: string): Diff['files'] {
  const fields = listed.split('\0').slice(0, -1);
  const count = fields.length / 3;
  return fields.slice(2 * count).map((numbers, at) => {
    const [added, removed] = numbers.split('\t', 2);
    const status = changeOf(fields[2 * at]?.split(' ').at(-1) ?? '');
    return {
      path: fields[2 * at + 1] ?? '',
      status,
      additions: Number(added) || 0,
      deletions: Number(removed) || 0,
      binary: added === '-',
    };
  });
}

async function credentialsIn(patch: string, files: Diff['files'], context: StepContext): Promise<Diff['credentials']> {
  const found: Diff['credentials'][] = [];
  for (const [at, added] of addedLines(patch).entries())
    found.push((await credentialsAmong(added, context)).map((hit) => ({ ...hit, path: files[at]?.path ?? '' })));
  for (const { path } of files.filter(({ status }) => status === 'added'))
    for (const { kind } of await findCredentials(path, context))
      found.push([{ kind, line: 0, path: await redactCredentials(path, context) }]);
  return found.flat();
}

async function compare({ git }: Repository, range: string[], options: GitOptions, context: StepContext): Promise<Diff> {
  const patchFor = async (field: keyof Diff, ...more: string[]): Promise<string> => {
    const result = await git.attempt(['diff', ...PLAIN, ...more, ...range], options);
    if (result.exitCode !== 0) throw gitFailure(['diff'], result, context);
    if (!result.overflowed.includes('stdout')) return result.stdout;
    context.withhold(field);
    return '';
  };
  const [files, patch, additions] = await Promise.all([
    git.run(['diff', ...PLAIN, '--raw', '--numstat', '-z', ...range], options).then(filesOf),
    patchFor('patch'),
    patchFor('credentials', ...ADDITIONS),
  ]);
  return { files, patch, credentials: await credentialsIn(additions, files, context) };
}

export async function diff(args: Arguments, context: StepContext): Promise<Diff> {
  const repository = await openRepository(args.dir, context);
  const { git } = repository;
  const index = await gitPath(repository, 'index');
  const isUnborn = args.from === 'HEAD' && !(await findCommit(git, 'HEAD'));
  const from = await (isUnborn
    ? git.run(['hash-object', '-t', 'tree', '--stdin'], { stdin: '' })
    : commitOf(git, args.from));
  if (args.to !== undefined)
    return compare(repository, [from, await commitOf(git, args.to), '--', ...args.paths], {}, context);
  // New files show in a diff once an index knows of them. A copy keeps the real one as it is.
  return inScratch(context, async (dir) => {
    const options = {
      env: { GIT_INDEX_FILE: join(dir, 'index') },
      config: [['diff.autoRefreshIndex', 'true']] as const,
    };
    if (existsSync(index)) await cp(index, options.env.GIT_INDEX_FILE, { preserveTimestamps: true });
    await git.run(['add', '--intent-to-add', '--all'], options);
    return compare(repository, [from, '--', ...args.paths], options, context);
  });
}
