import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { freePort } from './http.ts';
import { ROOT, Started, TestProject, until } from './project.ts';
import { serve, type TestServer, TOKEN } from './server.ts';
import { condaBin, fetched, must, needs } from './tools.ts';

/** A `node_modules` with the optional packages, at the lowest version that package.json allows. */
export async function temporalPackages(): Promise<string> {
  const peers: Record<string, string> = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8')).peerDependencies;
  const version = peers['@temporalio/worker']?.slice(1);
  const names = Object.keys(peers).filter((name) => name.startsWith('@temporalio/'));
  const dir = await fetched(`temporal-sdk-${version}`, (cwd) => {
    mkdirSync(cwd, { recursive: true });
    const dependencies = Object.fromEntries(names.map((name) => [name, version]));
    writeFileSync(join(cwd, 'package.json'), JSON.stringify({ dependencies }));
    const flags = ['--prefix', '.', '--ignore-scripts', '--no-audit', '--no-fund'];
    must('npm', ['install', ...flags], { cwd, shell: process.platform === 'win32' });
  });
  return join(dir, 'node_modules');
}

/** A real Temporal server on loopback, which keeps everything in memory. `dynamic` sets its dynamic config. */
export async function startTemporal(dynamic: Record<string, number> = {}) {
  const program = join(await needs('Temporal', () => condaBin('temporalio-cli')), 'temporal');
  const packages = await needs("Temporal's SDK", temporalPackages);
  const port = await freePort();
  const address = `127.0.0.1:${port}`;
  const values = Object.entries(dynamic).flatMap(([key, value]) => ['--dynamic-config-value', `${key}=${value}`]);
  const options = ['--headless', '--ip', '127.0.0.1', '--port', String(port), '--log-level', 'error', ...values];
  const server = new Started(program, ['server', 'start-dev', ...options]);
  const cli = async (...args: string[]) =>
    (await promisify(execFile)(program, [...args, '--address', address], { maxBuffer: 2 ** 28 })).stdout;
  await until(
    () => {
      if (server.code !== null) throw new Error(`Temporal ended: ${server.stdout}${server.stderr}`);
      return cli('operator', 'namespace', 'describe', '-n', 'default').catch(() => '');
    },
    'Temporal to start',
    180_000,
  );
  let queues = 0;

  /** Every event of every execution of a run's workflow, with the payloads as text. */
  async function history(run: string) {
    const executions = [];
    for (let id: string | undefined = ''; id !== undefined; ) {
      const which = ['-w', `tidegate-${run}`, ...(id ? ['-r', id] : [])];
      const { events } = JSON.parse(await cli('workflow', 'show', ...which, '-o', 'json'));
      executions.unshift(events);
      id = events[0].workflowExecutionStartedEventAttributes.continuedExecutionRunId;
    }
    const decoded = (key: string, value: unknown) =>
      key === 'data' && typeof value === 'string' ? Buffer.from(value, 'base64').toString() : value;
    return { executions, text: JSON.stringify(executions, decoded) };
  }

  /** A project on a task queue of its own. `settings` go under `temporal`, and `config` beside it. */
  function project(files: Record<string, string>, { settings = {}, config = {} } = {}) {
    const temporal = { address, task_queue: `queue-${++queues}`, ...settings };
    const all = { ...files, 'tidegate.yml': JSON.stringify({ ...config, temporal }) };
    return new TestProject(all, { NODE_PATH: packages, TIDEGATE_TOKEN: TOKEN });
  }

  return { address, packages, cli, history, project, stop: () => server.kill() };
}

/** A folder that stands for the outside world, which every worker reaches, and scripts that act on it. */
export function outsideWorld() {
  const world = new TestProject();
  return {
    world,
    env: { WORLD: world.dir },
    hold: (name: string) =>
      `echo $$ > "$WORLD/${name}.started"; while [ -d "$WORLD" ] && [ ! -e "$WORLD/${name}.go" ]; do sleep 0.1; done`,
    note: (name: string, text: string) => `echo ${text} >> "$WORLD/${name}"`,
    /** Gives the id of the process that holds. */
    started: (name: string) => until(() => Number(world.lines(`${name}.started`)[0]), `${name} to start`, 120_000),
    go: (name: string) => world.write({ [`${name}.go`]: '' }),
  };
}

/** A `tidegate worker` with a copy of the project and a state folder of its own. */
export class TestWorker {
  readonly project: TestProject;
  readonly #args: string[];
  process: Started;

  constructor(
    source: TestProject,
    server: Pick<TestServer, 'url' | 'token'>,
    env: Record<string, string> = {},
    ...args: string[]
  ) {
    this.project = new TestProject({}, { NODE_PATH: source.env.NODE_PATH, TIDEGATE_TOKEN: server.token, ...env });
    cpSync(source.dir, this.project.dir, { recursive: true });
    this.#args = ['worker', '--server', server.url, ...args];
    this.process = this.project.start(...this.#args);
  }

  async ready() {
    const isUp = () => {
      if (this.process.child.exitCode !== null) throw new Error(`The worker ended.\n${this.process.stderr}`);
      return /^worker /.test(this.process.stdout);
    };
    await until(isUp, 'the worker to start', 180_000);
    return this;
  }

  restart() {
    this.process = this.project.start(...this.#args);
    return this.ready();
  }

  took = (run: string) => this.process.stderr.includes(`"run taken","run":"${run}"`);
  stop = () => this.process.kill('SIGTERM');
  kill = () => this.process.kill('SIGKILL');
}

/** `serve` and its workers. Only the workers get `env`. */
export async function cluster(
  project: TestProject,
  count: number,
  env: Record<string, string> = {},
  ...args: string[]
) {
  const server = await serve(project, '--port', String(await freePort()));
  const starting = Array.from({ length: count }, () => new TestWorker(project, server, env, ...args).ready());
  const workers = await Promise.all(starting);
  const all = {
    project,
    server,
    workers,
    async restartServer() {
      all.server = await serve(project, '--port', new URL(server.url).port);
    },
    kill: () => Promise.all([all.server.kill(), ...workers.map((worker) => worker.kill())]),
  };
  return all;
}
