import { type Family, type ProjectContext, Refusal, StepError } from '../../engine/contract/index.ts';
import { type Kind, targetUrl } from './address.ts';
import { forgesSection } from './config.ts';
import { resolveTarget } from './resolve.ts';

/** Forges ignore case, and concurrency and dedupe keys do not. */
const canonicalUrl = (kind: Kind) => async (value: string, context: ProjectContext) => {
  const target = await resolveTarget(value, context, kind).catch((error: unknown) => {
    throw error instanceof StepError ? new Refusal('invalid', error.message) : error;
  });
  return targetUrl({ ...target, name: target.name.toLowerCase() });
};

export default {
  description: 'GitHub, GitLab and Gitea, in one vocabulary.',
  steps: [],
  config: [forgesSection],
  secrets: ['GITHUB_TOKEN', 'GH_TOKEN', 'GITHUB_WEBHOOK_SECRET', 'GITLAB_TOKEN', 'GITLAB_WEBHOOK_SECRET'],
  formats: { pr: canonicalUrl('pr'), issue: canonicalUrl('issue') },
} satisfies Family;
