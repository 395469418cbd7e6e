import { type ChildProcess, execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const CLI = fileURLToPath(new URL('../dist/cli.cjs', import.meta.url));
const PEERS_DIR = join(tmpdir(), 'tidegate-bench-peers');

const scratch = mkdtempSync(join(tmpdir(), 'tidegate-bench-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));

/** Every process gets this environment. go-task's time grows with its size, so it has an ordinary 40 variables. */
export const ENV: Record<string, string> = {
  PATH: process.env.PATH ?? '',
  HOME: scratch,
  LANG: 'C.UTF-8',
  TIDEGATE_HOME: join(scratch, 'home'),
  DO_NOT_TRACK: '1',
  NODE_RED_DISABLE_TELEMETRY: '1',
  ...Object.fromEntries(Array.from({ length: 34 }, (_, at) => [`SETTING_${at}`, `/usr/local/share/setting/${at}`])),
};

/** A new folder with these files in it. */
export function folder(files: Readonly<Record<string, string>>): string {
  const dir = mkdtempSync(join(scratch, 'case-'));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), content);
  }
  return dir;
}

/** The path of a file of a peer from npm, which is installed on first use. */
export function npmPeer(name: string, version: string, file: string): string {
  const prefix = join(PEERS_DIR, `${name.replace(/\W/g, '')}-${version}`);
  const path = join(prefix, 'node_modules', name, file);
  const flags = ['--ignore-scripts', '--no-audit', '--no-fund'];
  if (!existsSync(path)) execFileSync('npm', ['install', '--prefix', prefix, ...flags, `${name}@${version}`]);
  return path;
}

export function condaPeer(name: string, program: string): string {
  const prefix = join(PEERS_DIR, name);
  const path = join(prefix, 'bin', program);
  if (!existsSync(path)) execFileSync('micromamba', ['create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', name]);
  return path;
}

export const times = <T>(count: number, make: (at: number) => T): T[] =>
  Array.from({ length: count }, (_, at) => make(at));

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN;
}

/** The milliseconds of a whole process, with its output going to pipes. */
export function timeProcess(cwd: string, [program = '', ...args]: readonly string[]): number {
  const start = performance.now();
  const { status, stderr } = spawnSync(program, args, { cwd, env: ENV, maxBuffer: 2 ** 30 });
  if (status !== 0) throw new Error(`${args.join(' ')} ended with ${status}: ${String(stderr).slice(-2000)}`);
  return performance.now() - start;
}

export interface Server {
  child: ChildProcess;
  port: number;
  stop(): Promise<unknown>;
}

/** Starts a Node program, and waits for the line in which it names its port. Its log goes to nowhere. */
export async function startServer(cwd: string, args: readonly string[], ready: RegExp): Promise<Server> {
  const env = { ...ENV, TIDEGATE_TOKEN: TOKEN };
  const child = spawn(process.execPath, args, { cwd, env, stdio: ['ignore', 'pipe', 'ignore'] });
  const exited = once(child, 'exit');
  const port = await new Promise<number>((resolve, reject) => {
    let output = '';
    child.stdout.on('data', (chunk) => {
      output += chunk;
      const found = ready.exec(output)?.[1];
      if (found) resolve(Number(found));
    });
    exited.then(() => reject(new Error(`${args.join(' ')} ended: ${output}`)));
  });
  return { child, port, stop: () => (child.kill() ? exited : Promise.resolve()) };
}

export const TOKEN = 'a-token-for-the-benchmark';
export const serveTidegate = (dir: string): Promise<Server> =>
  startServer(dir, [CLI, 'serve', '--port', '0'], /listening on \S+:(\d+)/);

export function printTable(head: readonly string[], rows: readonly (readonly string[])[]): void {
  const lines = [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`);
  console.log(`\n${lines.join('\n')}`);
}

export const rounded = (value: number, unit = ''): string => `${Math.round(value).toLocaleString('en')}${unit}`;
