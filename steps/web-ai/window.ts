import { type ProjectContext, type StepContext, StepError } from '../../engine/contract/index.ts';
import { openProfile } from '../browser/api.ts';
import type { Chat } from './chat.ts';
import { identityOf, requireConsent } from './consent.ts';
import type { Site } from './site-schema.ts';

/** The only way to a site's page, so that nothing is launched or opened without consent. */
export async function withChat<T>(
  site: Site,
  context: ProjectContext | StepContext,
  { headed = false },
  use: (chat: Chat) => Promise<T>,
): Promise<T> {
  await requireConsent(site, context);
  const step = 'run' in context ? context : undefined;
  const { page, open, close } = await openProfile(context, {
    profile: `chat-${identityOf(site)}`,
    owner: step?.run.id ?? 'tidegate probe',
    headless: headed ? false : undefined,
    onWait: (holder) => (step?.log ?? console.error)(`Waiting for ${holder}, which has ${site.name} open.`),
  });
  try {
    // The wait for the profile may have been long.
    await requireConsent(site, context);
    return await use({ page, open, site, signal: context.signal });
  } catch (error) {
    if (!page.isClosed()) throw error;
    throw new StepError('browser_closed', `The page of ${site.name} was closed. A resume opens it again.`);
  } finally {
    await close();
  }
}
