import type { ProjectContext } from '../../engine/contract/index.ts';
import { type Chat, firstVisible, patienceOf, poll, type Standing, selectorFailed, standingOf, visit } from './chat.ts';
import type { Site } from './site-schema.ts';
import { withChat } from './window.ts';

const SIGN_IN_MS = 15 * 60_000;
/** The chat must stay ready this long before a person's window closes, so that a login between two pages can end. */
const SIGNED_IN_MS = 3000;

export type Report = { site: string; state: Standing['state']; message: string; layout: string; model: string };

function reportOf({ name }: Site, { state, message, layout, model = '' }: Standing): Report {
  return { site: name, state, message, layout: layout?.name ?? '', model };
}

/** Some sites show their send button only once there is text, so this types a character and takes it out again. */
async function checkSend(chat: Chat, standing: Standing): Promise<Standing> {
  const { layout } = standing;
  if (standing.state !== 'ready' || !layout || (await firstVisible(chat, layout.send))) return standing;
  const composer = await firstVisible(chat, layout.composer);
  await composer?.fill('.');
  const button = await poll(chat, Math.min(patienceOf(chat.site), 10_000), () => firstVisible(chat, layout.send));
  await composer?.clear();
  return button ? standing : selectorFailed(chat.site, 'send', layout.send);
}

/** Says whether a message could be sent now, and sends none. */
export function probeSite(site: Site, context: ProjectContext): Promise<Report> {
  return withChat(site, context, {}, async (chat) =>
    reportOf(site, await checkSend(chat, await visit(chat, site.url))),
  );
}

/** Shows the site in a window, and only watches while a person signs in or clears a challenge. */
export function signIn(site: Site, context: ProjectContext): Promise<Report> {
  return withChat(site, context, { headed: true }, async (chat) => {
    let last = await visit(chat, site.url);
    let since = Date.now();
    // Where nothing stands in the way, the person has come to sign in by choice or to pick a model.
    const staysOpen = last.state === 'ready';
    await poll(chat, SIGN_IN_MS, async () => {
      // A page in the middle of a login cannot always be read, and the person may close it at any time.
      last = await standingOf(chat).catch(() => last);
      if (staysOpen || last.state !== 'ready') since = Date.now();
      return chat.page.isClosed() || Date.now() - since >= SIGNED_IN_MS ? true : undefined;
    });
    return reportOf(site, last);
  });
}
