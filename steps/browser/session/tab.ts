import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import type { CDPSession, Dialog, Frame, Page, Request, Response } from 'playwright-core';
import { type Json, messageOf, type Point, StepError } from '../../../engine/contract/index.ts';
import type { Session } from './session.ts';
import { Turns, within } from './turns.ts';

const ERROR_PAGE_MS = 2000;
const DIALOG_CHARS = 2000;
const FETCHES_KEPT = 100;

export const isWeb = (url: string): boolean => /^https?:/.test(url);

export function webUrl(text: string): string {
  const url = URL.parse(text.trim())?.href ?? '';
  if (isWeb(url)) return url;
  const message = `The browser opens only URLs that start with http:// or https://, and "${text.slice(0, 200)}" is none.`;
  throw new StepError('invalid_url', message, { permanent: true });
}

/** Playwright's message, without the name of its method and its call log, which may quote what was typed. */
export const causeOf = (error: unknown): string =>
  (messageOf(error).split(/\n\s*Call log:|\n\s+at /)[0] ?? '').replace(/^\w+\.\w+: (Error: )?/, '').trim();

export type Loading = {
  timeout: number;
  signal?: AbortSignal;
  waitUntil?: 'commit' | 'domcontentloaded' | 'load' | 'networkidle';
};

/** A page, and what is known about it without asking it. */
export class Tab extends EventEmitter<{ dialog: []; arrived: []; request: [Request] }> {
  readonly id = randomUUID();
  readonly session: Session;
  readonly page: Page;
  /** What steps call it. An owner never uses a number twice, so a ref cannot reach another tab. */
  readonly number: number;
  /** Keeps a person's input in order. */
  readonly inputs = new Turns();
  /** The frames that have given refs. A frame's numbers go on from document to document, so an old ref finds nothing. */
  readonly framed: { frame: Frame; nextRef: number }[];
  /** The latest requests of its scripts that have not ended, with when each began. */
  readonly fetches = new Map<Request, number>();
  /** The requests that a step's input has set off, since the last `browser.wait`. */
  caused = new WeakSet<Request>();
  opener: Tab | undefined;
  /** A `confirm` or `prompt` that has no answer yet. */
  dialog: Dialog | undefined;
  lastClick: Point | undefined;
  scrollAtClick: Point | undefined;
  /** The document has had input, so loading its URL again may give another page. */
  touched = false;
  /** The document answers a POST. */
  posted = false;
  crashed = false;
  /** A script has not given the page back. */
  stuck = false;
  status = 0;
  /** Why the tab shows an error page. */
  failure: StepError | undefined;
  readonly #watched = new WeakMap<Frame, string | undefined>();
  #title = '';
  #method = 'GET';
  #loading: Request | undefined;
  readonly devtools: Promise<CDPSession>;

  constructor(session: Session, page: Page, number: number) {
    super();
    this.session = session;
    this.page = page;
    this.number = number;
    this.framed = [{ frame: page.mainFrame(), nextRef: 1 }];
    this.devtools = this.#attach(page);
    for (const frame of page.frames()) this.#watchFrame(frame);
    page.on('dialog', (dialog) => this.#onDialog(dialog));
    page.on('dialogclosed', (dialog) => {
      if (this.dialog === dialog) this.dialog = undefined;
    });
    page.on('crash', () => {
      this.crashed = true;
      this.#arrive();
    });
    page.on('close', () => this.#arrive());
    page.on('request', (request) => this.#onRequest(request));
    page.on('requestfinished', (request) => this.fetches.delete(request));
    page.on('response', (response) => {
      if (this.isMain(response.request())) this.status = response.status();
    });
    page.on('requestfailed', (request) => this.#onFailed(request));
    page.on('domcontentloaded', () => {
      this.touched = false;
      this.posted = this.#method !== 'GET';
      this.scrollAtClick = undefined;
      this.#arrive();
    });
    page.on('framenavigated', (frame) => {
      this.#watchFrame(frame);
      if (frame !== page.mainFrame() || !isWeb(frame.url())) return;
      this.failure = undefined;
      session.visited(frame.url());
    });
  }

  isMain(request: Request): boolean {
    return request.isNavigationRequest() && !request.serviceWorker() && request.frame() === this.page.mainFrame();
  }

  #onRequest(request: Request): void {
    if (this.isMain(request)) {
      this.#method = request.method();
      this.#loading = request;
      this.fetches.clear();
    } else if (['fetch', 'xhr'].includes(request.resourceType())) this.fetches.set(request, Date.now());
    const [oldest] = this.fetches.keys();
    if (oldest && this.fetches.size > FETCHES_KEPT) this.fetches.delete(oldest);
    this.emit('request', request);
  }

  #onFailed(request: Request): void {
    this.fetches.delete(request);
    const reason = request.failure()?.errorText ?? '';
    if (!this.isMain(request)) return;
    // A download and a reply with no content end this way, and leave the page as it is.
    if (!reason.includes('ERR_ABORTED')) this.failure = this.session.whyFailed(request);
    else if (request === this.#loading) this.#arrive();
  }

  /** A new document has been asked for, and its DOM is not ready yet. */
  get isLoading(): boolean {
    return this.#loading !== undefined;
  }

  /** A popup may be written by its opener, and have no URL. */
  get isBlank(): boolean {
    return this.page.url() === 'about:blank' && !this.opener;
  }

  #arrive(): void {
    this.#loading = undefined;
    this.emit('arrived');
  }

  #attach(target: Page | Frame): Promise<CDPSession> {
    const attaching = this.session.browser.newCDPSession(target);
    // Nothing waits for this, since a page that waits for a dialog's answer does not reply.
    attaching.then((devtools) => this.session.passwords.watch(devtools)).catch(() => {});
    return attaching;
  }

  /** A frame of another site has a process of its own, which the page's session does not reach. */
  #watchFrame(frame: Frame): void {
    const parent = frame.parentFrame();
    const origin = URL.parse(frame.url())?.origin;
    if (!parent || origin === URL.parse(parent.url())?.origin || origin === this.#watched.get(frame)) return;
    this.#watched.set(frame, origin);
    this.#attach(frame);
  }

  #messageOf(dialog: Dialog): string {
    return this.session.hide(dialog.message()).slice(0, DIALOG_CHARS);
  }

