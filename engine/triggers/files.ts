import { statSync } from 'node:fs';
import { basename, isAbsolute, relative, resolve, sep } from 'node:path';
import picomatch from 'picomatch';
import type { Closable } from '../contract/context.ts';
import type { Armed } from '../server/registry.ts';
import type { Service } from '../server/service.ts';
import type { Items } from '../store/items.ts';
import { expandHome } from '../system/files.ts';
import { watchPaths } from '../system/watch.ts';
import { parseDuration } from '../values/duration.ts';
import { messageOf } from '../values/errors.ts';
import { byIdentity, forgetOthers, type TriggerSource } from './source.ts';

const RETRY_MS = 5000;

/** What tells one version of a file from the next; null for no file. */
function versionOf(path: string): string | null {
  try {
    const found = statSync(path);
    return found.isFile() ? `${found.size} ${found.mtimeMs}` : null;
  } catch {
    return null;
  }
}

const slashed = (path: string): string => path.replaceAll(sep, '/');
const expanded = (glob: string): string => expandHome(glob).replaceAll('\\', '/');

/** One trigger's globs. The version of each file is stored, so what came while nothing was serving fires at the start. */
class FileWatch {
  armed: Armed;
  readonly #service: Service;
  readonly #versions: Items;
  readonly #timers = new Map<string, NodeJS.Timeout>();
  #watcher: Closable | undefined;
  #isClosed = false;

  constructor(service: Service, identity: string, armed: Armed) {
    this.armed = armed;
    this.#service = service;
    this.#versions = service.store.items(`files:${identity}`);
  }

  /** With `isNew`, the files that are there already are only noted. */
  async start(isNew: boolean): Promise<void> {
    const { runtime, log } = this.#service;
    const home = runtime.project.projectDir;
    const globs = [this.armed.trigger.value].flat().map(String);
    const wanted = globs.filter((glob) => !glob.startsWith('!')).map(expanded);
    const ignore = globs.filter((glob) => glob.startsWith('!')).map((glob) => expanded(glob.slice(1)));
    const matchers = wanted.map((glob) => ({
      absolute: isAbsolute(glob),
      test: picomatch(glob, { ignore, nocase: true }),
    }));
    const matches = (path: string): boolean =>
      matchers.some(({ absolute, test }) => test(slashed(absolute ? path : relative(home, path))));
    const bases = wanted.map((glob) => {
      const { base, glob: rest } = picomatch.scan(glob);
      return { dir: resolve(home, base), depth: rest.includes('**') ? Infinity : rest.split('/').length };
    });
    const isTooDeep = (path: string): boolean =>
      bases.every(({ dir, depth }) => !path.startsWith(dir + sep) || relative(dir, path).split(sep).length > depth);
    const skips = (path: string): boolean => ['node_modules', '.git'].includes(basename(path)) || isTooDeep(path);
    let isNoting = isNew;
    const onFile = (path: string): void => {
      if (!matches(path)) return;
      if (isNoting) this.#versions.set(path, versionOf(path));
      else this.#settle(path);
    };
    const onError = (error: unknown): void =>
      log('error', 'files cannot be watched', { workflow: this.armed.workflow, problem: messageOf(error) });
    this.#watcher = await watchPaths({ targets: bases.map(({ dir }) => dir), home, skips, onFile, onError });
    isNoting = false;
    for (const [path] of this.#versions.all()) if (versionOf(path) === null) this.#versions.delete(path);
  }

  /** A file counts as fully written once it has stayed the same for a while. */
  #settle(path: string, ms = parseDuration(String(this.armed.trigger.options.settle)) ?? 0): void {
    const version = versionOf(path);
    clearTimeout(this.#timers.get(path));
    const check = (): void => {
      this.#timers.delete(path);
      if (versionOf(path) !== version) this.#settle(path);
      else
        this.#fire(path, version).catch((error) => {
          this.#service.log('error', 'a file cannot start a run yet', {
            workflow: this.armed.workflow,
            path,
            problem: messageOf(error),
          });
          this.#settle(path, RETRY_MS);
        });
    };
    if (!this.#isClosed) this.#timers.set(path, setTimeout(check, ms));
  }

  async #fire(file: string, version: string | null): Promise<void> {
    const { intake, store, runtime } = this.#service;
    const known = this.#versions.get(file) ?? null;
    if (known === version) return;
    if (version === null) return this.#versions.delete(file);
    const path = slashed(relative(runtime.project.projectDir, file));
    const verdict = await intake.judge({
      armed: this.armed,
      event: { path, change: known === null ? 'added' : 'changed' },
      title: path,
    });
    if (this.#isClosed) return;
    store.db.write(() => {
      // Another server on the same store sees the same file.
      if (this.#versions.get(file) === version) return;
      intake.commit(verdict);
      this.#versions.set(file, version);
    });
    await store.db.committed();
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    for (const timer of this.#timers.values()) clearTimeout(timer);
    await this.#watcher?.close();
  }
}

export class FilesSource implements TriggerSource {
  readonly #service: Service;
  readonly #watches = new Map<string, FileWatch>();

  constructor(service: Service) {
    this.#service = service;
  }

  async sync(): Promise<void> {
    const { registry, store } = this.#service;
    const all = byIdentity(registry, 'files');
    const known = store.items('files');
    for (const [identity, watch] of this.#watches)
      if (!all.has(identity) && this.#watches.delete(identity)) await watch.close();
    for (const identity of forgetOthers(known, all, registry)) store.items(`files:${identity}`).clear();
    for (const [identity, armed] of all) {
      const running = this.#watches.get(identity);
      if (running) {
        running.armed = armed;
        continue;
      }
      const watch = new FileWatch(this.#service, identity, armed);
      this.#watches.set(identity, watch);
      await watch.start(known.get(identity) === undefined);
      known.set(identity, true);
    }
  }

  async close(): Promise<void> {
    await Promise.all([...this.#watches.values()].map((watch) => watch.close()));
  }
}
