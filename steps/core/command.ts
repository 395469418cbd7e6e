import { sourcePositions } from '../../engine/contract/argv.ts';
import {
  brief,
  defineStep,
  filePath,
  flag,
  type Infer,
  integer,
  list,
  mapping,
  mapValues,
  object,
  type StepContext,
  StepError,
  scalar,
  text,
} from '../../engine/contract/index.ts';
import { shellCommand } from '../../engine/contract/shell.ts';
import { untrustedEnv } from '../../engine/contract/untrusted.ts';

const QUOTED_LINES = 10;
const PREVIEW_CHARACTERS = 200;

const check = flag('Fails the step if the exit code is not 0.', { default: true });

const options = {
  env: mapping('Variables to add. The rest of the environment is inherited, without its secrets.', scalar('A value.')),
  cwd: filePath('The working folder. The default is the project folder.'),
  stdin: text('Text for standard input. Use it for anything large.'),
  untrusted: flag(
    'For code that others wrote. It inherits only basic variables such as PATH, and what it leaves running is ended. This is no sandbox.',
  ),
};

const output = object({
  stdout: text('Standard output, without its last line break.', { default: '' }),
  stderr: text('Standard error, without its last line break.', { default: '' }),
  exit_code: integer('The exit code.', { default: 0 }),
  ok: flag('Whether the exit code is 0.', { default: true }),
});

const settings = object({ check }, options);

const chomp = (stream: string): string =>
  stream.endsWith('\n') ? stream.slice(0, stream.endsWith('\r\n') ? -2 : -1) : stream;

async function runCommand(
  command: string[],
  args: Infer<typeof settings>,
  context: StepContext,
): Promise<Infer<typeof output>> {
  const result = await context.exec(command, {
    cwd: args.cwd,
    stdin: args.stdin,
    env: { ...(args.untrusted && untrustedEnv(context)), ...mapValues(args.env ?? {}, String) },
    endLeftovers: args.untrusted,
  });
  if (args.check && result.exitCode !== 0) {
    // Masked before it is cut, so that the cut cannot leave half a secret.
    const end = context
      .mask(result.stderr.trim() || result.stdout.trim())
      .slice(-2000)
      .split('\n')
      .slice(-QUOTED_LINES)
      .join('\n');
    throw new StepError('exit_code', `The command ended with exit code ${result.exitCode}${end ? `:\n${end}` : '.'}`);
  }
  const stream = (name: 'stdout' | 'stderr'): string => {
    if (!result.overflowed.includes(name)) return chomp(result[name]);
    context.withhold(name);
    return '';
  };
  return { stdout: stream('stdout'), stderr: stream('stderr'), exit_code: result.exitCode, ok: result.exitCode === 0 };
}

const quoted = (word: string | number | boolean): string =>
  /^[\w./:=@,+-]+$/.test(String(word)) ? String(word) : JSON.stringify(word);

/** A script gets its values beside its text, so the text alone does not say what it would touch. */
function previewOf(command: string, { cwd, env = {}, stdin }: Infer<typeof settings>): string {
  return [
    command,
    ...(cwd === undefined ? [] : [`cwd: ${cwd}`]),
    ...Object.entries(env).map(([name, value]) => `env: ${name}=${brief(value, PREVIEW_CHARACTERS)}`),
    ...(stdin === undefined ? [] : [`stdin: ${brief(stdin, PREVIEW_CHARACTERS)}`]),
  ].join('\n');
}

export const shell = defineStep({
  name: 'shell',
  description:
    'Runs a script with sh -e, on Windows that of Git. Values reach it through env or stdin, never through its text.',
  input: object({ script: text('The script.', { role: 'source' }), check }, options),
  output,
  effect: 'once',
  shorthand: 'script',
  run: (args, context) => runCommand(shellCommand(args.script), args, context),
  preview: (args) => previewOf(args.script.trimEnd(), args),
});

export const exec = defineStep({
  name: 'exec',
  description:
    'Runs a program with no shell in between, so each argument arrives as it is. A bare name is looked up only on the PATH.',
  input: object(
    { command: list('The program and its arguments.', scalar('An argument.'), { role: 'argv', minItems: 1 }), check },
    options,
  ),
  output,
  effect: 'once',
  shorthand: 'command',
  run(args, context) {
    const command = args.command.map(String);
    if (!context.authored('command') && sourcePositions(command).length > 0) {
      const message =
        'This command gives a script to an interpreter, and it was put together by an expression. Write the command as a YAML list, and pass values through env or stdin.';
      throw new StepError('expression_in_source', message, { permanent: true });
    }
    return runCommand(command, args, context);
  },
  preview: (args) => previewOf(args.command.map(quoted).join(' '), args),
});
