import { type ChildProcess, spawn } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const CLI = join(ROOT, 'dist', 'cli.cjs');

const made: string[] = [];
const children = new Set<ChildProcess>();
process.on('exit', () => {
  for (const child of children) child.kill('SIGKILL');
  for (const dir of made) rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
});

/** A folder that goes when the test file ends. */
export function scratch(): string {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'tidegate-test-')));
  made.push(dir);
  return dir;
}

/** Lets a text in a test be indented like the code around it. */
export function dedent(text: string): string {
  const indent = /^\n( *)/.exec(text)?.[1];
  return indent === undefined
    ? text
    : text
        .slice(1)
        .replace(new RegExp(`^ {0,${indent.length}}`, 'gm'), '')
        .replace(/ +$/, '');
}

/** Polls until `probe` gives something true. */
export async function until<T>(
  probe: () => T | Promise<T>,
  what = String(probe),
  ms = 60_000,
): Promise<NonNullable<T>> {
  for (
    const deadline = Date.now() + ms;
    Date.now() < deadline;
    await new Promise((resolve) => setTimeout(resolve, 20))
  ) {
    const found = await probe();
    if (found) return found;
  }
  throw new Error(`Gave up waiting for ${what}`);
}

/** A process that a test has started. It is killed when the test file ends. */
export class Started {
  readonly child: ChildProcess;
  readonly done: Promise<Started>;
  stdout = '';
  stderr = '';
  code: number | null = null;

  constructor(command: string, args: string[], options: Parameters<typeof spawn>[2] = {}) {
    this.child = spawn(command, args, { stdio: ['ignore', 'pipe', 'pipe'], ...options });
    children.add(this.child);
    this.child.stdout?.setEncoding('utf8').on('data', (text) => (this.stdout += text));
    this.child.stderr?.setEncoding('utf8').on('data', (text) => (this.stderr += text));
    this.done = new Promise((resolve, reject) => {
      this.child.on('error', reject).on('close', (code) => {
        children.delete(this.child);
        this.code = code;
        resolve(this);
      });
    });
  }

  get json() {
    try {
      return JSON.parse(this.stdout);
    } catch {
      throw new Error(`No JSON after exit code ${this.code}.\n${this.stdout}\n${this.stderr}`);
    }
  }

  kill(signal: NodeJS.Signals = 'SIGKILL') {
    this.child.kill(signal);
    return this.done;
  }
}

type Files = Record<string, string | Uint8Array>;

/** A project folder with a state folder of its own, driven through the built command line. */
export class TestProject {
  readonly dir = scratch();
  readonly home = scratch();
  /** Nothing of the developer's own credentials or settings reaches a test. */
  readonly env: Record<string, string | undefined>;

  constructor(files: Files = {}, env: Record<string, string | undefined> = {}) {
    const { PATH, SystemRoot, PATHEXT, ComSpec, TEMP } = process.env;
    this.env = {
      PATH,
      SystemRoot,
      PATHEXT,
      ComSpec,
      TEMP,
      HOME: scratch(),
      LANG: 'C.UTF-8',
      TIDEGATE_HOME: this.home,
      ...env,
    };
    this.write(files);
  }

  write(files: Files) {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(this.path(name)), { recursive: true });
      writeFileSync(this.path(name), typeof content === 'string' ? dedent(content) : content);
    }
  }

  path = (name: string) => join(this.dir, name);
  has = (name: string) => existsSync(this.path(name));
  read = (name: string) => (this.has(name) ? readFileSync(this.path(name), 'utf8') : '');
  lines = (name: string) => this.read(name).split('\n').filter(Boolean);

  get stateDir() {
    return join(this.home, 'projects', readdirSync(join(this.home, 'projects'))[0] ?? '');
  }

  /** Every byte that Tidegate has stored, to search for what must not be there. */
  stored(): string {
    const files = readdirSync(this.home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    return files.map((file) => readFileSync(join(file.parentPath, file.name), 'latin1')).join('\n');
  }

  start = (...args: string[]) => new Started(process.execPath, [CLI, ...args], { cwd: this.dir, env: this.env });
  cli = (...args: string[]) => this.start(...args).done;
  /** What a command prints with `--json`. */
  json = async (...args: string[]) => (await this.cli(...args, '--json')).json;
  run = (...args: string[]) => this.json('run', ...args);
}

/** A project with one workflow, `w`. */
export function workflow(text: string, files: Files = {}, env: Record<string, string> = {}) {
  return new TestProject({ 'workflows/w.yml': text, ...files }, env);
}
