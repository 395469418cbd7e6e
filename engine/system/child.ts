import type { ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { Socket } from 'node:net';
import { constants } from 'node:os';
import { resolve } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import spawn from 'cross-spawn';
import type { ExecOptions, ExecResult, Spawned } from '../contract/context.ts';
import { codeOf, StepError } from '../values/errors.ts';
import { LIMITS } from '../values/limits.ts';
import { noteGroup } from './ledger.ts';
import { markerVariable } from './marker.ts';
import { endProcesses } from './process-tree.ts';
import { atMost, nextTurn } from './timer.ts';

/** Linux takes at most this much in one argument or variable, and Windows in a whole command line. */
const ARGUMENT_BYTES = process.platform === 'win32' ? 32_000 : 131_000;
/** How long the pipes may stay open after the exit: a process left in the background holds them for ever. */
const PIPE_GRACE_MS = 250;
const KEPT_END_BYTES = 4096;

type Stream = 'stdout' | 'stderr';

export interface Launch extends Omit<ExecOptions, 'quiet'> {
  cwd: string;
  inherited: Readonly<Record<string, string>>;
  /** Tags the process tree, so that a later owner of the run can find it. */
  marker?: string;
  /** The file in which its process group is noted, for the same purpose. */
  ledger?: string;
  onText?(stream: Stream, text: string): void;
}

function refuseUnfit(command: readonly string[], env: Launch['env'] = {}): void {
  const fields = [
    ...command.map((word, at) => [`command[${at}]`, word] as const),
    ...Object.entries(env).map(([name, value]) => [`env.${name}`, value ?? ''] as const),
  ];
  for (const [field, value] of fields) {
    const advice = 'Pass it on stdin or in a file.';
    if (value.includes('\0'))
      throw new StepError('invalid_arguments', `${field} holds a NUL character. ${advice}`, { permanent: true });
    if (Buffer.byteLength(value) <= ARGUMENT_BYTES) continue;
    const message = `${field} is ${Buffer.byteLength(value)} bytes, and a process takes at most ${ARGUMENT_BYTES} there. ${advice}`;
    throw new StepError('too_large', message, { permanent: true });
  }
}

function startFailure(error: unknown, program: string, cwd: string): unknown {
  if (codeOf(error) === 'E2BIG') {
    return new StepError(
      'too_large',
      'The command and its env are too long together. Pass data on stdin or in a file.',
    );
  }
  if (codeOf(error) === 'EACCES')
    return new StepError('not_allowed', `"${program}" may not be run. If it is a script, allow that with chmod +x.`);
  if (codeOf(error) !== 'ENOENT') return error;
  if (!existsSync(cwd)) return new StepError('not_found', `The folder ${cwd} does not exist. Check "cwd".`);
  if (program.includes('/') && existsSync(resolve(cwd, program))) {
    const message = `The interpreter in the first line of "${program}" was not found. Check that line, and that the file has no Windows line ends.`;
    return new StepError('not_found', message);
  }
  return new StepError('not_found', `The program "${program}" was not found. Install it, or give its full path.`);
}

/** Starts a process in a group of its own, so that the terminal's Ctrl-C reaches only us. */
export async function startChild(
  command: readonly string[],
  launch: Launch,
  stdin: 'pipe' | 'ignore' = 'pipe',
): Promise<Spawned> {
  const [program = '', ...words] = command;
  const marker = `${launch.marker ?? ''}_${randomUUID().slice(0, 8)}`;
  refuseUnfit(command, launch.env);
  const windows = process.platform === 'win32' ? await import('./windows.ts') : undefined;
  const merged = Object.assign({ [markerVariable(marker)]: '1' }, launch.inherited, launch.env);
  const env = windows?.withoutShadowed(merged) ?? merged;
  try {
    const child = spawn(windows?.programOnPath(program, env) ?? program, words, {
      cwd: launch.cwd,
      env,
      stdio: [stdin, 'pipe', 'pipe'],
      detached: !windows,
      windowsHide: true,
    });
    const { pid } = child;
    if (pid === undefined) await once(child, 'spawn');
    else if (launch.ledger && !windows) noteGroup(launch.ledger, marker, pid);
    // A program may exit without reading its input.
    child.stdin?.on('error', () => {});
    return {
      child,
      close: async () => void (await (windows ? windows.endTree(child) : endProcesses([marker], pid ? [pid] : []))),
    };
  } catch (error) {
    throw startFailure(error, program, launch.cwd);
  }
}

/** Collects one stream. Past the limit only its end is kept, while the listener still gets all of it. */
function capture(
  child: ChildProcess,
  stream: Stream,
  onText: Launch['onText'],
): () => { text: string; whole: boolean } {
  const decoder = new StringDecoder();
  let chunks: Buffer[] = [];
  let size = 0;
  const take = (chunk: Buffer): void => {
    size += chunk.length;
    chunks.push(chunk);
    if (size > LIMITS.outputBytes) chunks = chunks.slice(-2);
    onText?.(stream, decoder.write(chunk));
  };
  const pipe = child[stream];
  pipe?.on('data', take);
  return () => {
    pipe?.off('data', take);
    if (pipe instanceof Socket && !pipe.destroyed) pipe.resume().unref();
    const whole = size <= LIMITS.outputBytes;
    return {
      text: Buffer.concat(chunks)
        .subarray(whole ? 0 : -KEPT_END_BYTES)
        .toString(),
      whole,
    };
  };
}

/** Runs a process to its end. When the signal fires, it rejects only after the whole tree has gone. */
export async function runChild(command: readonly string[], launch: Launch): Promise<ExecResult> {
  const { signal, stdin, onText } = launch;
  signal?.throwIfAborted();
  const { child, close } = await startChild(command, launch, stdin === undefined ? 'ignore' : 'pipe');
  const collectors = { stdout: capture(child, 'stdout', onText), stderr: capture(child, 'stderr', onText) };
  let ending: Promise<void> | void | undefined;
  const abort = (): void => {
    ending ??= close();
  };
  signal?.addEventListener('abort', abort);
  if (signal?.aborted) abort();
  child.stdin?.end(stdin);
  const closed = new Promise<true>((done) => child.once('close', () => done(true)));
  try {
    await once(child, 'exit');
    // A timer can win against output that is already in the pipe, so one more turn follows it.
    if (!(await atMost(PIPE_GRACE_MS, closed))) await nextTurn();
    await (ending ?? (launch.endLeftovers && close()));
  } catch (error) {
    throw startFailure(error, command[0] ?? '', launch.cwd);
  } finally {
    signal?.removeEventListener('abort', abort);
  }
  const [stdout, stderr] = [collectors.stdout(), collectors.stderr()];
  if (ending) signal?.throwIfAborted();
  return {
    stdout: stdout.text,
    stderr: stderr.text,
    exitCode: child.exitCode ?? 128 + constants.signals[child.signalCode ?? 'SIGKILL'],
    overflowed: [...(stdout.whole ? [] : ['stdout' as const]), ...(stderr.whole ? [] : ['stderr' as const])],
  };
}
