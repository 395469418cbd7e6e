import { type Finding, type ProjectContext, repos } from '../../engine/contract/index.ts';
import { locateRemote } from '../forge/api.ts';
import { originOf } from './repository.ts';
import { gitWith } from './run.ts';

/** Finds before the first issue what would stop issue-autofix. */
export function doctor(context: ProjectContext): Promise<Finding[]> {
  const findings = Object.entries(context.config(repos)).map(async ([name, { path, test }]): Promise<Finding> => {
    const subject = `repos.${name}`;
    const origin = await originOf({ dir: path, git: gitWith({ cwd: path }, context) }).catch(() => undefined);
    const remote = origin === undefined ? undefined : locateRemote(origin, context);
    if (!origin)
      return { subject, status: 'problem', message: `${path} is no git checkout with an origin. Check "path".` };
    if (remote?.name !== name)
      return { subject, status: 'problem', message: `The origin of ${path} is not ${name} on a forge under "forges".` };
    return test
      ? { subject, status: 'ok', message: `${path}, from ${remote.url}` }
      : { subject, status: 'note', message: 'It has no "test" command, which issue-autofix needs.' };
  });
  return Promise.all(findings);
}