  #onDialog(dialog: Dialog): void {
    const type = dialog.type();
    if (type === 'confirm' || type === 'prompt') {
      this.dialog = dialog;
      this.emit('dialog');
      return;
    }
    const message = this.#messageOf(dialog);
    this.session.note(`Accepted the page's ${type}${message && `: ${message}`}`);
    dialog.accept().catch(() => {});
  }

  markClick({ point, scroll }: { point: Point; scroll: Point }): void {
    this.lastClick = point;
    this.scrollAtClick = scroll;
  }

  /** The value of an expression, in one round trip. Playwright would first load its own scripts into each document. */
  async read(expression: string): Promise<unknown> {
    const { result, exceptionDetails } = await (await this.devtools).send('Runtime.evaluate', {
      expression,
      returnByValue: true,
    });
    return exceptionDetails ? undefined : result.value;
  }

  /**
   * Calls a long function in the page. The browser keeps compiled code by its text, across documents, so the function
   * and its arguments are sent apart.
   */
  async call(source: string, ...args: Json[]): Promise<unknown> {
    const slot = "globalThis[Symbol.for('tidegate.call')]";
    const [, value] = await Promise.all([
      this.read(`void (${slot} = ${source})`),
      this.read(`${slot}(...${JSON.stringify(args)})`),
    ]);
    return value;
  }

  touch(): void {
    this.touched = true;
    this.session.touched = true;
  }

  /** Input that makes the page ask a question does not return until the question has its answer. */
  untilDialog(work: Promise<unknown>): Promise<void> {
    return new Promise((resolve, reject) => {
      this.once('dialog', resolve);
      work.then(() => resolve(), reject).finally(() => this.off('dialog', resolve));
    });
  }

  get question(): { type: string; message: string } | undefined {
    return this.dialog && { type: this.dialog.type(), message: this.#messageOf(this.dialog) };
  }

  async answer(accept: boolean, text?: string): Promise<void> {
    const { dialog } = this;
    this.dialog = undefined;
    await (accept ? dialog?.accept(text ?? dialog.defaultValue()) : dialog?.dismiss());
  }

  get url(): string {
    return this.session.hide(this.page.url());
  }

  /** As of the latest `probe` that the page has answered. */
  get title(): string {
    return this.session.hide(this.#title);
  }

  /** Renews the title, and in the same round trip gives an expression's value, if the page can answer. */
  async probe(ms: number, expression = 'null'): Promise<unknown> {
    if (this.dialog || this.stuck) return undefined;
    const both = `[document.title, (() => { try { return ${expression}; } catch {} })()]`;
    const answer = await within(ms, this.read(both));
    const [title, value]: unknown[] = Array.isArray(answer) ? answer : [];
    if (typeof title === 'string') this.#title = title;
    return value;
  }

  /** Runs a navigation, and fails with the proxy's reason where there is one. */
  async navigate(go: () => Promise<Response | null>): Promise<void> {
    let shown = (): void => {};
    const errorPage = new Promise<void>((resolve) => {
      shown = resolve;
    });
    const before = this.failure;
    this.page.once('domcontentloaded', shown);
    try {
      await go();
    } catch (error) {
      if (!this.failure || this.failure === before) throw error;
      // The error page arrives a moment later, and would interrupt the next navigation.
      await within(ERROR_PAGE_MS, errorPage);
    } finally {
      this.page.off('domcontentloaded', shown);
    }
    if (this.failure) throw this.failure;
  }

  async open(url: string, loading: Loading): Promise<void> {
    const checked = webUrl(url);
    await this.navigate(() => this.page.goto(checked, { waitUntil: 'domcontentloaded', ...loading }));
  }

  reload(loading: Loading): Promise<void> {
    return this.navigate(() => this.page.reload({ waitUntil: 'domcontentloaded', ...loading }));
  }

  async back(loading: Loading): Promise<void> {
    const { entries, currentIndex } = await (await this.devtools).send('Page.getNavigationHistory');
    if (!isWeb(entries[currentIndex - 1]?.url ?? ''))
      throw new StepError('no_history', 'This tab has no earlier page. Use browser.open.', { permanent: true });
    await this.navigate(() => this.page.goBack({ waitUntil: 'domcontentloaded', ...loading }));
  }
}
