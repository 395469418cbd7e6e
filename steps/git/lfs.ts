import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { permanentError } from '../../engine/contract/index.ts';
import { gitPath, type Repository } from './repository.ts';

const NEW_POINTER = /^\+\+\+ (.*)\n(?:(?!diff ).*\n)*?\+oid sha256:([0-9a-f]{64})$/gm;
const PLAIN_PATCH = ['--patch', '--text', '--no-prefix', '--no-color', '--no-textconv', '--no-ext-diff', '--format='];

/** Git LFS uploads from a hook, and no step runs one. A pointer without its content would break every checkout. */
export async function refuseLfsContent(repository: Repository, commits: readonly string[]): Promise<void> {
  const store = join(await gitPath(repository, 'objects'), '..', 'lfs', 'objects');
  if (!existsSync(store)) return;
  const patch = await repository.git.run(['log', ...PLAIN_PATCH, '-G^oid sha256:', ...commits]);
  for (const [, path = '', oid = ''] of patch.matchAll(NEW_POINTER))
    if (existsSync(join(store, oid.slice(0, 2), oid.slice(2, 4), oid)))
      throw permanentError(
        'lfs_content',
        `${path.trim()} is kept in Git LFS, whose content git.push does not upload. Run "git push" in ${repository.dir}.`,
      );
}
