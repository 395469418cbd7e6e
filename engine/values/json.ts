export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json | undefined };

/** The way to a value inside a document, by key and list index. */
export type Pointer = readonly (string | number)[];

export function isObject(value: Json | undefined): value is JsonObject;
export function isObject(value: unknown): value is Record<string, unknown>;
export function isObject(value: unknown): boolean {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Reads an own member only, so that a key such as `constructor` from outside data finds nothing. */
export function member<T>(holder: Readonly<Record<string, T>>, key: string): T | undefined {
  return Object.hasOwn(holder, key) ? holder[key] : undefined;
}

export function valueAt(root: Json | undefined, pointer: Pointer): Json | undefined {
  let value = root;
  for (const key of pointer) {
    if (Array.isArray(value)) value = value[Number(key)];
    else value = isObject(value) ? member(value, String(key)) : undefined;
  }
  return value;
}

export function mapValues<A, B>(
  object: Readonly<Record<string, A>>,
  change: (value: A, key: string) => B,
): Record<string, B> {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
}

/** A copy in which every string value has passed through `change`. */
export function mapStrings(value: Json, change: (text: string, at: Pointer) => string, at: Pointer = []): Json {
  if (typeof value === 'string') return change(value, at);
  if (Array.isArray(value)) return value.map((item, index) => mapStrings(item, change, [...at, index]));
  if (!isObject(value)) return value;
  return mapValues(value, (item, key) => (item === undefined ? item : mapStrings(item, change, [...at, key])));
}

/** Parses JSON from outside. A whole number too long to be exact, such as a 64-bit id, becomes its digits as text. */
export function parseExact(text: string): Json {
  const value = JSON.parse(text);
  if (!/\d{16}/.test(text)) return value;
  const keep = (token: string): string =>
    /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token;
  return JSON.parse(text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|[-\d][\d.eE+-]*/g, keep));
}

/** JSON with sorted keys: equal values give equal text. */
export function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical).join()}]`;
  if (!isObject(value) || typeof value.toJSON === 'function') return JSON.stringify(value ?? null);
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  return `{${keys
    .sort()
    .map((key) => `${JSON.stringify(key)}:${canonical(value[key])}`)
    .join()}}`;
}

export function formatPointer(pointer: Pointer): string {
  return pointer.map((key, at) => (typeof key === 'number' ? `[${key}]` : at === 0 ? key : `.${key}`)).join('');
}

/** A value on one line, short enough for a message. */
export function brief(value: unknown, length = 60): string {
  const text = JSON.stringify(value) ?? 'nothing';
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}
