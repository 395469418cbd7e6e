import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sha256 } from '../../engine/contract/hash.ts';
import { type StepContext, StepError } from '../../engine/contract/index.ts';

/** A file in the run's folder with the hash that the journal holds for it. An agent can reach the file, not the hash. */
export type Sealed = { path: string; sha256: string };

export async function seal(name: string, content: string, context: StepContext): Promise<Sealed> {
  const path = join(context.runDir(), `${context.key.slice(0, 8)}-${name}`);
  const masked = context.mask(content);
  writeFileSync(path, masked);
  await context.artifact(path, name.endsWith('.json') ? 'application/json' : 'text/markdown');
  return { path, sha256: sha256(masked) };
}

export const sealJson = (name: string, value: unknown, context: StepContext): Promise<Sealed> =>
  seal(name, `${JSON.stringify(value, null, 2)}\n`, context);

export function hashOfFile(path: string): string {
  try {
    return sha256(readFileSync(path));
  } catch {
    return '';
  }
}

export function unseal({ path, sha256: expected }: Sealed): string {
  if (hashOfFile(path) === expected) return readFileSync(path, 'utf8');
  throw new StepError('tampered', `${path} has changed or gone since this run wrote it. Start a new run.`, {
    permanent: true,
  });
}
