import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type AnyForge, setUp } from '../forge/forges.ts';
import { git } from '../git/repos.ts';
import { Started, scratch } from '../support/project.ts';

export const FIXED = 'exports.add = (a, b) => a + b;';
export const FIX = `echo '${FIXED}' > add.js; echo 'The sign was wrong.'`;

const FILES = {
  'add.js': 'exports.add = (a, b) => a - b;\n',
  'test.js': `
    require('fs').writeFileSync('coverage.txt', 'left behind');
    const sum = require('./add.js').add(2, 3);
    console.log('2 + 3 is ' + sum);
    process.exit(sum === 5 ? 0 : 1);
  `,
  '.github/workflows/ci.yml': 'on: push\n',
};

/** Leaves the event loop free, since the fake forges answer from this process. */
async function cloned(url: string, ...options: string[]) {
  const cwd = scratch();
  const { stderr, code } = await new Started('git', ['clone', ...options, `${url}.git`, '.'], { cwd }).done;
  if (code !== 0) throw new Error(stderr);
  return cwd;
}

/** A repository with a bug, a checkout of it, and a project whose agent is the shell script that `agent` sets. */
export async function shop(forge: AnyForge, settings = {}, others = {}, env = {}) {
  const made = await setUp(forge, FILES, env);
  const { name, project } = made;
  const [checkout, notes] = [await cloned(made.repo.url), scratch()];
  const repos = { [name]: { path: checkout, test: 'node test.js', labels: ['autofix'], ...settings } };
  made.configure({}, { repos, agent: { command: ['sh', '-e', project.path('agent.sh')] }, ...others });
  const agent = (script: string) =>
    project.write({ 'agent.sh': `NOTES='${notes}'; echo >> $NOTES/rounds; printf %s "$1" > $NOTES/task\n${script}` });
  agent(FIX);
  const open = (options = {}, as = 'guest') =>
    forge.issue(name, { title: 'Sums are wrong', labels: ['autofix'], ...options }, as);
  const note = (file: string) => (existsSync(join(notes, file)) ? readFileSync(join(notes, file), 'utf8') : '');
  return {
    ...made,
    checkout,
    agent,
    open,
    note,
    rounds: () => note('rounds').length,
    fix: ({ url }: { url: string }, ...more: string[]) => project.run('issue-autofix', `issue=${url}`, ...more),
    prs: async () => (await made.steps({ 'forge.prs': { repo: name, state: 'all' } }))[0].prs,
    comments: async ({ number }: { number: number }) =>
      (await forge.written(name, number, 'issue')).map(({ body }) => body),
    /** The forge's branches, and git in a fresh copy of them. */
    async remote() {
      const dir = await cloned(made.repo.url, '--bare');
      return {
        branches: git(dir, 'branch', '--format=%(refname:short)').split('\n'),
        git: (...args: string[]) => git(dir, ...args),
      };
    },
  };
}
