import { sha256 } from '../contract/hash.ts';
import type { Effect } from '../contract/step.ts';
import { tenantOf } from '../project/folders.ts';
import { isoTime, isShown } from '../run/durable/view.ts';
import type { Answer } from '../run/interpreter/host.ts';
import { ownerOf } from '../run/interpreter/paths.ts';
import type { Entry, EntryStatus } from '../run/journal.ts';
import { shownArgs } from '../run/replay.ts';
import type { RunRow, Status } from '../store/runs.ts';
import { errorOf, type Store } from '../store/store.ts';
import { partsUnder } from '../system/files.ts';
import { canonical, type Json, type JsonObject } from '../values/json.ts';

export const RECEIPT_VERSION = 1;

export type StepReceipt = {
  path: string;
  action: string;
  status: EntryStatus;
  effect?: Effect;
  started_at: string | null;
  ended_at: string | null;
  input_sha256?: string;
  output_sha256?: string;
  /** Only the code: a message may quote content. */
  error?: string;
  tokens?: number;
  artifacts?: { path: string; media_type: string; bytes: number; sha256: string }[];
};

export type ApprovalReceipt = {
  step: string;
  decision: Answer['decision'] | EntryStatus;
  by?: string;
  at: string | null;
  question_sha256?: string;
  fields_sha256?: string;
};

/** What happened in a run, with hashes in place of all content. */
export type Receipt = {
  receipt: typeof RECEIPT_VERSION;
  run: string;
  workflow: string;
  status: Status;
  trigger: string;
  created_at: string | null;
  ended_at: string | null;
  error: { step: string; code: string } | null;
  plan_sha256: string;
  inputs_sha256: string;
  outputs_sha256: string;
  tokens: number;
  steps: StepReceipt[];
  approvals: ApprovalReceipt[];
  /** By subject, what steps gave to `context.attest`, each with the step's path and action. */
  attested: Record<string, JsonObject[]>;
  /** Of all the above. */
  sha256: string;
};

const hashOfValue = (value: Json): string => sha256(canonical(value));

/** The journal holds large arguments as the hash of this same text. */
const hashOfArguments = (args: string | undefined): string | undefined =>
  args === undefined ? undefined : (/^sha256:(\w{64})/.exec(args)?.[1] ?? sha256(shownArgs(args)));

/** A file's path without the folders of this machine, which would name the user. */
export function portablePath(store: Store, run: RunRow, path: string): string {
  const roots = [
    ['{run}/', store.scratchDir(run.id)],
    ['{state}/', store.dir],
    ...[run.project, ...(tenantOf(store.dir)?.former ?? [])].map((dir) => ['', dir] as const),
  ] as const;
  for (const [prefix, root] of roots) {
    const parts = partsUnder(root, path);
    if (parts) return prefix + parts.join('/');
  }
  return `{elsewhere}/${sha256(path).slice(0, 16)}`;
}

function stepReceipt(store: Store, run: RunRow, entry: Entry, outputHash: string | undefined): StepReceipt {
  return {
    path: entry.path,
    action: entry.action ?? '',
    status: entry.status,
    effect: entry.effect,
    started_at: isoTime(entry.startedAt),
    ended_at: isoTime(entry.endedAt),
    input_sha256: hashOfArguments(entry.args),
    output_sha256: outputHash,
    error: entry.error?.code,
    tokens: entry.tokens,
    artifacts: entry.artifacts?.map(({ path, mediaType, bytes, sha256 }) => ({
      path: portablePath(store, run, path),
      media_type: mediaType,
      bytes,
      sha256,
    })),
  };
}

function approvalReceipt({ path, status, endedAt, args }: Entry, output: Json | undefined): ApprovalReceipt {
  // Until it is answered, a question's output is the question.
  const answer = status === 'succeeded' || status === 'failed' ? (output as Answer) : undefined;
  return {
    step: ownerOf(path),
    decision: answer?.decision ?? status,
    by: answer && 'by' in answer ? answer.by : undefined,
    at: isoTime(endedAt),
    question_sha256: hashOfArguments(args),
    fields_sha256: answer?.decision === 'approved' ? hashOfValue(answer.fields) : undefined,
  };
}

function attestations(entries: readonly Entry[]): Receipt['attested'] {
  const bySubject = new Map<string, JsonObject[]>();
  for (const { path, action, attested = {} } of entries) {
    for (const [subject, facts] of Object.entries(attested)) {
      const all = bySubject.get(subject) ?? [];
      all.push({ ...facts, step: path, action });
      bySubject.set(subject, all);
    }
  }
  return Object.fromEntries(bySubject);
}

/** A run's receipt, derived from the store alone. An ended run gives the same one every time. */
export function receiptOf(store: Store, run: RunRow): Receipt {
  const journal = store.entries(run);
  const entries = journal.all();
  const hashes = new Map<string, string>();
  for (const [path, output] of journal.outputs()) hashes.set(path, hashOfValue(output));
  const error = errorOf(run);
  const body: Omit<Receipt, 'sha256'> = {
    receipt: RECEIPT_VERSION,
    run: run.id,
    workflow: run.workflow,
    status: run.status,
    trigger: run.trigger,
    created_at: isoTime(run.created_at),
    ended_at: isoTime(run.ended_at),
    error: error ? { step: error.step, code: error.code } : null,
    plan_sha256: sha256(JSON.stringify(store.plan(run.plan))),
    inputs_sha256: hashOfValue(store.shownInputs(run)),
    outputs_sha256: hashOfValue(store.loadValue(run.id, run.outputs)),
    tokens: entries.reduce((sum, { tokens = 0 }) => sum + tokens, 0),
    steps: entries.filter(isShown).map((entry) => stepReceipt(store, run, entry, hashes.get(entry.path))),
    approvals: entries
      .filter(({ kind }) => kind === 'person')
      .map((entry) => approvalReceipt(entry, journal.get(entry.path)?.output)),
    attested: attestations(entries),
  };
  return { ...body, sha256: hashOfValue(body) };
}
