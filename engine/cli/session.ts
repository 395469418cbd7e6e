import type { Schema } from '../contract/schema.ts';
import { attend } from '../run/durable/attend.ts';
import { doChores } from '../run/durable/chores.ts';
import type { Engine } from '../run/durable/engine.ts';
import { answerRun, cancelRun, questionsOf } from '../run/durable/steering.ts';
import { fieldsSchema } from '../schema/navigate.ts';
import type { RunRow } from '../store/runs.ts';
import { withdrawGrace } from '../system/process-tree.ts';
import { userName } from '../system/user.ts';
import { messageOf, Refusal } from '../values/errors.ts';
import type { JsonObject } from '../values/json.ts';
import { EXIT, type Invocation } from './invocation.ts';
import { elapsed, isTerminal, paint, plain, printJson, say } from './output.ts';
import { startProgress } from './progress.ts';
import { exitCodeOf, nextSteps, printOutputs } from './result.ts';
import { onSignals } from './signals.ts';

/** After a third Ctrl-C, the processes have this long to die and the run to be recorded. */
const LAST_WAIT_MS = 500;

const canAsk = (invocation: Invocation): boolean =>
  process.stdin.isTTY === true && isTerminal('stderr') && !invocation.flag('json');

/** Asks a terminal for the required values that are missing, unless one may only have been misspelt. */
export async function completed(invocation: Invocation, schema: Schema, given: JsonObject): Promise<JsonObject> {
  const isComplete = (schema.required ?? []).every((name) => Object.hasOwn(given, name));
  const isSpelt = Object.keys(given).every((name) => Object.hasOwn(schema.properties ?? {}, name));
  if (isComplete || !isSpelt || !canAsk(invocation)) return given;
  return (await import('./prompt.ts')).askForMissing(schema, given);
}

export const whoDecides = (invocation: Invocation): string => invocation.text('by') ?? userName('cli');

async function watch(invocation: Invocation, engine: Engine, run: RunRow): Promise<RunRow> {
  const progress = await startProgress(invocation.flag('quiet'));
  const interrupt = (earlier: number): void => {
    if (earlier === 0) progress.notice?.('Cancelling. Press Ctrl-C again to cut "finally" short.');
    for (const id of new Set([run.id, ...engine.executions.keys()])) cancelRun(engine, id).catch(() => {});
    if (earlier > 0) for (const execution of engine.executions.values()) execution.abortCleanup();
    if (earlier < 2) return;
    withdrawGrace();
    setTimeout(() => process.exit(EXIT.failed), LAST_WAIT_MS).unref();
  };
  return onSignals(interrupt, () => attend(engine, run, progress)).finally(() => progress.close());
}

/** Puts the run's first question to the person at the terminal. Undefined when they leave it for later. */
async function askInTerminal(invocation: Invocation, engine: Engine, run: RunRow): Promise<RunRow | undefined> {
  const [question] = questionsOf(engine.store, run);
  if (!question || !canAsk(invocation)) return undefined;
  const { ask } = await import('./prompt.ts');
  say(`\n${plain(question.message)}`);
  const [typed = ''] = await ask([{ prompt: 'Approve? [y]es, [n]o, or Enter to decide later: ' }]);
  const reply = typed.trim().toLowerCase();
  if (!/^(y|yes|n|no)$/.test(reply)) return undefined;
  const who = { by: whoDecides(invocation), step: question.step };
  try {
    if (reply.startsWith('n')) return await answerRun(engine, run.id, { ...who, decision: 'rejected' });
    return await answerRun(engine, run.id, {
      ...who,
      decision: 'approved',
      fields: await completed(invocation, fieldsSchema(question.fields), {}),
    });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    say(messageOf(error));
    return engine.store.runs.require(run.id);
  }
}

/** Stays with a run until it ends or waits, reports it, and gives the exit code. */
export async function seeThrough(invocation: Invocation, engine: Engine, first: RunRow): Promise<number> {
  const start = performance.now();
  let run = first;
  for (let next: RunRow | undefined = first; next; next = await askInTerminal(invocation, engine, run))
    run = await watch(invocation, engine, next);
  const summary = engine.store.summary(run);
  const style = run.status === 'succeeded' ? 'green' : run.ended_at === null ? 'yellow' : 'red';
  const headline = `Run ${run.id} ${run.ended_at === null ? 'is ' : ''}${paint(style, run.status)}${run.ended_at === null ? '' : ` after ${elapsed(performance.now() - start)}`}.`;
  if (!invocation.flag('quiet') || run.status !== 'succeeded')
    say([headline, ...(await nextSteps(invocation, engine.store, run))].join('\n'));
  if (invocation.flag('json')) printJson(summary);
  else printOutputs(summary.outputs);
  await doChores(engine, run, say).catch((error) => say(messageOf(error)));
  return exitCodeOf(run.status);
}
