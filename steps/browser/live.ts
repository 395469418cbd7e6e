import { setTimeout as sleep } from 'node:timers/promises';
import {
  codeOf,
  flag,
  integer,
  isObject,
  type Live,
  type LiveFrame,
  type LiveInput,
  type LivePage,
  type LiveWatcher,
  number,
  object,
  type ProjectContext,
  Refusal,
  type Resource,
  type Schema,
  text,
} from '../../engine/contract/index.ts';
import { validate } from '../../engine/contract/validate.ts';
import { browserSection, timeoutOf } from './config.ts';
import { pool } from './session/pool.ts';
import type { Session } from './session/session.ts';
import { causeOf, type Tab } from './session/tab.ts';
import { Turns, unlessAborted } from './session/turns.ts';
import { readVisits } from './session/visits.ts';

const FRAME_MS = 50;
const TITLE_MS = 300;

/** One page's screencast, which runs only while it has a watcher. */
class Cast {
  readonly #tab: Tab;
  readonly #context: ProjectContext;
  readonly #watchers = new Set<LiveWatcher>();
  readonly #switching = new Turns();
  #last: LiveFrame | undefined;
  #isOn = false;

  constructor(tab: Tab, context: ProjectContext) {
    this.#tab = tab;
    this.#context = context;
    tab.page.once('close', () => this.#end()).once('crash', () => this.#end());
  }

  #end(): void {
    for (const watcher of [...this.#watchers]) watcher.end();
    this.#watchers.clear();
  }

  #update(): Promise<void> {
    return this.#switching.run(this.#context.signal, async () => {
      const { page } = this.#tab;
      const isWanted = this.#watchers.size > 0;
      if (isWanted === this.#isOn) return;
      if (isWanted) {
        const { screencast_quality: quality, viewport } = this.#context.config(browserSection);
        await page.screencast.start({
          quality,
          size: page.viewportSize() ?? viewport,
          onFrame: ({ data, viewportWidth: width, viewportHeight: height }) => {
            this.#last = { jpeg: data, width, height, lastClick: this.#tab.lastClick };
            for (const watcher of this.#watchers) watcher.frame(this.#last);
            // The browser sends the next frame only once this has resolved.
            return sleep(FRAME_MS);
          },
        });
      } else await page.screencast.stop();
      this.#isOn = isWanted;
    });
  }

  add(watcher: LiveWatcher): () => void {
    this.#watchers.add(watcher);
    if (this.#last) watcher.frame(this.#last);
    this.#update().catch(() => this.#end());
    return () => {
      this.#watchers.delete(watcher);
      this.#update().catch(() => {});
    };
  }
}

const viewers: Resource<{ casts: WeakMap<Tab, Cast> }, ProjectContext> = {
  open: () => ({ casts: new WeakMap(), close() {} }),
};

async function findTab(id: string, context: ProjectContext): Promise<Tab> {
  const tab = [...(await context.shared(pool)).sessions].flatMap(({ tabs }) => tabs).find((one) => one.id === id);
  if (!tab) throw new Refusal('not_found', 'That page is not open in this process.');
  return tab;
}

async function describe(session: Session, { mask }: ProjectContext): Promise<LivePage[]> {
  const all = [...session.tabs];
  const current = all.find((tab) => tab === session.current) ?? all[0];
  await Promise.all(all.map((tab) => tab.probe(TITLE_MS)));
  const tabs = all.map((tab) => ({ id: tab.id, url: mask(tab.url), title: mask(tab.title) }));
  const shown = tabs.find(({ id }) => id === current?.id);
  if (!current || !shown) return [];
  const { question, lastClick } = current;
  const dialog = question && { type: question.type, message: mask(question.message) };
  return [{ ...shown, owner: session.owner, profile: session.profile, tabs, lastClick, dialog }];
}

const type = text('The kind of input.');
const point = { type, x: number('From the left.'), y: number('From the top.') };
const INPUTS: Readonly<Record<LiveInput['type'], Schema>> = {
  mouse: object(
    { ...point, action: { enum: ['click', 'move', 'down', 'up'] } },
    { button: { enum: ['left', 'middle', 'right'] }, count: integer('Clicks in a row.', { minimum: 1, maximum: 3 }) },
  ),
  wheel: object({ ...point, dx: number('To the right.'), dy: number('Down.') }),
  key: object({ type, action: { enum: ['press', 'down', 'up'] }, key: text('A key.', { minLength: 1 }) }),
  text: object({ type, text: text('What to insert.') }),
  navigate: object({ type, url: text('Where to go.') }),
  reload: object({ type }),
  back: object({ type }),
  dialog: object({ type, accept: flag('The answer.') }, { text: text('For a prompt.') }),
};

async function checked(input: unknown, context: ProjectContext): Promise<LiveInput> {
  const schema = Object.entries(INPUTS).find(([name]) => isObject(input) && input.type === name)?.[1];
  const problems = schema
    ? await validate(schema, input, context)
    : [`An input's "type" is one of ${Object.keys(INPUTS).join(', ')}.`];
  if (problems.length > 0) throw new Refusal('invalid', problems.join(' '));
  return input as LiveInput;
}

async function useMouse(tab: Tab, { action, x, y, button, count }: LiveInput & { type: 'mouse' }): Promise<void> {
  const { mouse } = tab.page;
  if (action === 'click' || action === 'down') tab.lastClick = { x, y };
  if (action === 'click') return mouse.click(x, y, { button, clickCount: count });
  await mouse.move(x, y);
  if (action !== 'move') await mouse[action]({ button, clickCount: count });
}

async function apply(tab: Tab, input: LiveInput, timeout: number): Promise<void> {
  const { mouse, keyboard } = tab.page;
  switch (input.type) {
    case 'mouse':
      if (input.action !== 'move') tab.touch();
      return useMouse(tab, input);
    case 'wheel':
      await mouse.move(input.x, input.y);
      return mouse.wheel(input.dx, input.dy);
    case 'key':
      tab.touch();
      // Playwright knows only the keys of a US keyboard.
      if (!/^[^\0-\x7f]$/u.test(input.key)) return keyboard[input.action](input.key);
      return input.action === 'up' ? undefined : keyboard.insertText(input.key);
    case 'text':
      tab.touch();
      return keyboard.insertText(input.text);
    case 'navigate': {
      const hasScheme = /^\s*[a-z][\w+.-]*:(?!\d)/i.test(input.url);
      return tab.open(hasScheme ? input.url : `https://${input.url.trim()}`, { timeout, waitUntil: 'commit' });
    }
    case 'reload':
    case 'back':
      return tab[input.type]({ timeout, waitUntil: 'commit' });
    case 'dialog':
      return tab.answer(input.accept, input.text);
  }
}

async function send(tab: Tab, input: LiveInput, context: ProjectContext): Promise<void> {
  if (tab.dialog && input.type !== 'dialog') throw new Refusal('conflict', 'Answer the dialog of the page first.');
  const timeout = timeoutOf(context);
  try {
    await unlessAborted(tab.untilDialog(apply(tab, input, timeout)), AbortSignal.timeout(timeout));
  } catch (error) {
    throw new Refusal(
      codeOf(error) === 'blocked_host' ? 'forbidden' : 'invalid',
      context.mask(tab.session.hide(causeOf(error))),
    );
  }
}

export const live: Live = {
  async status(context) {
    const { sessions } = await context.shared(pool);
    const pages = await Promise.all([...sessions].map((session) => describe(session, context)));
    return { pages: pages.flat(), visits: readVisits(context) };
  },

  async watch(page, watcher, context) {
    const [tab, { casts }] = await Promise.all([findTab(page, context), context.shared(viewers)]);
    const cast = casts.get(tab) ?? new Cast(tab, context);
    casts.set(tab, cast);
    return cast.add(watcher);
  },

  async input(page, input, context) {
    const tab = await findTab(page, context);
    await tab.inputs.run(context.signal, async () => send(tab, await checked(input, context), context));
  },
};
