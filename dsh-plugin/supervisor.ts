import { type ChildProcess, fork } from 'node:child_process';
import { closeSync, openSync, renameSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { type Caller, Channel, type Handlers, type Message } from '../engine/embed/channel.ts';
import type { EngineMethods, HostMethods, Options } from '../engine/embed/protocol.ts';
import { makePrivateDir } from '../engine/system/files.ts';
import { DIST_DIR } from '../engine/system/package.ts';
import { atMost } from '../engine/system/timer.ts';
import { warn } from './adapter.ts';

const LOG_BYTES = 5_000_000;
const FIRST_RESTART_MS = 250;
const SLOWEST_RESTART_MS = 30_000;
const PING_MS = 5000;
/** Counted in pings and not in time, so that a laptop's sleep is not taken for a hang. */
const MISSED_PINGS = 12;
const EXIT_MS = 4000;

type Engine = { child: ChildProcess; channel: Channel<EngineMethods, HostMethods>; gone: Promise<void> };

/** Keeps the engine running in a process of its own, so that no failure of it can end DSH. */
export class Supervisor {
  readonly #handlers: Handlers<HostMethods>;
  readonly #env: NodeJS.ProcessEnv;
  readonly #log: string;
  #options: Options;
  #engine: Engine | undefined;
  #restartMs = FIRST_RESTART_MS;
  #isClosed = false;

  constructor(options: Options, env: NodeJS.ProcessEnv, handlers: Handlers<HostMethods>) {
    this.#env = { ...env, TIDEGATE_HOME: env.TIDEGATE_HOME && resolve(env.TIDEGATE_HOME) };
    this.#options = options;
    this.#handlers = handlers;
    this.#log = join(options.userDir, 'engine.log');
  }

  /** Starts the engine if it is not running. */
  readonly call: Caller<EngineMethods> = async (method, given, options) => {
    if (this.#isClosed) throw new Error('DSH is shutting down.');
    this.#engine ??= this.#start();
    return this.#engine.channel.call(method, given, options);
  };

  /** Gives news that is not worth starting the engine for. */
  tell<Name extends keyof EngineMethods>(method: Name, given: EngineMethods[Name]['given']): void {
    this.#engine?.channel.call(method, given).catch(() => {});
  }

  /** Starts the engine now, with its listener and its triggers, and again whenever it ends. */
  serve(serving: Pick<Options, 'port' | 'frameOrigins' | 'supplier'>): void {
    this.#options = { ...this.#options, ...serving };
    if (this.#engine?.child.connected) this.#engine.child.disconnect();
    else this.#wake();
  }

  #wake(): void {
    if (!this.#isClosed) this.call('ping', null).catch(() => {});
  }

  #fork(): ChildProcess {
    const { userDir } = this.#options;
    makePrivateDir(userDir);
    if ((statSync(this.#log, { throwIfNoEntry: false })?.size ?? 0) > LOG_BYTES)
      renameSync(this.#log, `${this.#log}.1`);
    const log = openSync(this.#log, 'a', 0o600);
    try {
      const options = { cwd: userDir, env: this.#env, execArgv: [], windowsHide: true };
      return fork(join(DIST_DIR, 'embed.cjs'), [JSON.stringify(this.#options)], {
        ...options,
        stdio: ['ignore', log, log, 'ipc'],
      });
    } finally {
      closeSync(log);
    }
  }

  #start(): Engine {
    const child = this.#fork();
    const channel = new Channel<EngineMethods, HostMethods>((message) => child.send(message, () => {}), this.#handlers);
    child.on('message', (message: Message) => message && channel.receive(message));
    const startedAt = Date.now();
    let missed = 0;
    const watchdog = setInterval(() => {
      if (++missed > MISSED_PINGS) child.kill('SIGKILL');
      channel.call('ping', null).then(
        () => (missed = 0),
        () => {},
      );
    }, PING_MS).unref();
    const gone = new Promise<unknown>((resolve) => {
      child.once('exit', (code, signal) => resolve(signal ?? `exit code ${code}`)).on('error', resolve);
    }).then((cause) => {
      clearInterval(watchdog);
      this.#engine = undefined;
      const problem = new Error(`Tidegate's engine ended (${cause}). It starts again by itself; see ${this.#log}`);
      channel.close(problem);
      if (this.#isClosed) return;
      warn(problem);
      if (Date.now() - startedAt > SLOWEST_RESTART_MS) this.#restartMs = FIRST_RESTART_MS;
      if (this.#options.port !== undefined) setTimeout(() => this.#wake(), this.#restartMs).unref();
      this.#restartMs = Math.min(2 * this.#restartMs, SLOWEST_RESTART_MS);
    });
    return { child, channel, gone };
  }

  /** The engine puts its runs away when its channel closes, which also happens if DSH is killed. */
  async close(): Promise<void> {
    this.#isClosed = true;
    const engine = this.#engine;
    if (!engine) return;
    if (engine.child.connected) engine.child.disconnect();
    await atMost(EXIT_MS, engine.gone);
    engine.child.kill('SIGKILL');
  }
}
