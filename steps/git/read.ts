import type { Infer, StepContext } from '../../engine/contract/index.ts';
import { withoutLogin } from './remote.ts';
import { openRepository, originOf } from './repository.ts';
import { branchOf, commitOf, findCommit } from './run.ts';
import type * as schemas from './schemas.ts';

type Change = Infer<typeof schemas.change>;

export function changeOf(letters: string): Change {
  if (/U|AA|DD/.test(letters)) return 'conflicted';
  if (letters.includes('?')) return 'untracked';
  if (letters.includes('D')) return 'deleted';
  return letters.includes('A') ? 'added' : 'modified';
}

export async function status(dir: string, context: StepContext): Promise<Infer<typeof schemas.statusOutput>> {
  const repository = await openRepository(dir, context);
  const { git } = repository;
  const [listed, branch = '', commit = '', origin = ''] = await Promise.all([
    git.run(['status', '--porcelain', '-z', '--no-renames', '--untracked-files=all']),
    branchOf(git),
    findCommit(git, 'HEAD'),
    originOf(repository),
  ]);
  const files = listed
    .split('\0')
    .slice(0, -1)
    .map((entry) => ({ path: entry.slice(3), status: changeOf(entry.slice(0, 2)) }));
  return { branch, commit, origin: withoutLogin(origin), clean: files.length === 0, files };
}

export async function log(
  args: Infer<typeof schemas.logInput>,
  context: StepContext,
): Promise<Infer<typeof schemas.logOutput>> {
  const { git } = await openRepository(args.dir, context);
  if (args.to === 'HEAD' && (await branchOf(git)) && !(await findCommit(git, 'HEAD'))) return { commits: [] };
  const range = [
    await commitOf(git, args.to),
    ...(args.from === undefined ? [] : [`^${await commitOf(git, args.from)}`]),
  ];
  const format = ['-z', '--no-show-signature', '--encoding=UTF-8', '--format=%H%n%an%n%ae%n%at%n%s%n%b'];
  const listed = await git.run(['log', ...format, `--max-count=${args.max}`, ...range, '--', ...args.paths]);
  const commits = listed
    .split('\0')
    .slice(0, -1)
    .map((entry) => {
      const [commit = '', author = '', email = '', seconds, subject = '', ...body] = entry.split('\n');
      return {
        commit,
        author,
        email,
        date: new Date(Number(seconds) * 1000).toISOString(),
        subject,
        body: body.join('\n').trim(),
      };
    });
  return { commits };
}
