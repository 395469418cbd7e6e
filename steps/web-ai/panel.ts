import {
  messageOf,
  type Panel,
  type PanelItem,
  type ProjectContext,
  Refusal,
  StepError,
} from '../../engine/contract/index.ts';
import {
  consentOf,
  describeConsent,
  grantConsent,
  identityOf,
  revokeConsent,
  STATEMENT_VERSION,
  statementFor,
} from './consent.ts';
import { probeSite, signIn } from './probe.ts';
import type { Site } from './site-schema.ts';
import { loadSite, siteNames } from './sites.ts';

/** It names the statement and the address that were shown, so a page that has been open for long accepts no other. */
const acceptance = (site: Site): string => `accept-${STATEMENT_VERSION}-${identityOf(site)}`;

async function itemOf(site: Site, context: ProjectContext): Promise<PanelItem> {
  const consent = await consentOf(site, context);
  const isGiven = consent.state === 'given';
  return {
    id: site.name,
    title: site.name,
    text: site.url,
    state: { status: isGiven ? 'ok' : 'note', label: `Consent ${describeConsent(consent)}` },
    actions: isGiven
      ? [
          { name: 'probe', label: 'Probe' },
          { name: 'sign-in', label: 'Sign in' },
          { name: 'revoke', label: 'Revoke consent' },
        ]
      : [{ name: acceptance(site), label: 'Give consent', confirm: statementFor(site) }],
  };
}

export const items: Panel['items'] = (context) =>
  Promise.all(
    siteNames(context).map(async (name): Promise<PanelItem> => {
      try {
        return await itemOf(await loadSite(name, context), context);
      } catch (error) {
        const state = { status: 'problem', label: 'Invalid' } as const;
        return { id: name, title: name, text: messageOf(error), state, actions: [] };
      }
    }),
  );

export const act: Panel['act'] = async ({ item, action, by }, context) => {
  const site = await loadSite(item, context);
  if (!(await itemOf(site, context)).actions.some(({ name }) => name === action))
    throw new Refusal('conflict', `"${action}" is not on offer for ${site.name} now. Reload the page.`);
  if (action === acceptance(site)) {
    await grantConsent(site, by, context);
    return `Tidegate may now automate ${site.name}.`;
  }
  if (action === 'revoke') {
    await revokeConsent(site, context);
    return `Tidegate no longer automates ${site.name}.`;
  }
  try {
    return (await (action === 'sign-in' ? signIn : probeSite)(site, context)).message;
  } catch (error) {
    throw error instanceof StepError ? new Refusal('unavailable', error.message) : error;
  }
};
