// Reads the files of a diff, many in one request where the forge can do that.
import type { StepContext } from '../../../engine/contract/index.ts';
import type { Connection } from '../connect.ts';
import { type Content, contentFrom, contentOf } from '../content.ts';
import { unless } from '../errors.ts';

export const LARGEST_FILE = 1_000_000;
/** These say that the forge will not give one thing, as when it is too large. The rest can still be read. */
export const WITHHELD = [400, 406, 422];
/** Gitea gives at most 30. */
const PER_REQUEST = 24;
/** Single reads keep their ETags, which for a few files is worth more. */
const FEWEST = 4;

export type ReadContent = (path: string, commit: string) => Promise<Content | undefined>;

/** `paths` are those that may be asked for, in the order in which they will be. Only one group of them is held. */
export function contentReader(connection: Connection, paths: readonly string[], context: StepContext): ReadContent {
  const places = new Map(paths.map((path, at) => [path, at - (at % PER_REQUEST)]));
  const held = new Map<string, { start: number; files: Promise<Map<string, Buffer> | undefined> }>();
  let isOffered = connection.isLoggedIn;

  /** An older server lacks the request, and any may find it too large. Single reads then say what is wrong. */
  async function readGroup(start: number, commit: string): Promise<Map<string, Buffer> | undefined> {
    const group = paths.slice(start, start + PER_REQUEST);
    if (!isOffered || group.length < FEWEST) return undefined;
    return connection.client.several?.(group, commit).catch(() => {
      context.signal.throwIfAborted();
      isOffered = false;
      return undefined;
    });
  }

  return async (path, commit) => {
    const start = places.get(path);
    if (start !== undefined && start > (held.get(commit)?.start ?? -1))
      held.set(commit, { start, files: readGroup(start, commit) });
    const bytes = (await held.get(commit)?.files)?.get(path);
    return bytes
      ? contentFrom(bytes, LARGEST_FILE)
      : unless(WITHHELD, contentOf(connection, path, commit, LARGEST_FILE));
  };
}
