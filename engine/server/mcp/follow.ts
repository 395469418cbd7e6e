import { mcp, sectionOf } from '../../project/settings.ts';
import { Follower } from '../../run/durable/follower.ts';
import { questionsOf } from '../../run/durable/steering.ts';
import { isShown } from '../../run/durable/view.ts';
import type { RunRow } from '../../store/runs.ts';
import { parseDuration, timerMs } from '../../values/duration.ts';
import type { Service } from '../service.ts';
import type { ToolCall } from './tool.ts';

const POLL_MS = 100;
/** Progress is a view of the log and not a copy, so a flood is cut down to its end. */
const PROGRESS_CHARACTERS = 16_000;

/** The trigger of every run that a model starts. */
export const MODEL_TRIGGER = 'mcp';

/** How long a call may stay with a run. */
export const patienceOf = ({ runtime }: Service): number => parseDuration(sectionOf(runtime.config, mcp).wait) ?? 0;

/** Passes on what is new: a message per step that has changed, and one per stretch of a step's output. */
function report(follower: Follower, progress: (message: string) => void): void {
  const steps = follower.entries().filter(isShown);
  const output = new Map<string, string>();
  for (let lines = follower.lines(); lines.length > 0; lines = follower.lines())
    for (const { path, text } of lines) output.set(path, ((output.get(path) ?? '') + text).slice(-PROGRESS_CHARACTERS));
  const tellOutput = (path: string): void => {
    const text = output.get(path);
    if (text !== undefined) progress(`${path}: ${text.trimEnd()}`);
    output.delete(path);
  };
  for (const { path, name, status } of steps) {
    if (status !== 'running') tellOutput(path);
    progress(`${name ?? path} ${status}`);
  }
  for (const path of output.keys()) tellOutput(path);
}

/** Gives what `begin` comes to, or nothing once `signal` fires. `begin` gives the function that calls it off. */
function unless<T>(signal: AbortSignal, begin: (done: (value?: T) => void) => () => void): Promise<T | undefined> {
  let leave = (): void => {};
  const outcome = new Promise<T | undefined>((resolve) => {
    if (signal.aborted) return resolve(undefined);
    const giveUp = (): void => resolve(undefined);
    signal.addEventListener('abort', giveUp);
    const callOff = begin(resolve);
    leave = () => {
      signal.removeEventListener('abort', giveUp);
      callOff();
    };
  });
  return outcome.finally(() => leave());
}

async function untilRest(service: Service, id: string, call: ToolCall, over: AbortSignal): Promise<void> {
  for (;;) {
    const run = await unless<RunRow>(over, (done) => service.feed.onRest(id, done));
    const [question] = run?.trigger === MODEL_TRIGGER ? questionsOf(service.store, run) : [];
    const { ask } = call;
    if (!question || !ask) return;
    const isAnswered = await unless<boolean>(over, (done) => {
      ask(id, question).then(done, () => done(false));
      return () => {};
    });
    if (!isAnswered) return;
  }
}

/** Stays with a run until it ends, waits for a person who is not here, the caller leaves or `ms` have passed. */
export async function follow(service: Service, id: string, call: ToolCall, ms: number, isNew = false): Promise<RunRow> {
  const { store } = service;
  const { progress } = call;
  const follower = new Follower(store, store.runs.require(id));
  if (progress && !isNew) follower.skipPast();
  const look = (): void => {
    try {
      if (progress) report(follower, progress);
    } catch {
      // The store is closing, and the result says what became of the run.
    }
  };
  const over = new AbortController();
  const end = (): void => over.abort();
  const timer = setTimeout(end, call.signal.aborted ? 0 : timerMs(ms));
  const poll = progress && setInterval(look, POLL_MS);
  call.signal.addEventListener('abort', end);
  try {
    if (ms > 0) await untilRest(service, id, call, over.signal);
  } finally {
    clearTimeout(timer);
    clearInterval(poll);
    call.signal.removeEventListener('abort', end);
  }
  look();
  const run = store.runs.require(id);
  await store.db.committed();
  return run;
}
