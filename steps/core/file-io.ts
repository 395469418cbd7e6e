import { closeSync, fsyncSync, lstatSync, openSync, readSync, statSync, writeFileSync } from 'node:fs';
import { mkdir, readFile as readBytes } from 'node:fs/promises';
import { dirname, join, resolve, sep } from 'node:path';
import { glob } from 'tinyglobby';
import writeAtomically from 'write-file-atomic';
import {
  type Infer,
  LIMITS,
  megabytes,
  type ProjectContext,
  permanentError,
  type Resource,
  type StepContext,
  StepError,
} from '../../engine/contract/index.ts';
import { decodeText } from '../../engine/contract/text.ts';
import type * as schemas from './file-schemas.ts';

type Write = Infer<typeof schemas.writeInput>;

export async function readFile(
  args: Infer<typeof schemas.readInput>,
  context: StepContext,
): Promise<Infer<typeof schemas.readOutput>> {
  const path = resolve(context.projectDir, args.path);
  const found = statSync(path, { throwIfNoEntry: false });
  if (!found && !args.check) return { text: '', size: 0, exists: false };
  if (!found)
    throw new StepError('not_found', `There is no file ${path}. A relative path starts at the project folder.`);
  if (!found.isFile())
    throw permanentError('not_a_file', `${path} is not a regular file. For a folder, use file.list.`);
  if (found.size > LIMITS.outputBytes) {
    throw permanentError(
      'too_large',
      `${path} is ${megabytes(found.size)}, past the limit of ${megabytes(LIMITS.outputBytes)}. Give its path to a command instead.`,
    );
  }
  const bytes = await readBytes(path);
  try {
    return {
      text: args.encoding === 'base64' ? bytes.toString('base64') : decodeText(bytes),
      size: bytes.length,
      exists: true,
    };
  } catch {
    throw permanentError(
      'encoding',
      `${path} is not UTF-8 text. Save it as UTF-8, or read it with "encoding: base64".`,
    );
  }
}

export function bytesOf({ text, json, encoding, append }: Write): Buffer {
  if (json !== undefined) return Buffer.from(`${JSON.stringify(json, null, append ? 0 : 2)}\n`);
  return Buffer.from(text ?? '', encoding === 'base64' ? 'base64' : 'utf8');
}

/** Appends in this process take turns, so that each knows where its own text will start. */
const appendTurns: Resource<{ last: Promise<unknown> }, ProjectContext> = {
  open: () => ({ last: Promise.resolve(), close() {} }),
};

async function appendOnce(path: string, bytes: Buffer, context: StepContext): Promise<void> {
  const descriptor = openSync(path, 'a+');
  try {
    const { size } = statSync(path);
    const start = context.memo.get();
    if (typeof start === 'number' && start < size) {
      const since = Buffer.alloc(size - start);
      readSync(descriptor, since, 0, since.length, start);
      if (since.includes(bytes)) return;
    }
    await context.memo.set(size);
    writeFileSync(descriptor, bytes);
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

export async function writeFile(args: Write, context: StepContext): Promise<Infer<typeof schemas.writeOutput>> {
  const path = resolve(context.projectDir, args.path);
  const bytes = bytesOf(args);
  if (args.path.endsWith('/'))
    throw permanentError('not_a_file', `${args.path} names a folder. Add the name of the file.`);
  const found = statSync(path, { throwIfNoEntry: false });
  if (found && !found.isFile())
    throw permanentError('not_a_file', `${path} exists, and is not a regular file. Choose another path.`);
  await mkdir(dirname(path), { recursive: true });
  if (args.append) {
    const turns = await context.shared(appendTurns);
    const appending = turns.last.then(() => appendOnce(path, bytes, context));
    turns.last = appending.catch(() => {});
    await appending;
  } else if (found?.size !== bytes.length || !bytes.equals(await readBytes(path))) await writeAtomically(path, bytes);
  return { path, size: bytes.length };
}

export async function listFiles(
  args: Infer<typeof schemas.listInput>,
  context: StepContext,
): Promise<Infer<typeof schemas.listOutput>['files']> {
  const cwd = resolve(context.projectDir, args.dir);
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
    throw new StepError('not_found', `There is no folder ${cwd}. A relative path starts at the project folder.`);
  if (/(^|[/{,(|])\.\.|^\/|^\w:/.test(args.glob))
    throw permanentError('unsafe_path', `The glob "${args.glob}" leads out of the folder. Change "dir" instead.`);
  const names = await glob(args.glob, {
    cwd,
    followSymbolicLinks: false,
    expandDirectories: false,
    caseSensitiveMatch: false,
    signal: context.signal,
  });
  return names.sort().flatMap((name) => {
    const found = lstatSync(join(cwd, name), { throwIfNoEntry: false });
    return found?.isFile()
      ? [
          {
            path: join(args.dir, name).replaceAll(sep, '/'),
            name,
            size: found.size,
            modified_at: found.mtime.toISOString(),
          },
        ]
      : [];
  });
}
