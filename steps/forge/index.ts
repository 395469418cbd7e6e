import { type Family, type ProjectContext, Refusal, StepError } from '../../engine/contract/index.ts';
import { type Kind, targetUrl } from './address.ts';
import { forgesSection } from './config.ts';
import { file, issue, issues, permission, pr, prs, readme, repo, search, tree, visible } from './read-steps.ts';
import { resolveTarget } from './resolve.ts';
import { diff, review, reviews } from './review-steps.ts';
import { forgeTrigger } from './trigger/definition.ts';
import { comment, label, openPr } from './write-steps.ts';

/** Forges ignore case, and concurrency and dedupe keys do not. */
const canonicalUrl = (kind: Kind) => async (value: string, context: ProjectContext) => {
  const target = await resolveTarget(value, context, kind).catch((error: unknown) => {
    throw error instanceof StepError ? new Refusal('invalid', error.message) : error;
  });
  return targetUrl({ ...target, name: target.name.toLowerCase() });
};

export default {
  description: 'GitHub, GitLab and Gitea, in one vocabulary.',
  steps: [
    ...[repo, search, readme, file, tree, issues, issue, prs, pr, permission, visible],
    ...[diff, reviews, review, comment, label, openPr],
  ].map((step) => ({ ...step, portable: true })),
  triggers: [forgeTrigger],
  config: [forgesSection],
  secrets: ['GITHUB_TOKEN', 'GH_TOKEN', 'GITHUB_WEBHOOK_SECRET', 'GITLAB_TOKEN', 'GITLAB_WEBHOOK_SECRET'],
  formats: { pr: canonicalUrl('pr'), issue: canonicalUrl('issue') },
  doctor: async (context) => (await import('./doctor.ts')).doctor(context),
} satisfies Family;
