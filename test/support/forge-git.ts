import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Reply } from './forge-faults.ts';
import type { Changes } from './gitea.ts';
import type { Received } from './http.ts';
import { scratch } from './project.ts';

const STATUSES: Record<string, string> = { A: 'added', D: 'removed', R: 'renamed' };

/** The real git repository behind a fake forge. */
export class BareRepo {
  readonly dir = join(scratch(), 'repo.git');
  readonly #env = { PATH: process.env.PATH, HOME: this.dir, GIT_DIR: this.dir, GIT_CONFIG_NOSYSTEM: '1' };
  readonly #diffs = new Map<string, ReturnType<BareRepo['compare']>>();

  constructor() {
    mkdirSync(this.dir);
    this.git('init', '--bare', '-q', '-b', 'main');
  }

  #run = (args: string[], input?: Buffer) =>
    execFileSync('git', args, { env: this.#env, input, maxBuffer: 2 ** 28, stdio: 'pipe' });
  git = (...args: string[]) => this.#run(args).toString();

  has = (sha: string) => spawnSync('git', ['cat-file', '-e', sha], { env: this.#env }).status === 0;

  resolve(ref: string): string | undefined {
    const args = ['rev-parse', '-q', '--verify', '--end-of-options', `${ref}^{commit}`];
    return spawnSync('git', args, { env: this.#env, encoding: 'utf8' }).stdout.trim() || undefined;
  }

  /** `from` makes the branch anew from that commit, as a force-push does. */
  commit(branch: string, changes: Changes, from = this.resolve(branch) ?? this.resolve('main')): string {
    const start = `commit refs/heads/${branch}\ncommitter Test <test@example.com> now\ndata 6\nChange\n${from ? `from ${from}\n` : ''}`;
    const edits = Object.entries(changes).flatMap(([path, content]) =>
      content === null
        ? [`D ${JSON.stringify(path)}\n`]
        : [`M 644 inline ${JSON.stringify(path)}\ndata ${Buffer.byteLength(content)}\n`, content, '\n'],
    );
    this.#run(
      ['fast-import', '--quiet', '--force', '--date-format=now'],
      Buffer.concat([start, ...edits].map((part) => Buffer.from(part))),
    );
    return String(this.resolve(branch));
  }

  blob(ref: string, path: string): Buffer | undefined {
    const { status, stdout } = spawnSync('git', ['cat-file', 'blob', `${ref}:${path}`], {
      env: this.#env,
      maxBuffer: 2 ** 28,
    });
    return status === 0 ? stdout : undefined;
  }

  /** The contents of objects named as `COMMIT:PATH`. */
  blobs(names: string[]): (Buffer | undefined)[] {
    let rest = this.#run(['cat-file', '--batch'], Buffer.from(`${names.join('\n')}\n`));
    return names.map(() => {
      const start = rest.indexOf('\n') + 1;
      const size = /^\w+ blob (\d+)\n$/.exec(rest.toString('utf8', 0, start))?.[1];
      const bytes = size === undefined ? undefined : rest.subarray(start, start + Number(size));
      rest = rest.subarray(bytes ? start + bytes.length + 1 : start);
      return bytes;
    });
  }

  tree(ref: string, isRecursive: boolean) {
    const lines = this.git('ls-tree', '-z', '-l', ...(isRecursive ? ['-r', '-t'] : []), ref).split('\0');
    return lines.filter(Boolean).map((line) => {
      const [, type, sha, size, path = ''] = /^\d+ (\w+) (\w+) +(\S+)\t(.*)$/s.exec(line) ?? [];
      return { type, sha, path, size: Number(size) || undefined };
    });
  }

  branches() {
    const lines = this.git('for-each-ref', '--format=%(objectname) %(refname:strip=2)', 'refs/heads').split('\n');
    return lines.filter(Boolean).map((line) => ({ sha: line.slice(0, 40), name: line.slice(41) }));
  }

  /** What `head` changes since it left `base`. `lines` maps each new line in a hunk to its old one, or to 0 if added. */
  compare(base: string, head: string) {
    const mergeBase = this.git('merge-base', base, head).trim();
    const names = this.git('diff', '-M', '-z', '--name-status', mergeBase, head).split('\0');
    const sections = this.git('diff', '-M', mergeBase, head).split(/^diff --git /m);
    const files = sections.slice(1).map((section) => {
      const status = STATUSES[names.shift()?.[0] ?? ''] ?? 'modified';
      const oldPath = String(names.shift());
      const patch = /^@@ .*/ms.exec(section)?.[0];
      const lines = new Map<number, number>();
      let [old, now] = [0, 0];
      for (const text of patch?.split('\n') ?? []) {
        const header = /^@@ -(\d+)\S* \+(\d+)/.exec(text);
        if (header) [old, now] = [Number(header[1]), Number(header[2])];
        else if (text[0] === '-') old++;
        else if (text[0] === '+' || text[0] === ' ') lines.set(now++, text[0] === '+' ? 0 : old++);
      }
      return { status, oldPath, path: status === 'renamed' ? String(names.shift()) : oldPath, patch, lines };
    });
    return { mergeBase, files };
  }

  diff(base: string, head: string) {
    const key = `${this.resolve(base)} ${head}`;
    const diff = this.#diffs.get(key) ?? this.compare(base, head);
    this.#diffs.set(key, diff);
    return diff;
  }

  /** Answers git's own HTTP protocol. `rest` is the URL after `NAME.git`. */
  serve({ method, headers, bytes }: Received, rest: string): Reply {
    const [path, query = ''] = rest.split('?');
    const env = {
      PATH: process.env.PATH,
      HOME: this.dir,
      GIT_PROJECT_ROOT: this.dir,
      GIT_HTTP_EXPORT_ALL: '1',
      REMOTE_USER: 'test',
      REQUEST_METHOD: method,
      PATH_INFO: path,
      QUERY_STRING: query,
      CONTENT_TYPE: headers['content-type'],
      HTTP_CONTENT_ENCODING: headers['content-encoding'],
      GIT_PROTOCOL: String(headers['git-protocol'] ?? ''),
    };
    const { stdout } = spawnSync('git', ['http-backend'], { env, input: bytes, maxBuffer: 2 ** 28 });
    const end = stdout.indexOf('\r\n\r\n');
    const fields = stdout.toString('latin1', 0, end).split('\r\n');
    const { Status = '200', ...others } = Object.fromEntries(fields.map((field) => field.split(': ')));
    return { status: Number.parseInt(Status, 10), headers: others, body: stdout.subarray(end + 4) };
  }
}
