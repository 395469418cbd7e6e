// Keeps answers that have an ETag, since asking whether one has changed costs none of GitHub's quota.
import { mkdir, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import * as v from 'valibot';
import writeFileAtomic from 'write-file-atomic';
import { sha256 } from '../../engine/contract/hash.ts';
import type { ProjectContext } from '../../engine/contract/index.ts';

export interface Answer {
  status: number;
  headers: Record<string, string>;
  body: Buffer;
}

/** Once compressed. A page of a hundred pull requests fits. */
const LARGEST_KEPT = 128 * 1024;
const KEPT_HEADERS = ['etag', 'content-type', 'link', 'x-total', 'x-total-count', 'x-next-page'];
const stored = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ key: v.string(), headers: v.record(v.string(), v.string()), body: v.string() }),
);

/** An ETag stands for the body alone, so it stays the same when a full last page gets a page after it. */
function isFullLastPage(url: string, { headers, body }: Answer): boolean {
  const size = Number(new URL(url).searchParams.get('per_page'));
  if (!size || headers['x-next-page'] || headers.link?.includes('rel="next"')) return false;
  return v.safeParse(v.pipe(v.string(), v.parseJson(), v.array(v.unknown()), v.minLength(size)), body.toString())
    .success;
}

/**
 * There are 4,096 slots, and a newer answer takes an older one's, so the folder never needs pruning. `variant` is what
 * else the answer depends on.
 */
export function cacheSlot(url: string, variant: readonly string[], context: ProjectContext) {
  const key = sha256([url, ...variant].join('\n'));
  const file = join(context.stateDir, 'forge', 'etags', key.slice(0, 3));
  return {
    async read(): Promise<Answer | undefined> {
      const { success, output } = v.safeParse(stored, await readFile(file, 'utf8').catch(() => ''));
      if (!success || output.key !== key) return undefined;
      return { status: 200, headers: output.headers, body: gunzipSync(Buffer.from(output.body, 'base64')) };
    },
    async write(answer: Answer): Promise<void> {
      const { headers, body } = answer;
      if (!headers.etag || isFullLastPage(url, answer)) return;
      const [text, packed] = [body.toString(), gzipSync(body)];
      if (packed.length > LARGEST_KEPT || context.mask(text) !== text) return;
      const kept = Object.fromEntries(Object.entries(headers).filter(([name]) => KEPT_HEADERS.includes(name)));
      await mkdir(dirname(file), { recursive: true, mode: 0o700 });
      await writeFileAtomic(file, JSON.stringify({ key, headers: kept, body: packed.toString('base64') }), {
        fsync: false,
      });
    },
  };
}
