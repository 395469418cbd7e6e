import { existsSync, realpathSync, renameSync, statSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { basename, dirname, join, parse, resolve } from 'node:path';
import type { Download } from 'playwright-core';
import {
  invalidArguments,
  messageOf,
  partsUnder,
  type StepContext,
  StepError,
} from '../../../engine/contract/index.ts';
import { browserSection } from '../config.ts';
import { onPage, type PageStep } from '../run/step.ts';
import { isWeb, type Tab, webUrl } from '../session/tab.ts';
import type * as steps from '../steps/acting.ts';
import type { Args, Target } from '../steps/shapes.ts';
import { isFileType, savingFiles } from './attachments.ts';
import type { DomElement } from './dom.ts';
import { clickOn } from './input.ts';
import { locate, matchNow, poll, requireTarget, targetOf } from './target.ts';

/** The step's timeout is for a download to start. This is for it to finish. */
const DOWNLOAD_MS = 60 * 60_000;

/** With links resolved as far as the path exists. */
const real = (path: string): string =>
  existsSync(path) || dirname(path) === path ? realpathSync.native(path) : join(real(dirname(path)), basename(path));

/** A file of the project or of this run, and none of those that hold credentials. */
function confine(given: string, context: StepContext): string {
  const path = real(resolve(context.projectDir, given));
  const within = (dir: string): string[] | undefined => partsUnder(real(dir), path);
  const isShot = within(context.config(browserSection).screenshots.dir)?.length === 1 && /\.png$/i.test(path);
  const inProject = within(context.projectDir);
  const isPrivate = within(context.homeDir) || inProject?.some((part) => part.startsWith('.'));
  if (isShot || within(context.runDir()) || (inProject && !isPrivate)) return path;
  const reason = inProject
    ? 'is hidden or holds state, and may contain credentials'
    : "is outside the project and the run's folder";
  throw new StepError('unsafe_path', `${given} ${reason}. Use a path in the project or in run.dir.`, {
    permanent: true,
  });
}

export function upload(args: Args<typeof steps.uploadInput>, context: StepContext) {
  const target = requireTarget(args);
  const paths = [args.path].flat().map((given) => {
    const path = confine(given, context);
    if (statSync(path, { throwIfNoEntry: false })?.isFile()) return path;
    throw new StepError('not_found', `${given} is not a file.`, { permanent: true });
  });
  return onPage(context, { needs: 'page', timeout: args.timeout }, async (step) => {
    // Pages often hide the input itself behind a button.
    const element = await locate(step, target, { hidden: !(await matchNow(step.tab, target)) });
    const isInput = await element.evaluate(
      (one: DomElement) => one.matches('input[type=file]'),
      undefined,
      step.limits,
    );
    await step.act(async () => {
      if (isInput) return element.setInputFiles(paths, step.limits);
      const [chooser] = await Promise.all([
        step.tab.page.waitForEvent('filechooser', step.limits),
        element.click(step.limits),
      ]);
      return chooser.setFiles(paths, step.limits);
    });
    return { files: paths.map((path) => basename(path)) };
  });
}

/** Where a file goes that the site has named: into the folder, under a name that is free. */
function freeName(dir: string, suggested: string): string {
  const { name, ext } = parse(suggested.replace(/[\\/:*?"<>|\p{Cc}]/gu, '_').replace(/^\.+/, '') || 'download');
  for (let copy = 1; ; copy++) {
    const path = join(dir, `${name}${copy > 1 ? `-${copy}` : ''}${ext}`);
    if (!existsSync(path)) return path;
  }
}

async function save(file: Download, place: () => string, { context, signal }: PageStep): Promise<string> {
  signal.addEventListener('abort', () => file.cancel().catch(() => {}));
  const failure = await file.failure();
  if (failure)
    throw new StepError('download_failed', `The download of ${file.suggestedFilename()} failed: ${failure}.`);
  const dir = dirname(place());
  await mkdir(dir, { recursive: true });
  const partial = join(dir, `.${context.key}.part`);
  try {
    await file.saveAs(partial);
    // Choosing a free name and taking it happen in one turn, since other steps may save to this folder.
    const path = place();
    renameSync(partial, path);
    return path;
  } finally {
    await Promise.all([rm(partial, { force: true }), file.delete()]);
  }
}

const notAFile = ({ url, status }: Tab): StepError =>
  new StepError('download_failed', `${url} is a page with status ${status}, not a file to download.`);

async function fetchAsFile({ tab, limits }: PageStep, url: string): Promise<void> {
  try {
    await tab.open(url, limits);
  } catch (error) {
    if (/Download is starting|ERR_ABORTED/.test(messageOf(error))) return;
    throw error;
  }
  throw notAFile(tab);
}

/** The URL of the file that the tab shows in place of a page, if asking for it again is safe. */
async function shownFile(tab: Tab): Promise<string | undefined> {
  const isFile = !tab.posted && isWeb(tab.page.url()) && isFileType(String(await tab.read('document.contentType')));
  return isFile ? tab.page.url().split('#')[0] : undefined;
}

/** Sets off the download, and waits until it has started. With no target and no URL, the page's latest will do. */
async function start(step: PageStep, target?: Target, url?: string): Promise<Download | undefined> {
  const { tab } = step;
  const { session } = tab;
  const earlier = new Set<Download | Tab>(target || url ? [...session.downloads, ...session.tabs] : session.tabs);
  const { status } = tab;
  if (target) await clickOn(step, target);
  if (url) await fetchAsFile(step, url);
  step.refuseDialog();
  return poll(step, async () => {
    const file = session.downloads.findLast((one) => !earlier.has(one) && session.cameFrom(one.page(), tab));
    if (file) return file;
    if (tab.status >= 400 && tab.status !== status) throw notAFile(tab);
    // A file that a script has made and opened has no reply to change.
    const made = session.tabs.find((one) => one.opener === tab && !earlier.has(one) && /^blob:/.test(one.page.url()));
    if (!made) return undefined;
    earlier.add(made);
    const link = JSON.stringify({ href: made.page.url(), download: '' });
    await tab.page.evaluate(`Object.assign(document.createElement('a'), ${link}).click()`);
    return undefined;
  });
}

export function download(args: Args<typeof steps.downloadInput>, context: StepContext) {
  const target = targetOf(args);
  if (target && args.url !== undefined) throw invalidArguments('Give a target or "url", not both.');
  const url = args.url === undefined ? undefined : webUrl(args.url);
  const chosen = args.path === undefined ? join(context.runDir(), 'downloads') : confine(args.path, context);
  const isFolder = /[\\/]$/.test(args.path ?? '/') || statSync(chosen, { throwIfNoEntry: false })?.isDirectory();
  return onPage(context, { needs: url ? 'tab' : 'page', timeout: args.timeout }, async (step) => {
    const { session } = step.tab;
    const source = url ?? (target ? undefined : await shownFile(step.tab));
    const file = await savingFiles(step.tab, () => start(step, target, source));
    if (!file) throw step.timedOut('No download started');
    session.downloads.splice(session.downloads.indexOf(file), 1);
    step.allow(DOWNLOAD_MS);
    const filename = file.suggestedFilename();
    const path = await save(file, () => (isFolder ? freeName(chosen, filename) : chosen), step);
    await context.artifact(path, 'application/octet-stream');
    return { path, filename, bytes: statSync(path).size };
  });
}
