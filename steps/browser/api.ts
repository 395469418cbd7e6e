// What other families may use of this one. Importing it loads no library and starts nothing.
import type { Page } from 'playwright-core';
import type { ProjectContext } from '../../engine/contract/index.ts';
import { timeoutOf } from './config.ts';

export type { Locator } from 'playwright-core';

export interface ProfileRequest {
  /** Lower-case letters, digits, `-` and `_`. It needs no entry in the config, and without one no browser step can use it. */
  profile: string;
  /** Shown in the console and to those who wait: the run's id, or a command's name. */
  owner: string;
  /** The default comes from the config. */
  headless?: boolean;
  /** Called when the profile is busy, with who has it. The wait ends only with `context.signal`. */
  onWait?(holder: string): void;
}

export interface GuardedPage {
  /** All its traffic passes the private-host guard. Its default timeout is `browser.timeout`. */
  page: Page;
  /** Gives the HTTP status once the DOM has loaded. Fails as `invalid_url`, `blocked_host` or `network`. */
  open(url: string): Promise<number>;
  /** Resolves when the page has gone: closed by `close`, by a person, or by a crash. */
  closed: Promise<void>;
  /** Closes the browser, and lets the next in line have the profile. */
  close(): Promise<void>;
}

const SAVE_MS = 1000;

/** A page in a persistent profile, which nobody else has until `close`. It works inside and outside a run. */
export async function openProfile(context: ProjectContext, request: ProfileRequest): Promise<GuardedPage> {
  const { pool } = await import('./session/pool.ts');
  let tabs = 0;
  const session = await (await context.shared(pool)).open({
    ...request,
    signal: context.signal,
    nextTab: () => ++tabs,
  });
  const tab = await session.newTab().catch(async (error) => {
    await session.close();
    throw error;
  });
  const { page } = tab;
  const timeout = timeoutOf(context);
  page.setDefaultTimeout(timeout);
  // A person who has a window answers a question there. Without one, it would block the page for good.
  if (request.headless !== false) tab.on('dialog', () => tab.answer(false).catch(() => {}));
  // Once a person has closed the window, its cookies can no longer be read.
  const saving = setInterval(() => session.saveCookies().catch(() => {}), SAVE_MS).unref();
  session.browser.on('close', () => clearInterval(saving));
  return {
    page,
    open: (url) => tab.open(url, { timeout }).then(() => tab.status),
    closed: new Promise((resolve) => page.once('close', () => resolve()).once('crash', () => resolve())),
    close: () => session.close(),
  };
}
