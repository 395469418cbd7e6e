import escapeRegExp from 'escape-string-regexp';
import type { CDPSession } from 'playwright-core';
import { PASSWORD_FIELD } from '../page/dom.ts';

export const HIDDEN = '[hidden]';
/** A shorter password is hidden only in its field and after its name: hiding it in all text would give it away. */
const TELLING_LENGTH = 6;
const KEPT = 50;
const WORLD = 'tidegate';
const REPORT = 'tidegatePassword';
const IN_ADDRESS = /(?<=^https?:\/\/[^/?#:@]*:)[^/?#@]+(?=@)/;

/** Runs in a world of its own, which the page's scripts cannot see. `document.open` drops all listeners. */
const WATCHER = `{
  const report = (field) => field.matches?.('${PASSWORD_FIELD}') && ${REPORT}(JSON.stringify([field.value, field.name]));
  const onInput = (event) => report(event.composedPath()[0]);
  const onSend = (event) => [...event.target.querySelectorAll('input:not([type=hidden])')].forEach(report);
  const listen = () => {
    addEventListener('input', onInput, true);
    addEventListener('formdata', onSend, true);
  };
  listen();
  new MutationObserver(listen).observe(document, { childList: true });
}`;

type Password = { value: string; name: string };

const asForm = (text: string): string => new URLSearchParams({ _: text }).toString().slice(2);

/** As a page shows it, as a form or a script puts it in a URL, and inside a URL that a redirect has put in another. */
function spellings(value: string): string[] {
  const inUrl = [
    asForm(value),
    encodeURIComponent(value.toWellFormed()),
    new URL(`http://a/?${value}`).search.slice(1),
  ];
  return [value, value.trim().replace(/\s+/g, ' '), ...inUrl, ...inUrl.map(asForm)].filter(
    // An unescaped `#` cuts a query short.
    (one) => one.length >= Math.min(value.trim().length, TELLING_LENGTH),
  );
}

/** Its value in a query. What is not ASCII is sent in the page's own encoding, so any escaped value counts. */
function afterName({ value, name }: Password): RegExp[] {
  const isAscii = /^[\0-\x7f]*$/.test(value);
  if (name === '' || (isAscii && value.trim().length >= TELLING_LENGTH)) return [];
  const anyOf = (text: string): string => `(?:${spellings(text).map(escapeRegExp).join('|')})`;
  const sent = isAscii ? `${anyOf(value)}(?!\\w)` : '[^&#\\s%]*%[^&#\\s]*';
  return [new RegExp(`(?<=(?:[?&]|%3F|%26)${anyOf(name)}(?:=|%3D))${sent}`, 'g')];
}

/** What has been in a session's password fields, to take it out of whatever the session reports. */
export class Passwords {
  readonly #known: Password[] = [];
  /** The latest, for as long as it may be half typed. */
  #draft: Password | undefined;
  #patterns: (string | RegExp)[] | undefined;

  learn(value: string, name = ''): void {
    if (value.trim() === '' || this.#known.some((one) => one.value === value && [one.name, ''].includes(name))) return;
    const draft = this.#draft;
    if (draft?.name === name && (value.startsWith(draft.value) || draft.value.startsWith(value))) this.#known.pop();
    this.#draft = { value, name };
    if (this.#known.push(this.#draft) > KEPT) this.#known.shift();
    this.#patterns = undefined;
  }

  /** What has been typed so far may have been sent, so more typing does not replace it. */
  keepDraft(): void {
    this.#draft = undefined;
  }

  /** Learns from the documents of a page or a frame, whether a step, a person or the browser fills their fields. */
  watch(devtools: CDPSession): Promise<unknown> {
    devtools.on('Runtime.bindingCalled', ({ payload }) => {
      const [value, name]: string[] = JSON.parse(payload);
      this.learn(value ?? '', name);
    });
    return Promise.all([
      devtools.send('Page.enable'),
      devtools.send('Runtime.enable'),
      devtools.send('Runtime.addBinding', { name: REPORT, executionContextName: WORLD }),
      devtools.send('Page.addScriptToEvaluateOnNewDocument', {
        source: WATCHER,
        worldName: WORLD,
        runImmediately: true,
      }),
    ]);
  }

  hide(text: string): string {
    this.#patterns ??= [
      ...new Set(
        this.#known
          .flatMap(({ value }) => (value.trim().length < TELLING_LENGTH ? [] : spellings(value)))
          .sort((a, b) => b.length - a.length),
      ),
      ...this.#known.flatMap(afterName),
    ];
    return this.#patterns.reduce<string>((rest, one) => rest.replaceAll(one, HIDDEN), text.replace(IN_ADDRESS, HIDDEN));
  }
}
