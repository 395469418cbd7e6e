import escapeRegExp from 'escape-string-regexp';
import type { Services } from '../contract/context.ts';
import { readIfPresent } from '../system/files.ts';
import { codeOf, messageOf, Refusal, StepError } from '../values/errors.ts';
import { isObject, type Json, mapStrings } from '../values/json.ts';
import { maskOf } from '../values/passwords.ts';

/** Masking anything shorter would damage ordinary text. */
export const SHORTEST_MASKED = 8;
/** A password is masked only in its own run, where a PIN is worth that risk. */
const SHORTEST_PASSWORD = 4;
export const SECRET_LIKE = /KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL/i;
const REFERENCE = /\$\{\{ secrets\.(\w+) \}\}/g;
const MARK = /\[masked:(\w+)\]/g;

/**
 * `.env` is often the application's own, and a mask rewrites data. So a value that no workflow uses counts only under a
 * name that leaves no doubt, unlike `SORT_KEY`, and not if it is one ordinary word, such as `postgres`.
 */
export function isPlainlySecret(name: string, value: string): boolean {
  return (
    /(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|(API|ACCESS|SECRET|PRIVATE)_?KEY)$/i.test(name) &&
    !/^[a-z]{1,15}$/i.test(value)
  );
}

const inJson = (text: string): string => JSON.stringify(text).slice(1, -1);

/** The longest first, so that one secret inside another is not masked by halves. */
function anyOf(texts: Iterable<string>): RegExp {
  const escaped = [...texts].sort((a, b) => b.length - a.length).map(escapeRegExp);
  return new RegExp(escaped.join('|'), 'g');
}

/** The forms in which programs print a secret. Its base64 depends on how many bytes come before it. */
function formsOf(value: string): string[] {
  const base64 = [0, 1, 2].map((shift) => {
    const bytes = Buffer.concat([Buffer.alloc(shift), Buffer.from(value)]);
    return bytes.toString('base64').slice(Math.ceil((shift * 8) / 6), Math.floor((bytes.length * 8) / 6));
  });
  const lines = value.split(/\r?\n/).map((line) => line.trim());
  const encoded = [
    new URLSearchParams({ v: value }).toString().slice(2),
    encodeURIComponent(Buffer.from(value).toString()),
  ];
  const forms = [inJson(value), Buffer.from(value).toString('base64'), ...encoded, ...base64, ...lines];
  return [value, ...forms.filter((form) => form.length >= SHORTEST_MASKED)];
}

type DotenvSource = { readonly dotenvFile: string | undefined };

export type Masker = Pick<Secrets, 'mask' | 'parseMasked' | 'maskedIn' | 'longest'>;

/** Finds secrets by name, and masks the value of every one that it has seen. */
export class Secrets {
  readonly #source: DotenvSource;
  readonly #services: Services;
  readonly #names = new Set<string>();
  /** Each form of a value, to the name of its secret. */
  readonly #forms = new Map<string, string>();
  #patterns: { text: RegExp; json: RegExp } | undefined;
  #dotenv: Promise<Record<string, string>> | undefined;
  /** The length of the longest form. */
  longest = 0;

  constructor(source: DotenvSource, services: Services) {
    this.#source = source;
    this.#services = services;
  }

  get names(): ReadonlySet<string> {
    return this.#names;
  }

  /** Reads `.env` again when it is next needed. */
  reload(): void {
    this.#dotenv = undefined;
  }

  async #readDotenv(): Promise<Record<string, string>> {
    const file = this.#source.dotenvFile;
    const values = (file === undefined ? undefined : await readDotenv(file)) ?? {};
    for (const [name, value] of Object.entries(values)) if (isPlainlySecret(name, value)) this.add(name, value);
    return values;
  }

  async get(name: string): Promise<string | undefined> {
    this.#names.add(name);
    this.#dotenv ??= this.#readDotenv();
    const fromFile = (await this.#dotenv)[name];
    const candidates = [process.env[name], fromFile, await this.#services.secret?.(name)].filter(
      (value) => typeof value === 'string' && value !== '',
    );
    for (const value of candidates) this.add(name, String(value));
    return candidates[0];
  }

  async setting(name: string): Promise<string | undefined> {
    this.#dotenv ??= this.#readDotenv();
    return process.env[name] || (await this.#dotenv)[name] || undefined;
  }

  async require(name: string): Promise<string> {
    const value = await this.get(name);
    if (value !== undefined) return value;
    throw new StepError(
      'missing_secret',
      `The secret ${name} is not set. Set it in the environment, or in .env in the project folder.`,
      { permanent: true },
    );
  }

  add(name: string, value: string, shortest = SHORTEST_MASKED): void {
    this.#names.add(name);
    if (value.length < shortest || this.#forms.has(value)) return;
    for (const form of formsOf(value)) {
      this.#forms.set(form, name);
      this.longest = Math.max(this.longest, form.length);
    }
    this.#patterns = { text: anyOf(this.#forms.keys()), json: anyOf([...this.#forms.keys()].map(inJson)) };
  }

  /** Also masks one run's passwords. They stay out of the shared set, where a caller could rewrite other runs' data. */
  with(passwords: Readonly<Record<string, string>> | undefined): Masker {
    if (!passwords) return this;
    const [shared, own] = [this, new Secrets(this.#source, this.#services)];
    for (const [name, value] of Object.entries(passwords)) own.add(name, value, SHORTEST_PASSWORD);
    return {
      mask: (text) => own.mask(shared.mask(text)),
      parseMasked: (json) => own.parseMasked(JSON.stringify(shared.parseMasked(json))),
      maskedIn: (text) => shared.maskedIn(text) ?? own.maskedIn(text),
      get longest() {
        return Math.max(shared.longest, own.longest);
      },
    };
  }

  mask(text: string): string {
    return this.#patterns ? text.replace(this.#patterns.text, (form) => maskOf(this.#forms.get(form) ?? '')) : text;
  }

  /** Parses JSON, and masks its keys and values. */
  parseMasked(json: string): Json {
    if (!this.#patterns || json.search(this.#patterns.json) < 0) return JSON.parse(json);
    return JSON.parse(json, (_key, value) => {
      if (typeof value === 'string') return this.mask(value);
      if (typeof value === 'number') return this.#forms.has(String(value)) ? this.mask(String(value)) : value;
      return isObject(value)
        ? Object.fromEntries(Object.entries(value).map(([key, item]) => [this.mask(key), item]))
        : value;
    });
  }

  /** The name of a secret whose mask is in the text. */
  maskedIn(text: string): string | undefined {
    return [...text.matchAll(MARK)].map(([, name]) => name).find((name) => this.#names.has(name ?? ''));
  }

  /** Fills in the references in a part of the config. */
  async reveal<T extends Json | undefined>(configured: T): Promise<T> {
    if (configured === undefined) return configured;
    const values = new Map<string, string>();
    for (const [, name = ''] of JSON.stringify(configured).matchAll(REFERENCE))
      values.set(name, await this.require(name));
    return mapStrings(configured, (text) => text.replace(REFERENCE, (_, name: string) => values.get(name) ?? '')) as T;
  }
}

async function readDotenv(file: string): Promise<Record<string, string> | undefined> {
  try {
    const bytes = readIfPresent(file);
    return bytes && (await import('./dotenv.ts')).parseDotenv(bytes);
  } catch (error) {
    // A Python virtual environment is often a folder of this name.
    if (codeOf(error) === 'EISDIR') return undefined;
    throw new Refusal('invalid', `${file} cannot be read. It must be UTF-8 text. ${messageOf(error)}`);
  }
}
