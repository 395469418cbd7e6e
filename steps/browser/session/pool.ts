import type { Browser } from 'playwright-core';
import type { ProjectContext, Resource } from '../../../engine/contract/index.ts';
import { browserSection, THROWAWAY } from '../config.ts';
import { launch } from './launch.ts';
import { type Claim, keepSessionCookies, lockProfile, profileDir } from './profile.ts';
import { GuardProxy } from './proxy.ts';
import { type Parts, Session } from './session.ts';
import { Turns } from './turns.ts';

/** An unused browser closes after this long, which frees its memory and lets new settings take effect. */
const IDLE_MS = 5 * 60_000;

export interface SessionRequest extends Claim {
  profile: string;
  headless?: boolean;
  nextTab(): number;
}

type Undo = () => unknown;
type Opened = Pick<Parts, 'browser' | 'saveCookies'>;

/** The browsers of this process: one that all throwaway contexts share, and one for each profile in use. */
export class Pool {
  readonly sessions = new Set<Session>();
  readonly #project: ProjectContext;
  readonly #queues = new Map<string, Turns>();
  readonly #opening = new Set<Promise<unknown>>();
  #shared: Promise<Browser> | undefined;
  #users = 0;
  #idle: NodeJS.Timeout | undefined;

  constructor(project: ProjectContext) {
    this.#project = project;
  }

  async #launchShared(): Promise<Browser> {
    // Each context has its own proxy. This one gets what the browser itself asks for, and refuses it.
    const proxy = new GuardProxy();
    const { headless } = this.#project.config(browserSection);
    try {
      const options = { headless, proxy: await proxy.listen() };
      const browser = await launch(this.#project, options, (chromium, all) => chromium.launch(all));
      return browser.on('disconnected', () => proxy.close());
    } catch (error) {
      proxy.close();
      throw error;
    }
  }

  #browser(): Promise<Browser> {
    if (this.#shared) return this.#shared;
    const launching = this.#launchShared();
    const forget = (): void => {
      if (this.#shared === launching) this.#shared = undefined;
    };
    launching.then((browser) => browser.on('disconnected', forget), forget);
    this.#shared = launching;
    return launching;
  }

  async #closeShared(): Promise<void> {
    const shared = this.#shared;
    this.#shared = undefined;
    await shared?.then((browser) => browser.close()).catch(() => {});
  }

  async #throwaway(proxy: string, undo: Undo[]): Promise<Opened> {
    this.#users++;
    clearTimeout(this.#idle);
    undo.push(() => {
      if (--this.#users === 0) this.#idle = setTimeout(() => this.#closeShared(), IDLE_MS).unref();
    });
    const options = { viewport: this.#project.config(browserSection).viewport, proxy: { server: proxy } };
    const shared = await this.#browser();
    const browser = await shared.newContext(options).catch(async (error) => {
      if (shared.isConnected()) throw error;
      return (await this.#browser()).newContext(options);
    });
    return { browser };
  }

  async #persistent(request: SessionRequest, proxy: string, undo: Undo[]): Promise<Opened> {
    const { profile, signal } = request;
    const dir = profileDir(this.#project, profile);
    const queue = this.#queues.get(profile) ?? new Turns();
    this.#queues.set(profile, queue);
    const holder = [...this.sessions].find((session) => session.profile === profile);
    if (holder) request.onWait?.(holder.owner);
    undo.push(await queue.take(signal));
    undo.push(await lockProfile(dir, request));
    const settings = this.#project.config(browserSection);
    const headless = request.headless ?? settings.profiles[profile]?.headless ?? settings.headless;
    const browser = await launch(this.#project, { headless, proxy }, (chromium, options) =>
      chromium.launchPersistentContext(dir, { ...options, viewport: settings.viewport }),
    );
    undo.push(() => browser.close().catch(() => {}));
    // The first window opens with the keyboard in its address bar, where a typed password would become a search.
    if (!headless) await browser.pages()[0]?.bringToFront();
    return { browser, saveCookies: await keepSessionCookies(browser, dir) };
  }

  async #open(request: SessionRequest): Promise<Session> {
    const proxy = new GuardProxy(this.#project);
    const undo: Undo[] = [() => proxy.close()];
    const release = async (): Promise<void> => {
      for (const step of undo.splice(0).reverse()) await step();
    };
    try {
      const server = await proxy.listen();
      const opened = await (request.profile === THROWAWAY
        ? this.#throwaway(server, undo)
        : this.#persistent(request, server, undo));
      const session = new Session({ ...request, ...opened, project: this.#project, proxy, release });
      this.sessions.add(session);
      undo.unshift(() => this.sessions.delete(session));
      // A caller that has given up would never close it.
      if (request.signal.aborted) await session.close();
      request.signal.throwIfAborted();
      return session;
    } catch (error) {
      await release();
      throw error;
    }
  }

  open(request: SessionRequest): Promise<Session> {
    const opening = this.#open({ ...request, signal: AbortSignal.any([request.signal, this.#project.signal]) });
    this.#opening.add(opening);
    return opening.finally(() => this.#opening.delete(opening));
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#opening);
    await Promise.all([...this.sessions].map((session) => session.close()));
    clearTimeout(this.#idle);
    await this.#closeShared();
  }
}

export const pool: Resource<Pool, ProjectContext> = { open: (context) => new Pool(context) };
