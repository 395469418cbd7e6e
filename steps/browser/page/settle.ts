import { once } from 'node:events';
import type { Request } from 'playwright-core';
import type { Tab } from '../session/tab.ts';
import { unlessAborted, within } from '../session/turns.ts';

const FETCHES = ['fetch', 'xhr', 'document'];
const NEXT_TASK = { expression: 'new Promise((done) => setTimeout(done))', awaitPromise: true };
/** How long a navigation that the page has asked for may take to start. It may never, as when the page cancels it. */
const START_MS = 1000;

type Limits = { timeout: number; signal: AbortSignal };

const endOf = (request: Request): Promise<unknown> =>
  request
    .response()
    .then((response) => response?.finished())
    .catch(() => {});

/**
 * Many pages fetch their content after they have loaded, so a read first waits for the requests that are under way.
 * It waits `ms` at most, and not for a request that is older, since a stream or a long poll does not end.
 */
export async function filled(tab: Tab, ms: number): Promise<void> {
  const end = Date.now() + ms;
  const awaited = new Set<Request>();
  while (Date.now() < end) {
    const young = [...tab.fetches].filter(([request, since]) => !awaited.has(request) && since + ms > Date.now());
    if (young.length === 0) return;
    for (const [request] of young) awaited.add(request);
    await Promise.all(
      young.map(([request, since]) => within(Math.max(Math.min(since + ms, end) - Date.now(), 0), endOf(request))),
    );
    await within(START_MS, (await tab.devtools).send('Runtime.evaluate', NEXT_TASK));
  }
}

/** Waits for the requests that have had no reply yet, however old. They then count as new, since their bodies follow. */
export async function answered({ fetches }: Tab, ms: number, among = [...fetches.keys()]): Promise<void> {
  const waiting = among.filter((request) => !request.existingResponse());
  await within(ms, Promise.all(waiting.map((request) => request.response())));
  for (const request of waiting)
    if (fetches.has(request) && request.existingResponse()) fetches.set(request, Date.now());
}

/** Resolves once the tab is loading no new document. */
export async function arrived(tab: Tab, { timeout, signal }: Limits): Promise<void> {
  if (tab.isLoading) await unlessAborted(once(tab, 'arrived', { signal }), AbortSignal.timeout(timeout));
}

/**
 * Gives input, and then waits only for what it started: a navigation until its DOM has loaded, and fetches for at most
 * `settleMs`. Input that starts neither costs one round trip.
 */
export async function settled(
  tab: Tab,
  input: () => Promise<unknown>,
  settleMs: number,
  limits: Limits,
): Promise<void> {
  const devtools = await tab.devtools;
  const fetches: Promise<unknown>[] = [];
  let isAsked = false;
  let hasLeft = false;
  let start = (): void => {};
  const started = new Promise<void>((resolve) => {
    start = resolve;
  });
  const onRequest = (request: Request): void => {
    if (request.isNavigationRequest()) start();
    // What the next document asks for is its own doing.
    else if (!hasLeft) tab.caused.add(request);
    hasLeft ||= tab.isMain(request);
    if (!tab.isMain(request) && FETCHES.includes(request.resourceType())) fetches.push(endOf(request));
  };
  const onAsked = ({ url, disposition }: { url: string; disposition: string }): void => {
    isAsked ||= disposition === 'currentTab' && url.startsWith('http');
  };
  tab.on('request', onRequest);
  devtools.on('Page.frameRequestedNavigation', onAsked);
  try {
    tab.touch();
    await input();
    const end = Date.now() + settleMs;
    do {
      await within(Math.max(end - Date.now(), 0), Promise.all(fetches.splice(0)));
      await within(START_MS, devtools.send('Runtime.evaluate', NEXT_TASK));
    } while (fetches.length > 0 && Date.now() < end && !tab.isLoading);
    if (isAsked) await within(START_MS, started);
    await arrived(tab, limits);
  } finally {
    tab.off('request', onRequest);
    devtools.off('Page.frameRequestedNavigation', onAsked);
  }
}
