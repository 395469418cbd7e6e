import type { BrowserContext, Cookie, Download, Page, Request } from 'playwright-core';
import { type ProjectContext, StepError } from '../../../engine/contract/index.ts';
import { THROWAWAY } from '../config.ts';
import { Passwords } from './passwords.ts';
import type { GuardProxy } from './proxy.ts';
import { Tab } from './tab.ts';
import { recordVisit } from './visits.ts';

/** A session may last for days, so it keeps only this many notes and downloads. */
const KEPT = 20;

export interface Parts {
  project: ProjectContext;
  owner: string;
  profile: string;
  browser: BrowserContext;
  proxy: GuardProxy;
  nextTab(): number;
  saveCookies?(): Promise<void>;
  /** Frees what the session holds, once its context has closed. */
  release(): Promise<void>;
}

function keep<T>(list: T[], item: T): T | undefined {
  list.push(item);
  return list.length > KEPT ? list.shift() : undefined;
}

/** One owner's browser context, with its tabs. */
export class Session {
  readonly owner: string;
  readonly profile: string;
  readonly browser: BrowserContext;
  readonly tabs: Tab[] = [];
  /** Those that no step has saved yet, oldest first. */
  readonly downloads: Download[] = [];
  /** The tab of the latest step. */
  current: Tab | undefined;
  /** It has had input, so its cookies and storage may hold a login. */
  touched = false;
  /** As of the latest step, for a throwaway context to get back after a crash. */
  cookies: Cookie[] = [];
  gone = false;
  passwords = new Passwords();
  readonly #parts: Parts;
  readonly #notes: string[] = [];
  #released: Promise<void> | undefined;
  #failedPopup: StepError | undefined;

  constructor(parts: Parts) {
    this.#parts = parts;
    this.owner = parts.owner;
    this.profile = parts.profile;
    this.browser = parts.browser;
    parts.proxy.onBlocked = (error) => this.note(`Blocked a request: ${error.message}`);
    for (const page of this.browser.pages()) this.#adopt(page);
    this.browser.on('page', (page) => this.#adopt(page));
    this.browser.on('close', () => this.#release());
    // A popup's first request fails before there is a page to tell.
    this.browser.on('requestfailed', (request) => {
      if (request.isNavigationRequest()) this.#failedPopup = this.whyFailed(request);
    });
  }

  #adopt(page: Page): Tab {
    const known = this.tabs.find((tab) => tab.page === page);
    if (known) return known;
    const tab = new Tab(this, page, this.#parts.nextTab());
    this.tabs.push(tab);
    if (page.url().startsWith('chrome-error:')) tab.failure = this.#failedPopup;
    else if (page.url().startsWith('http')) this.visited(page.url());
    page.on('close', () => this.tabs.splice(this.tabs.indexOf(tab), 1));
    page.on('download', (download) =>
      keep(this.downloads, download)
        ?.delete()
        .catch(() => {}),
    );
    page.on('popup', (popup) => {
      const opened = this.#adopt(popup);
      opened.opener = tab;
      this.note(`The page opened tab ${opened.number}. browser.tabs switches to it.`);
    });
    return tab;
  }

  /** A persistent context starts with one blank page, which the first caller gets. */
  async newTab(): Promise<Tab> {
    const spare = this.current ? undefined : this.tabs[0];
    this.current = spare ?? this.#adopt(await this.browser.newPage());
    return this.current;
  }

  /** Whether a page is this tab or one of its popups, which may have closed since. */
  cameFrom(page: Page, tab: Tab): boolean {
    const found = this.tabs.find((one) => one.page === page);
    return !found || found === tab || found.opener === tab;
  }

  /** Takes over from a session whose browser has crashed. */
  async inherit(earlier: Session): Promise<void> {
    this.touched = earlier.touched;
    this.passwords = earlier.passwords;
    await this.browser.addCookies(earlier.cookies);
  }

  get isThrowaway(): boolean {
    return this.profile === THROWAWAY;
  }

  whyFailed(request: Request): StepError {
    const { code, message, ...advice } = this.#parts.proxy.failureOf(request.url())?.failure ?? {
      code: 'network',
      message: `Cannot load ${this.hide(request.url())}: ${request.failure()?.errorText}.`,
    };
    return new StepError(code, message, advice);
  }

  visited(url: string): void {
    this.passwords.keepDraft();
    recordVisit(this.#parts.project, this.profile, this.#parts.project.mask(this.hide(url)));
  }

  /** Keeps something for the next step's output to report. */
  note(text: string): void {
    if (!this.#notes.includes(text)) keep(this.#notes, text);
  }

  takeNotes(): string[] {
    return this.#notes.splice(0).map((note) => this.hide(note));
  }

  hide(text: string): string {
    return this.passwords.hide(text);
  }

  /** Keeps the cookies where a crash does not reach them. */
  async saveCookies(): Promise<void> {
    if (this.#parts.saveCookies) await this.#parts.saveCookies();
    else this.cookies = await this.browser.cookies();
  }

  #release(): Promise<void> {
    this.gone = true;
    this.#released ??= this.#parts.release();
    return this.#released;
  }

  async close(): Promise<void> {
    if (!this.gone) {
      await this.#parts.saveCookies?.().catch(() => {});
      await this.browser.close().catch(() => {});
    }
    await this.#release();
  }
}
