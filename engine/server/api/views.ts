import { questionsOf } from '../../run/durable/steering.ts';
import { isoTime } from '../../run/durable/view.ts';
import type { StoredLine } from '../../store/entries.ts';
import type { RunRow } from '../../store/runs.ts';
import { errorOf, publicError, type Store } from '../../store/store.ts';

/** A run without its values, which can be large. */
export function runHeading(run: RunRow) {
  const { id, workflow, status, trigger, url, plan } = run;
  const times = {
    created_at: isoTime(run.created_at),
    started_at: isoTime(run.started_at),
    ended_at: isoTime(run.ended_at),
    wake_at: isoTime(run.wake_at),
  };
  return { run: id, workflow, status, error: publicError(errorOf(run)), trigger, url, plan, ...times };
}

export function runDetail(store: Store, run: RunRow) {
  const message: string | null = JSON.parse(run.message ?? 'null');
  return {
    ...runHeading(run),
    outputs: store.loadValue(run.id, run.outputs),
    inputs: store.shownInputs(run),
    message,
    questions: questionsOf(store, run),
  };
}

export function lineView(line: StoredLine) {
  return { ...line, at: isoTime(line.at) };
}
