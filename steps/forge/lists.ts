// Picks from the lists that a forge gives. A page is asked for only when its items are.

/** The first items that pass the test, and whether there are more. */
export async function take<T>(
  items: AsyncIterable<T>,
  limit = Number.POSITIVE_INFINITY,
  test: (item: T) => boolean = () => true,
): Promise<[T[], boolean]> {
  const taken: T[] = [];
  for await (const item of items) {
    if (!test(item)) continue;
    if (taken.length >= limit) return [taken, true];
    taken.push(item);
  }
  return [taken, false];
}

export const all = async <T>(items: AsyncIterable<T>): Promise<T[]> => (await take(items))[0];

/** All of the files, or as many as it takes to have those in `only`. */
export async function filesUpTo<T>(
  files: AsyncIterable<T>,
  pathOf: (file: T) => string,
  only?: readonly string[],
): Promise<T[]> {
  const missing = new Set(only);
  const taken: T[] = [];
  for await (const file of files) {
    taken.push(file);
    missing.delete(pathOf(file));
    if (only && missing.size === 0) break;
  }
  return taken;
}

/** Of the files at a repository's root, the one that a forge would show. */
export function readmeAmong(paths: readonly string[]): string | undefined {
  return paths.find((path) => /^readme\.md$/i.test(path)) ?? paths.find((path) => /^readme(\.\w+)?$/i.test(path));
}
