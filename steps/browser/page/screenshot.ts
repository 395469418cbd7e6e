import { randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Locator } from 'playwright-core';
import { invalidArguments, messageOf, type Point, type StepContext } from '../../../engine/contract/index.ts';
import { deleteSelected, selectForPruning } from '../../core/api.ts';
import { browserSection } from '../config.ts';
import { onPage, type PageStep } from '../run/step.ts';
import type { Tab } from '../session/tab.ts';
import { within } from '../session/turns.ts';
import type * as steps from '../steps/reading.ts';
import type { Args } from '../steps/shapes.ts';
import { locate, scrollOf, targetOf } from './target.ts';

const EVIDENCE_MS = 10_000;
const FONTS_MS = 3000;
/** Laying the page out starts the loading of the fonts that it needs. */
const FONT_STATUS = { expression: 'document.documentElement?.getBoundingClientRect(), document.fonts.status' };
const FONTS_READY = { expression: 'document.fonts.ready', awaitPromise: true };
/** The names that `store` gives. The folder may hold other people's pictures too. */
const OWN_FILES = '*-????????T?????????Z-????.png';
type Shot = Args<typeof steps.screenshotInput>;

/** Writes a new file, links it from the step, and prunes the folder as the hourly `screenshot-cleanup` does. */
async function store(png: Buffer, name: string, context: StepContext): Promise<string> {
  const { dir, ...limits } = context.config(browserSection).screenshots;
  const stem = name
    .replace(/\.png$/i, '')
    .slice(0, 50)
    .replace(/[^\p{L}\p{N}_-]+/gu, '-');
  const path = join(dir, `${stem}-${new Date().toISOString().replace(/[-:.]/g, '')}-${randomUUID().slice(0, 4)}.png`);
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  writeFileSync(path, png, { flag: 'wx' });
  await context.artifact(path, 'image/png');
  await deleteSelected(dir, selectForPruning({ dir, glob: OWN_FILES, ...limits }), context.signal).catch((error) =>
    context.log(`Old screenshots were not deleted: ${messageOf(error)}`),
  );
  return path;
}

/** Keeps what the page showed when a step failed. The step's own error matters more than any in here. */
export async function keepEvidence({ page }: Tab, context: StepContext): Promise<void> {
  try {
    const path = await store(await page.screenshot({ timeout: EVIDENCE_MS, caret: 'initial' }), 'failed', context);
    context.log(`Screenshot: ${path}`);
  } catch {}
}

/** Where the last click is in the image. */
async function clickIn({ tab, limits }: PageStep, isFull: boolean, element?: Locator): Promise<Point | undefined> {
  if (!tab.lastClick) return undefined;
  const now = await scrollOf(tab);
  const then = tab.scrollAtClick ?? now;
  const box = (await element?.boundingBox(limits)) ?? { x: 0, y: 0 };
  const origin = isFull ? { x: 0, y: 0 } : { x: now.x + box.x, y: now.y + box.y };
  return { x: tab.lastClick.x + then.x - origin.x, y: tab.lastClick.y + then.y - origin.y };
}

async function drawMarker(
  png: Buffer,
  { x, y }: Point,
  { marker_color = '#ff0000', marker_size = 16 }: Shot,
): Promise<Buffer> {
  const { PNG } = (await import('pngjs')).default;
  const image = PNG.sync.read(png);
  const pixel = Buffer.from(`${marker_color.replace('#', '')}ff`, 'hex');
  const [left, top] = [Math.round(x - marker_size / 2), Math.round(y - marker_size / 2)];
  for (let row = Math.max(top, 0); row < Math.min(top + marker_size, image.height); row++)
    for (let column = Math.max(left, 0); column < Math.min(left + marker_size, image.width); column++)
      pixel.copy(image.data, 4 * (row * image.width + column));
  return PNG.sync.write(image);
}

const sizeOf = (png: Buffer) => ({ width: png.readUInt32BE(16), height: png.readUInt32BE(20) });

/** With light compression, which Playwright does not offer and which takes half the time. */
async function viewportOf(step: PageStep): Promise<Buffer> {
  const { tab, limits } = step;
  const devtools = await tab.devtools;
  const capture = () => step.lastRead(devtools.send('Page.captureScreenshot', { optimizeForSpeed: true }));
  // A capture waits for the next frame, so it does not first wait to hear about the fonts.
  const [fonts, first] = await Promise.all([devtools.send('Runtime.evaluate', FONT_STATUS), capture()]);
  const { data } =
    fonts.result.value === 'loaded'
      ? first
      : await within(FONTS_MS, devtools.send('Runtime.evaluate', FONTS_READY)).then(capture);
  const png = Buffer.from(data, 'base64');
  // A window on a dense display has more pixels than the viewport that clicks refer to.
  return isDeepStrictEqual(sizeOf(png), tab.page.viewportSize()) ? png : tab.page.screenshot(limits);
}

export function screenshot(args: Shot, context: StepContext) {
  const target = targetOf(args);
  if (target && args.full) throw invalidArguments('A screenshot is of one element or of the full page, not both.');
  return onPage(context, { needs: 'view', timeout: args.timeout }, async (step) => {
    const element = target && (await locate(step, target));
    const plain = await (element?.screenshot(step.limits) ??
      (args.full ? step.tab.page.screenshot({ fullPage: true, ...step.limits }) : viewportOf(step)));
    const isMarked = args.marker ?? (args.marker_color ?? args.marker_size) !== undefined;
    const point = isMarked ? await clickIn(step, args.full, element) : undefined;
    if (isMarked && !point) step.tab.session.note('There has been no click to mark.');
    const png = point ? await drawMarker(plain, point, args) : plain;
    const path = await store(png, args.file ?? 'shot', context);
    return { path, bytes: png.length, ...sizeOf(png) };
  });
}
