import { questionsOf } from '../../run/durable/steering.ts';
import type { RunRow } from '../../store/runs.ts';
import type { Service } from '../service.ts';
import type { ToolResult } from './tool.ts';

const QUESTION_CHARACTERS = 300;

/** A question often shows a person what must not leave the machine without their yes, so a model gets only its first line. */
export function questionsForModel({ store }: Service, run: RunRow): { step: string; message: string }[] {
  return questionsOf(store, run).map(({ step, message }) => ({
    step,
    message: message.trim().split('\n', 1).join().slice(0, QUESTION_CHARACTERS),
  }));
}

function adviceOn(service: Service, run: RunRow): string | undefined {
  if (run.ended_at !== null) return run.message === null ? undefined : JSON.parse(run.message);
  const questions = questionsForModel(service, run).map(
    ({ step, message }) => `Step ${step} asks a person: ${message}`,
  );
  const next = `Call tidegate_status with the run "${run.id}" for its result.`;
  if (questions.length === 0) return `The run goes on. Do not start it again. ${next}`;
  const where = `The user answers with "tidegate approve ${run.id}" or "tidegate reject ${run.id}", or in the console at ${run.url}.`;
  return [...questions, `Tell the user, and do not answer for them. ${where} ${next}`].join('\n');
}

/** What `run --json` prints, and what to do next. */
export function resultOf(service: Service, run: RunRow): ToolResult {
  return { structured: service.store.summary(run), text: adviceOn(service, run) };
}
