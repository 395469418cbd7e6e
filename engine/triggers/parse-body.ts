import { decodeText } from '../contract/text.ts';
import { messageOf, Refusal } from '../values/errors.ts';
import { groupBy } from '../values/group.ts';
import { type Json, parseExact } from '../values/json.ts';

export function parseJson(text: string): Json {
  try {
    return parseExact(text);
  } catch (error) {
    throw new Refusal('invalid', `The body is not valid JSON: ${messageOf(error)}`);
  }
}

export function textOf(bytes: Uint8Array): string {
  try {
    return decodeText(bytes);
  } catch {
    throw new Refusal('unsupported', 'The body is not UTF-8 text. Send JSON, a form or plain text, uncompressed.');
  }
}

/** A webhook's body as its event holds it: JSON, a form, or else text. */
export function parseBody(bytes: Uint8Array, type = ''): Json {
  if (/^multipart\//i.test(type))
    throw new Refusal('unsupported', 'Multipart bodies are not taken. Send JSON or application/x-www-form-urlencoded.');
  const text = textOf(bytes);
  if (text.trim() === '') return {};
  const isForm = /x-www-form-urlencoded/i.test(type);
  // Unless they are told otherwise, curl labels JSON as a form, and fetch as plain text.
  const looksLikeJson = isForm ? /^\s*[[{]/.test(text) : /^\s*(\{\s*["}]|\[\s*[[{"\]])/.test(text);
  if (/json/i.test(type) || looksLikeJson) return parseJson(text);
  if (!isForm) return text;
  if (!text.includes('%EF%BF%BD') && [...new URLSearchParams(text)].join().includes('\ufffd')) {
    throw new Refusal('unsupported', 'The form is not encoded as UTF-8. Have the sender use that.');
  }
  const fields = groupBy(new URLSearchParams(text), ([name]) => name);
  const form = Object.fromEntries(
    [...fields].map(([name, pairs]) => [name, pairs.length > 1 ? pairs.map(([, value]) => value) : pairs[0][1]]),
  );
  // GitHub and Slack wrap their JSON in a form with this one field.
  return fields.size === 1 && typeof form.payload === 'string' && form.payload.startsWith('{')
    ? parseJson(form.payload)
    : form;
}
