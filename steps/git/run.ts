import { once } from 'node:events';
import { devNull } from 'node:os';
import { addAbortSignal } from 'node:stream';
import {
  type ExecResult,
  invalidArguments,
  LIMITS,
  megabytes,
  type ProjectContext,
  permanentError,
  StepError,
} from '../../engine/contract/index.ts';

type Variables = Readonly<Record<string, string | undefined>>;

export interface GitOptions {
  cwd?: string;
  env?: Variables;
  /** Passed through the environment, so a value may be a credential. */
  config?: readonly (readonly [key: string, value: string])[];
  stdin?: string;
}

/** These outrank every config file. They switch off what git would start by itself. */
const CONFIG = [
  ['core.hooksPath', process.platform === 'win32' ? 'NUL' : devNull],
  ['core.fsmonitor', 'false'],
  ['core.longpaths', 'true'],
  ['core.quotePath', 'false'],
  ['gc.auto', '0'],
  ['maintenance.auto', 'false'],
  ['submodule.recurse', 'false'],
] as const;

/** When Tidegate is started from a git hook, these point at another repository. */
const INHERITED = ['DIR', 'WORK_TREE', 'INDEX_FILE', 'OBJECT_DIRECTORY', 'COMMON_DIR', 'CONFIG_PARAMETERS'];

const ENVIRONMENT: Variables = {
  ...Object.fromEntries(INHERITED.map((name) => [`GIT_${name}`, undefined])),
  GIT_TERMINAL_PROMPT: '0',
  // Desktops and editors name a program that asks in a window, where an unattended run would wait for ever.
  GIT_ASKPASS: '',
  SSH_ASKPASS_REQUIRE: 'never',
  GCM_INTERACTIVE: 'never',
  GIT_OPTIONAL_LOCKS: '0',
  GIT_LFS_SKIP_SMUDGE: '1',
  // With replacements, a diff could show something other than what a push sends.
  GIT_NO_REPLACE_OBJECTS: '1',
};

/** The real git, in one folder with one set of settings. */
export interface Git {
  /** Gives standard output without its last line break, and fails the step unless git succeeds. */
  run(args: readonly string[], more?: GitOptions): Promise<string>;
  /** The same, but undefined where git says no. */
  maybe(args: readonly string[]): Promise<string | undefined>;
  attempt(args: readonly string[], more?: GitOptions): Promise<ExecResult>;
  /** Like `run`, for output of any size, which comes in pieces. */
  stream(args: readonly string[]): AsyncIterable<string>;
}

/** What a person would have been asked for. */
const ADVICE = [
  [/Host key verification failed/, 'Connect once with ssh as this user, so that the host is in ~/.ssh/known_hosts.'],
  [
    /Permission denied \(publickey/,
    "Name the key in ~/.ssh/config, or add it to ssh-agent if it has a passphrase. A repository's own core.sshCommand is not read.",
  ],
  [/terminal prompts disabled/, 'Give its forge a token in tidegate.yml, or set a global credential helper for git.'],
] as const;

export function gitFailure(
  args: readonly string[],
  { stderr, stdout }: Pick<ExecResult, 'stderr' | 'stdout'>,
  context: ProjectContext,
): StepError {
  const lines = context.mask(stderr.trim() || stdout.trim()).split('\n');
  const said = lines.filter((line) => !line.startsWith('hint:')).slice(-10);
  const advice = ADVICE.filter(([sign]) => sign.test(stderr)).map(([, words]) => words);
  return new StepError('git_failed', `git ${args[0]} failed: ${[...said, ...advice].join('\n').slice(-2000)}`);
}

export function gitWith(base: GitOptions, context: ProjectContext): Git {
  const launch = (more: GitOptions = {}) => {
    const config = [...CONFIG, ...(base.config ?? []), ...(more.config ?? [])];
    const pairs = config.flatMap(([key, value], at) => [
      [`GIT_CONFIG_KEY_${at}`, key],
      [`GIT_CONFIG_VALUE_${at}`, value],
    ]);
    const env = {
      ...ENVIRONMENT,
      ...base.env,
      ...more.env,
      ...Object.fromEntries(pairs),
      GIT_CONFIG_COUNT: `${config.length}`,
    };
    return { cwd: base.cwd, env };
  };
  const attempt: Git['attempt'] = (args, more) =>
    context.exec(['git', ...args], { ...launch(more), stdin: more?.stdin, quiet: true });
  const textOf = ({ stdout, overflowed }: ExecResult): string => {
    if (overflowed.includes('stdout'))
      throw permanentError(
        'too_large',
        `git printed more than the limit of ${megabytes(LIMITS.outputBytes)}. Ask for less at once.`,
      );
    return stdout.replace(/\n$/, '');
  };
  return {
    attempt,
    async run(args, more) {
      const result = await attempt(args, more);
      if (result.exitCode !== 0) throw gitFailure(args, result, context);
      return textOf(result);
    },
    async *stream(args) {
      const { child, close } = await context.spawn(['git', ...args], launch());
      const closed = once(child, 'close');
      let stderr = '';
      child.stderr?.on('data', (chunk) => {
        stderr += chunk;
      });
      try {
        if (child.stdout) yield* addAbortSignal(context.signal, child.stdout).setEncoding('utf8');
        await closed;
      } finally {
        if (child.exitCode === null) await close();
      }
      if (child.exitCode !== 0) throw gitFailure(args, { stderr, stdout: '' }, context);
    },
    async maybe(args) {
      const result = await attempt(args);
      return result.exitCode === 0 ? textOf(result) : undefined;
    },
  };
}

export const findCommit = (git: Git, name: string): Promise<string | undefined> =>
  git.maybe(['rev-parse', '--quiet', '--verify', '--end-of-options', `${name}^{commit}`]);

/** Outside text reaches git's other commands only as the hash that this gives. */
export async function commitOf(git: Git, name: string): Promise<string> {
  const commit = await findCommit(git, name);
  if (commit) return commit;
  throw permanentError('not_found', `There is no commit, branch or tag ${JSON.stringify(name)} in this repository.`);
}

export async function checkBranchName(git: Git, name: string): Promise<void> {
  if (!/^(-|HEAD$)/.test(name) && (await git.maybe(['check-ref-format', `refs/heads/${name}`])) !== undefined) return;
  throw invalidArguments(`${JSON.stringify(name)} cannot be the name of a branch.`);
}

export const branchOf = (git: Git): Promise<string | undefined> =>
  git.maybe(['branch', '--show-current']).then((name) => name || undefined);

/** Settings under which git can commit: the user's identity, or Tidegate's where there is none. */
export async function identity(git: Git): Promise<GitOptions> {
  const known = await git.attempt(['var', 'GIT_COMMITTER_IDENT'], { config: [['user.useConfigOnly', 'true']] });
  return known.exitCode === 0
    ? {}
    : {
        config: [
          ['user.name', 'Tidegate'],
          ['user.email', 'tidegate@localhost'],
        ],
      };
}
