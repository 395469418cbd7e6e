import type { Infer, StepContext } from '../../../engine/contract/index.ts';
import type { Client, FileChange } from '../client.ts';
import { type Connection, connectTarget } from '../connect.ts';
import { type Content, contentOf } from '../content.ts';
import { unless } from '../errors.ts';
import { take } from '../lists.ts';
import type { diffInput, diffOutput } from '../review-steps.ts';
import { type Chunk, longestLine, pack, piecesOf } from './chunks.ts';
import { contentReader, LARGEST_FILE, type ReadContent, WITHHELD } from './contents.ts';
import { compare, linesOf, ownChanges, type Row, rowsOf, widened } from './rows.ts';
import { snapshot } from './snapshot.ts';
import { hasGeneratedHeader, reasonByPath } from './unread.ts';

type Arguments = Infer<typeof diffInput>;
type Output = Infer<typeof diffOutput>;
type Skip = Output['skipped'][number];

interface Reading {
  args: Arguments;
  head: string;
  mergeBase(): Promise<string | undefined>;
  content: ReadContent;
}

const AT_ONCE = 8;
/** From this many files on, listing two trees is cheaper than reading two versions of each. */
const MANY_FILES = 20;
const FILES_PER_PAGE = 100;
const PAST_LIMIT = 'past the size limit of a review';

/** Where the forge withholds a patch, as it does for later files of a large diff, the two versions are compared here. */
async function rowsFor(file: FileChange, after: Content | undefined, reading: Reading): Promise<Row[] | undefined> {
  if (file.patch !== undefined) return rowsOf(file.patch);
  if (!after || after.truncated) return undefined;
  if (file.status === 'added') return compare('', after.text);
  const base = await reading.mergeBase();
  const before = base === undefined ? undefined : await reading.content(file.oldPath, base);
  return before && !before.truncated ? compare(before.text, after.text) : undefined;
}

/** Comparing the two versions, and not the commits between, stays right after a rebase or a force-push. */
async function changesSince(
  path: string,
  after: Content | undefined,
  { args, content }: Reading,
): Promise<Row[] | undefined> {
  if (!args.since || !after || after.truncated) return undefined;
  const before = await content(path, args.since);
  return before && !before.truncated ? compare(before.text, after.text) : undefined;
}

const isWholeInPatch = ({ status, patch }: FileChange, { since }: Arguments): boolean =>
  status === 'added' && patch !== undefined && !since;

/** The rows to show of a file, none if it has nothing new, or why it cannot be shown. */
async function examine(file: FileChange, reading: Reading): Promise<Row[] | Skip> {
  const { args } = reading;
  const { path, status } = file;
  const isWhole = isWholeInPatch(file, args);
  const after = isWhole ? undefined : await reading.content(path, reading.head);
  if (after?.binary) return { path, reason: 'binary', gap: false };
  const recent = await changesSince(path, after, reading);
  if (recent?.length === 0) return [];
  const rows = await rowsFor(file, after, reading);
  if (!rows) return { path, reason: after ? 'too large' : 'not available', gap: true };
  const lines = after ? linesOf(after.text) : isWhole ? rows.map(({ text }) => text) : undefined;
  if (!lines) return rows;
  if (args.skip_generated && hasGeneratedHeader(lines, rows, status === 'added'))
    return { path, reason: 'generated', gap: false };
  return after?.truncated ? rows : widened(recent ? ownChanges(recent, rows) : rows, lines, args.context);
}

/** Packs a file's rows, and says so if they did not all get in. */
function place(
  chunks: Chunk[],
  file: FileChange,
  rows: Row[],
  { chunk_size: size, max_chunks }: Arguments,
): Skip | undefined {
  const { path } = file;
  const left = piecesOf(file, rows, size).findIndex((piece) => !pack(chunks, path, piece, size, max_chunks));
  if (left >= 0) return { path, reason: left === 0 ? PAST_LIMIT : `its end is ${PAST_LIMIT}`, gap: true };
  const isCut = rows.some(({ sign, text }) => sign === '+' && text.length > longestLine(size));
  return isCut ? { path, reason: 'the ends of its very long lines', gap: true } : undefined;
}

async function attributesOf(connection: Connection, branch: string): Promise<string> {
  return (await contentOf(connection, '.gitattributes', branch, LARGEST_FILE))?.text ?? '';
}

/** Drops the files that are the same in both commits. It asks for no more pages of a tree than there are files. */
async function touched(files: FileChange[], client: Client, since: string, head: string): Promise<FileChange[]> {
  if (!since || files.length < MANY_FILES) return files;
  const idsIn = async (commit: string) => {
    const listed = await unless([404, ...WITHHELD], take(client.tree(commit, ''), FILES_PER_PAGE * files.length));
    return new Map(listed?.[0].map(({ path, id }) => [path, id]));
  };
  const [before, after] = await Promise.all([idsIn(since), idsIn(head)]);
  return files.filter(({ path }) => !after.get(path) || after.get(path) !== before.get(path));
}

/** Once a whole batch has found no room, reading on would only use up the forge's quota. */
async function fill({ chunks, skipped }: Output, files: readonly FileChange[], reading: Reading): Promise<void> {
  const readable = files.slice(0, reading.args.max_files);
  let done = 0;
  for (let isFull = false; done < readable.length && !isFull; ) {
    const batch = readable.slice(done, done + AT_ONCE);
    const examined = await Promise.all(batch.map(async (file) => ({ file, found: await examine(file, reading) })));
    const skips = examined.flatMap(
      ({ file, found }) =>
        (Array.isArray(found) ? found.length > 0 && place(chunks, file, found, reading.args) : found) || [],
    );
    skipped.push(...skips);
    done += batch.length;
    isFull = skips.filter(({ reason }) => reason === PAST_LIMIT).length === AT_ONCE;
  }
  for (const { path } of files.slice(done)) skipped.push({ path, reason: PAST_LIMIT, gap: true });
}

export async function readDiff(args: Arguments, context: StepContext): Promise<Output> {
  const target = await connectTarget(args.pr, context, 'pr');
  const { pr, changes } = await snapshot(target.client, target.number, context);
  const output: Output = { head: pr.head, chunks: [], skipped: [] };
  if (args.since === pr.head) return output;
  const { skipped } = output;
  const reasonFor = reasonByPath(
    args.exclude,
    args.skip_generated,
    args.skip_generated ? await attributesOf(target, pr.base_branch) : '',
  );
  const wanted: FileChange[] = [];
  for (const file of changes.files) {
    const reason = reasonFor(file.path) ?? (file.status === 'removed' ? 'deleted' : undefined);
    if (reason) skipped.push({ path: file.path, reason, gap: false });
    else if (file.patch !== '') wanted.push(file);
  }
  let mergeBase: Promise<string | undefined> | undefined;
  const files = await touched(wanted, target.client, args.since, pr.head);
  const toRead = files.slice(0, args.max_files).flatMap((file) => (isWholeInPatch(file, args) ? [] : file.path));
  await fill(output, files, {
    args,
    head: pr.head,
    mergeBase: () => (mergeBase ??= unless(WITHHELD, changes.mergeBase())),
    content: contentReader(target, toRead, context),
  });
  if (changes.isCut)
    skipped.push({ path: '…', reason: `the forge lists only ${changes.files.length} of the files`, gap: true });
  return output;
}
