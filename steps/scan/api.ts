// What other families may use of this one. The rules load on first use.
import type { ProjectContext } from '../../engine/contract/index.ts';

/** A credential's kind and place. It never holds the value. */
export type Hit = { kind: string; line: number };

export type ScanContext = Pick<ProjectContext, 'mask'>;

/** The credentials in a text, in the order of their lines: known shapes, and the values of configured secrets. */
export async function findCredentials(text: string, context: ScanContext): Promise<Hit[]> {
  return (await import('./scanner.ts')).find(text, context);
}

/** The same for the bytes of a file, which may be UTF-8, UTF-16 with or without a mark, or no text at all. */
export async function findCredentialsInBytes(bytes: Uint8Array, context: ScanContext): Promise<Hit[]> {
  return (await import('./scanner.ts')).findInBytes(bytes, context);
}

/** The text with `[redacted]` in place of each credential, and `[masked:NAME]` in place of each configured secret. */
export async function redactCredentials(text: string, context: ScanContext): Promise<string> {
  return (await import('./scanner.ts')).redact(text, context);
}

/** Hits as one phrase for a message, such as `GitHub token at .env:3, JWT at line 9`. */
export function describeHits(hits: readonly (Hit & { path?: string })[], most = 10): string {
  const named = hits.slice(0, most).map(({ kind, line, path }) => `${kind} at ${path ? `${path}:` : 'line '}${line}`);
  return [...named, ...(hits.length > most ? [`${hits.length - most} more`] : [])].join(', ');
}
