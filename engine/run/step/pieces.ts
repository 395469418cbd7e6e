import { resolve, sep } from 'node:path';
import type { Pieces } from '../../expression/runtime/template.ts';
import { StepError } from '../../values/errors.ts';
import { brief, formatPointer, type Json, valueAt } from '../../values/json.ts';
import { maskOf } from '../../values/passwords.ts';
import type { StepCall } from '../interpreter/host.ts';
import type { Secrets } from '../secrets.ts';

/** `shown` stands for the text in a message. */
type Part = { text: string; isData: boolean; shown?: string };

function refuse(code: string, at: Pieces['at'], { text, shown = text }: Part, reason: string): never {
  throw new StepError(code, `In "${formatPointer(at)}", the value ${brief(shown)} ${reason}`, { permanent: true });
}

/** The outside values that touch a `..` segment of the text, each with its offset. */
function climbers(parts: readonly Part[], text: string): { part: Part; offset: number }[] {
  const ups = [...text.matchAll(/(?<=^|[\\/])\.\.(?=[\\/]|$)/g)].map(({ index }) => index);
  let end = 0;
  return parts.flatMap((part) => {
    const offset = end;
    end += part.text.length;
    return part.isData && ups.some((up) => up + 2 >= offset && up <= end) ? [{ part, offset }] : [];
  });
}

function joinPath(parts: readonly Part[], at: Pieces['at'], projectDir: string): string {
  const path = parts.map(({ text }) => text).join('');
  for (const { part, offset } of climbers(parts, path).filter((climber) => climber.offset > 0)) {
    const prefix = path.slice(0, offset);
    // With a last letter added, a prefix such as `out/report-` and one such as `out/` are resolved alike.
    const start = resolve(projectDir, `${prefix}_`).slice(0, -1);
    const full = resolve(projectDir, path.replaceAll('\\', '/'));
    if (!`${full}${sep}`.startsWith(start)) refuse('unsafe_path', at, part, `would lead out of ${brief(prefix)}.`);
  }
  return path;
}

const ORIGIN = /^[a-z][a-z0-9+.-]*:\/\/[^/\\?#]*[/\\?#]/i;

/** Outside text in a URL stays text: it cannot add a parameter, climb the path or change the host. */
function joinUrl(parts: readonly Part[], at: Pieces['at']): { text: string; authored: boolean } {
  let url = '';
  let authored = true;
  const written: Part[] = [];
  parts.forEach((part, index) => {
    let { text } = part;
    if (part.isData && /[?#]/.test(url)) text = encodeURIComponent(text.toWellFormed());
    else if (part.isData && ORIGIN.test(url)) text = encodeURIComponent(text.toWellFormed()).replaceAll('%2F', '/');
    else if (part.isData) {
      const startsPath =
        /:\/\/[^/]*[^/.:@-]$/.test(url) && /^(\/|$)/.test(text) && /^([/?#]|$)/.test(parts[index + 1]?.text ?? '');
      if (url !== '' && !startsPath && !/^[\w.:[\]-]*$/.test(text))
        refuse('unsafe_url', at, part, 'would change the host of the URL.');
      authored &&= startsPath;
    }
    url += text;
    written.push({ ...part, text, isData: part.isData && index > 0 });
  });
  const [climber] = climbers(written, url.replace(/[?#].*/s, ''));
  if (climber) refuse('unsafe_url', at, climber.part, 'would lead out of the path of the URL.');
  return { text: url, authored };
}

/**
 * Writes the texts that came in pieces into the arguments, with their secrets filled in and their outside data guarded.
 * Gives the arguments that are URLs with an address of the author's choice.
 */
export async function assemble(
  args: Json,
  { pieces, passwords }: Pick<StepCall, 'pieces' | 'passwords'>,
  secrets: Secrets,
  projectDir: string,
): Promise<string[]> {
  const authored: string[] = [];
  for (const { at, role, parts: given } of pieces) {
    const parts: Part[] = [];
    for (const part of given) {
      if (typeof part === 'string') parts.push({ text: part, isData: false });
      else if ('data' in part) parts.push({ text: part.data, isData: true });
      else if (part.isInput)
        parts.push({ text: passwords?.[part.secret] ?? '', isData: true, shown: maskOf(part.secret) });
      else parts.push({ text: await secrets.require(part.secret), isData: false });
    }
    const url = role === 'url' ? joinUrl(parts, at) : undefined;
    if (url?.authored) authored.push(formatPointer(at));
    const text =
      url?.text ?? (role === 'path' ? joinPath(parts, at, projectDir) : parts.map((part) => part.text).join(''));
    Object.assign(valueAt(args, at.slice(0, -1)) ?? {}, { [String(at.at(-1))]: text });
  }
  return authored;
}
