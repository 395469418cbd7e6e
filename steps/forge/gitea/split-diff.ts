import type { FileChange } from '../client.ts';

const ESCAPES: Readonly<Record<string, string>> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };

/** Git quotes an unusual name as C would, with its bytes in octal. */
function unquoted(name: string): string {
  if (!name.startsWith('"')) return name;
  const bytes = Buffer.from(name.slice(1, -1))
    .toString('latin1')
    .replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
      code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code),
    );
  return Buffer.from(bytes, 'latin1').toString();
}

function changeFrom(section: string): FileChange {
  const start = section.indexOf('\n@@ ');
  const [names = '', ...header] = (start < 0 ? section : section.slice(0, start)).split('\n');
  const field = (pattern: RegExp): string | undefined =>
    header.find((line) => pattern.test(line))?.replace(pattern, '');
  // Unless the file moved, the first line has the same name twice, so its second half is the name, spaces and all.
  const path = unquoted(field(/^(rename|copy) to /) ?? names.slice((names.length + 1) / 2).replace(/^("?)b\//, '$1'));
  return {
    path,
    oldPath: unquoted(field(/^(rename|copy) from /) ?? '') || path,
    status: field(/^new file /) ? 'added' : field(/^deleted file /) ? 'removed' : 'modified',
    patch: start >= 0 ? section.slice(start + 1) : field(/^(Binary files|GIT binary) /) ? undefined : '',
  };
}

/** Every line of a hunk starts with a sign, so the text of a file cannot pass for the start of another. */
export function splitDiff(diff: string): FileChange[] {
  return `\n${diff}`.split('\ndiff --git ').slice(1).map(changeFrom);
}
