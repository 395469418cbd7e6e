import { invalidArguments, type StepContext } from '../../../engine/contract/index.ts';
import { drivers, isAlive, profileNames } from '../run/driver.ts';
import { currentProfile, onPage } from '../run/step.ts';
import { HIDDEN } from '../session/passwords.ts';
import { pool } from '../session/pool.ts';
import { isWeb, webUrl } from '../session/tab.ts';
import { readVisits } from '../session/visits.ts';
import type * as steps from '../steps/browsing.ts';
import type { Args } from '../steps/shapes.ts';
import { listTabs } from './navigation.ts';

export function cookies(
  { action, name, value, show_values, ...args }: Args<typeof steps.cookiesInput>,
  context: StepContext,
) {
  const given = args.url === undefined ? undefined : webUrl(args.url);
  if (action === 'set' && (name === undefined || value === undefined))
    throw invalidArguments('To set a cookie, give "name" and "value".');
  return onPage(context, { needs: given ? 'session' : 'history', despiteDialog: true }, async ({ tab }) => {
    const { session } = tab;
    const url = given ?? tab.page.url();
    if (!isWeb(url)) throw invalidArguments('The tab shows no site. Give a "url".');
    const chosen = async () =>
      (await session.browser.cookies(url)).filter((one) => name === undefined || one.name === name);
    if (action === 'set') {
      session.touched = true;
      await session.browser.addCookies([{ url: new URL('/', url).href, name: name ?? '', value: String(value) }]);
    }
    if (action === 'clear')
      for (const { name, domain, path } of await chosen()) await session.browser.clearCookies({ name, domain, path });
    const listed = (await (action === 'list' ? chosen() : session.browser.cookies(url))).map(
      ({ name, value, domain, path, expires, httpOnly, secure }) => ({
        ...{ name, value: show_values ? value : HIDDEN, domain, path, secure, http_only: httpOnly },
        expires: expires < 0 ? '' : new Date(expires * 1000).toISOString(),
      }),
    );
    return { cookies: listed };
  });
}

export async function profiles({ use }: Args<typeof steps.profilesInput>, context: StepContext) {
  if (use !== undefined && use !== (await currentProfile(context)))
    await onPage(context, { needs: 'tab', profile: use }, async () => ({}));
  const sessions = [...(await context.shared(pool)).sessions].filter(({ isThrowaway }) => !isThrowaway);
  const all = profileNames(context).map((name) => ({
    name,
    used_by: sessions.find(({ profile }) => profile === name)?.owner ?? '',
  }));
  return { profile: await currentProfile(context), profiles: all };
}

export async function status({ visits }: Args<typeof steps.statusInput>, context: StepContext) {
  const { tab } = (await context.scoped(drivers)).laneOf(context);
  const shown = isAlive(tab) ? tab : undefined;
  const profile = await currentProfile(context);
  return {
    open: shown !== undefined,
    profile,
    url: shown?.url ?? '',
    tabs: await listTabs(shown?.session.tabs ?? [], shown),
    dialog: shown?.question,
    visits: visits ? (readVisits(context)[profile] ?? []) : [],
  };
}

export async function close(_: unknown, context: StepContext) {
  await (await context.scoped(drivers)).reset(context);
  return {};
}
