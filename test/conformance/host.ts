import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { scratch, type TestProject } from '../support/project.ts';

type Files = Record<string, string>;
type Summary = Awaited<ReturnType<TestProject['run']>>;

export interface Host {
  /** Gives a project that has these files, and the way to run one of its workflows until it ends or waits. */
  open(files: Files): Promise<{ project: TestProject; run(name: string, inputs: string[]): Promise<Summary> }>;
}

/** Each workflow's commands run in a folder of its own in here. */
const WORK = scratch();

/** Stands in for `shell`. It claims only to read, since the memory host of a dry run performs nothing else. */
const SH = `
  export default {
    effect: 'read',
    input: {},
    async run(args, context) {
      const { script, env = {} } = typeof args === 'string' ? { script: args } : args;
      const cwd = ${JSON.stringify(WORK)} + '/' + context.run.workflow;
      const texts = Object.fromEntries(Object.entries(env).map(([name, value]) => [name, String(value)]));
      const { stdout, exitCode } = await context.exec(['sh', '-e', '-c', script], { cwd, env: texts });
      if (exitCode !== 0) throw Object.assign(new Error('It ended with exit code ' + exitCode), { code: 'exit_code' });
      return { stdout: stdout.trim() };
    },
  };`;

let count = 0;

async function workflowOn(host: Host, text: string, files: Files = {}) {
  const name = `w${++count}`;
  const dir = join(WORK, name);
  mkdirSync(dir);
  const { project, run } = await host.open({ [`workflows/${name}.yml`]: text, 'steps/sh.mjs': SH, ...files });
  const has = (file: string) => existsSync(join(dir, file));
  const read = (file: string) => (has(file) ? readFileSync(join(dir, file), 'utf8') : '');
  const lines = (file: string) => read(file).split('\n').filter(Boolean);
  return { has, read, lines, cli: project.cli, json: project.json, run: (...inputs: string[]) => run(name, inputs) };
}

type Workflow = (text: string, files?: Files) => ReturnType<typeof workflowOn>;
export type Rule = (title: string, check: (workflow: Workflow) => Promise<void>) => void;

export const rulesOn =
  (host: Host): Rule =>
  (title, check) =>
    test(title, () => check((text, files) => workflowOn(host, text, files)));
