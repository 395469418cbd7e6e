import type { CDPSession } from 'playwright-core';
import type { Tab } from '../session/tab.ts';

type Header = { name: string; value: string };
type FrameTree = { frame: { id: string }; childFrames?: FrameTree[] };

const idsIn = ({ frame, childFrames = [] }: FrameTree): string[] => [frame.id, ...childFrames.flatMap(idsIn)];

/** A page is no file, whatever its URL says: it may be a login or a notice that stands in for the file. */
export const isFileType = (type: string): boolean => type !== '' && !/^\s*(text\/html|application\/xhtml)/i.test(type);

/** The headers that make the browser save this reply, if it is a file that the browser might show. */
function asAttachment(status: number, headers: readonly Header[]): Header[] | undefined {
  const named = (wanted: string) => headers.find(({ name }) => name.toLowerCase() === wanted);
  const disposition = named('content-disposition');
  const given = disposition?.value ?? '';
  if (status !== 200 || /^\s*attachment/i.test(given) || !isFileType(named('content-type')?.value ?? ''))
    return undefined;
  const value = `attachment; ${given.replace(/^\s*inline\s*;?/i, '')}`;
  return [...headers.filter((one) => one !== disposition), { name: 'Content-Disposition', value }];
}

/** The frame that opened a popup, or that holds a frame of another site. */
async function ownerOf(devtools: CDPSession, targetId: string): Promise<string> {
  const target = await devtools.send('Target.getTargetInfo', { targetId }).catch(() => undefined);
  return target?.targetInfo.openerId ?? target?.targetInfo.parentFrameId ?? '';
}

/**
 * During `work`, a PDF, an image or a text that the tab, its frames or its popups go to is downloaded and not shown.
 * Only the browser as a whole sees a popup's first request, so other tabs' replies pass through here unchanged.
 */
export async function savingFiles<T>(tab: Tab, work: () => Promise<T>): Promise<T> {
  const frames = idsIn((await (await tab.devtools).send('Page.getFrameTree')).frameTree);
  const devtools = await tab.session.browser.browser()?.newBrowserCDPSession();
  if (!devtools) throw new Error('The browser has closed.');
  devtools.on('Fetch.requestPaused', async ({ requestId, frameId, responseStatusCode = 0, responseHeaders = [] }) => {
    const headers = asAttachment(responseStatusCode, responseHeaders);
    const isOurs = headers && (frames.includes(frameId) || frames.includes(await ownerOf(devtools, frameId)));
    const going = isOurs
      ? devtools.send('Fetch.continueResponse', { requestId, responseCode: 200, responseHeaders: headers })
      : devtools.send('Fetch.continueRequest', { requestId });
    going.catch(() => {});
  });
  try {
    await devtools.send('Fetch.enable', { patterns: [{ resourceType: 'Document', requestStage: 'Response' }] });
    return await work();
  } finally {
    await devtools.detach().catch(() => {});
  }
}
