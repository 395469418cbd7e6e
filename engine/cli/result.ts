import { toText } from '../expression/runtime/kinds.ts';
import { questionsOf } from '../run/durable/steering.ts';
import type { RunError } from '../run/interpreter/host.ts';
import type { RunRow, Status } from '../store/runs.ts';
import { errorOf, type Store } from '../store/store.ts';
import { isObject, type JsonObject } from '../values/json.ts';
import { EXIT, type Invocation } from './invocation.ts';
import { indent, isTerminal, plain, print, shortPath } from './output.ts';

export function exitCodeOf(status: Status): number {
  return status === 'succeeded'
    ? EXIT.succeeded
    : status === 'failed' || status === 'cancelled'
      ? EXIT.failed
      : EXIT.waiting;
}

/** A single text is printed bare, so that it can be piped on. */
export function printOutputs(outputs: JsonObject, named = false): void {
  const entries = Object.entries(outputs);
  for (const [name, value] of entries) {
    const raw = toText(value).replace(/\n$/, '');
    const text = isTerminal('stdout') ? plain(raw) : raw;
    if (entries.length === 1 && typeof value === 'string' && !named) print(text);
    else print(text.includes('\n') ? `${name}:\n${indent(text)}` : `${name}: ${text}`);
  }
}

export function describeError({ step, file, line, code, message }: RunError): string {
  const place = file ? ` (${shortPath(file)}:${line})` : '';
  return `${step ? `At step ${step}${place}: ` : ''}${plain(message)}${message.includes('\n') ? '\n' : ' '}[${code}]`;
}

/** The option without which `resume` would refuse, or fail again at once. */
async function startingPoint(store: Store, run: RunRow, { code, step }: RunError): Promise<string> {
  if (code === 'exhausted') return ` --from ${step}`;
  const plan = store.plan(run.plan);
  if ([plan.main, ...Object.values(plan.called)].every((workflow) => workflow.finally.length === 0)) return '';
  const { needsStartingPoint } = await import('../run/durable/rewind.ts');
  return needsStartingPoint({ entries: store.entries(run).all(), plan }) ? ' --from STEP' : '';
}

/** Why a run is where it is, and the command that takes it further. */
export async function nextSteps(invocation: Invocation, store: Store, run: RunRow): Promise<string[]> {
  const error = errorOf(run);
  if (error) {
    const resume = `Resume it with: ${invocation.again(`resume ${run.id}${await startingPoint(store, run, error)}`)}`;
    return [
      describeError(error),
      ...(error.code === 'skipped' ? [] : [resume, 'After an edit to the workflow, add --reload.']),
    ];
  }
  const questions = questionsOf(store, run);
  const lines = questions.flatMap(({ step, message, fields, expires_at }) => {
    const required = Object.entries(fields).flatMap(([name, field]) =>
      isObject(field) && field.default !== undefined ? [] : [` ${name}=VALUE`],
    );
    const target = `${run.id}${questions.length > 1 ? ` --step ${step}` : ''}`;
    const commands = [invocation.again(`approve ${target}${required.join('')}`), invocation.again(`reject ${target}`)];
    return [
      `${step} asks${expires_at ? ` (until ${expires_at})` : ''}: ${plain(message)}`,
      ...commands.map((command) => `  ${command}`),
    ];
  });
  return run.message === null ? lines : [plain(JSON.parse(run.message))];
}
