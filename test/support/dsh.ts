// The real DeepSeek Harness, installed from the pinned lock file in the shared folder beside the clone.
import { createHash } from 'node:crypto';
import { copyFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import type { Asked, Reply } from './model.ts';
import { ROOT, scratch } from './project.ts';
import { condaBin, fetched, must } from './tools.ts';

const HOST_DIR = join(process.env.TIDEGATE_SHARED ?? join(ROOT, '..', 'shared'), 'dsh-host');

export interface Dsh {
  /** The folder that holds its `node_modules`. */
  dir: string;
  /** Node 24, which DSH needs. */
  node: string;
  /** Starts DSH whatever the PATH is: add `--profile headless`, `web` or `plugin add`. */
  command: string[];
  /** A PATH with `dsh`, Node 24 and pnpm in front. */
  path: string;
  /** Variables for an offline DSH with a fresh home, whose every default address is the scripted model server. */
  env(model: { url: string; env: Record<string, string> }): Record<string, string>;
}

/** Use it as `await needs('DSH', installDsh)`. */
export async function installDsh(): Promise<Dsh> {
  const lockFile = join(HOST_DIR, 'pnpm-lock.yaml');
  if (!existsSync(lockFile)) throw new Error(`${lockFile} is missing. Set TIDEGATE_SHARED to the shared folder`);
  const nodeBin = await condaBin('nodejs=24');
  const withNode = (...dirs: string[]) => [...dirs, nodeBin, process.env.PATH].join(delimiter);
  const pnpm = await fetched('pnpm-10', (dir) => {
    mkdirSync(dir);
    writeFileSync(join(dir, 'package.json'), '{}');
    must('npm', ['install', '--prefix', dir, '--ignore-scripts', '--no-audit', '--no-fund', 'pnpm@10'], { cwd: dir });
  });
  const pnpmBin = join(pnpm, 'node_modules', '.bin');
  const version = createHash('sha256').update(readFileSync(lockFile)).digest('hex').slice(0, 8);
  const dir = await fetched(`dsh-${version}`, (cwd) => {
    mkdirSync(cwd);
    for (const name of ['package.json', 'pnpm-lock.yaml']) copyFileSync(join(HOST_DIR, name), join(cwd, name));
    const options = ['--frozen-lockfile', '--ignore-scripts', '--store-dir', join(dirname(cwd), 'pnpm-store')];
    must(join(pnpmBin, 'pnpm'), ['install', ...options], { cwd, env: { ...process.env, PATH: withNode(pnpmBin) } });
  });
  const launcher = join(dir, 'node_modules', '@deepseek-ai', 'dsh');
  const { bin } = JSON.parse(readFileSync(join(launcher, 'package.json'), 'utf8'));
  const node = join(nodeBin, 'node');
  return {
    dir,
    node,
    command: [node, join(launcher, bin.dsh)],
    path: withNode(join(dir, 'node_modules', '.bin'), pnpmBin),
    env: (model) => ({
      ...model.env,
      DEEPSEEK_SEARCH_BASE_URL: model.url,
      DSH_HOME: scratch(),
      DSH_TELEMETRY_DISABLED: '1',
    }),
  };
}

/**
 * A model script for one DSH session: these tool calls one by one, then the last word. It goes by the request's
 * content, since DSH also asks for session titles.
 */
export function toolScript(calls: { name: string; arguments: unknown }[], last: string): (asked: Asked) => Reply {
  return ({ tools, toolResults }) => {
    if (tools.length === 0) return 'A title';
    const call = calls[toolResults.length];
    return call ? { calls: [call] } : last;
  };
}
