// How a run's stay with one owner begins and ends, whether that owner is this process or a worker.
import { askForPasswords } from '../../store/passwords.ts';
import type { RunRow } from '../../store/runs.ts';
import type { Store } from '../../store/store.ts';
import type { HaltRequest, RunFacts, RunResult } from '../interpreter/workflow.ts';
import type { Entry } from '../journal.ts';
import type { Idle } from '../journal-host.ts';
import type { Secrets } from '../secrets.ts';

export function factsOf(run: RunRow, dir: string): RunFacts {
  const started_at = new Date(run.started_at ?? run.created_at).toISOString();
  return { id: run.id, workflow: run.workflow, url: run.url, trigger: run.trigger, started_at, dir };
}

/** How a run ends whose key has gone from its folder. Without its passwords it could not even mask them. */
export function lackingPasswords({ id, halt }: RunRow, gone: readonly string[]): RunResult {
  const request: HaltRequest | undefined = halt === null ? undefined : JSON.parse(halt);
  const { status = 'failed', code = 'missing_secret', message: why = '' } = request ?? {};
  const message = `${why} Nothing more was run, not even "finally". ${askForPasswords(id, gone)}`.trimStart();
  return { status, outputs: {}, error: { step: '', code, message } };
}

/** What earlier owners have spent, and the paths of the steps that they left unfinished. */
export function legacyOf(entries: Iterable<Entry>): { tokens: number; unfinished: string[] } {
  const legacy = { tokens: 0, unfinished: [] as string[] };
  for (const { kind, status, path, tokens = 0 } of entries) {
    legacy.tokens += tokens;
    if (kind === 'step' && status === 'running') legacy.unfinished.push(path);
  }
  return legacy;
}

/** Nothing of a run that ends is still running or waiting. */
export function closeEntries(entries: Iterable<Entry>, put: (entry: Entry) => void): void {
  for (const entry of entries) {
    const isOpen = entry.status === 'running' || entry.status === 'waiting';
    if (isOpen && entry.kind !== 'deadline') put({ ...entry, status: 'cancelled', endedAt: Date.now() });
  }
}

/** Call it inside a write, like the two below. */
export function endRun(store: Store, run: RunRow, result: RunResult, secrets: Secrets): RunRow {
  const { status, outputs, error, message } = result;
  const masked = (value: unknown) => secrets.parseMasked(JSON.stringify(value));
  return store.runs.end(run, {
    status,
    error: error ? JSON.stringify(masked(error)) : null,
    outputs: store.storeValue(run.id, masked(outputs)),
    message: message ? JSON.stringify(masked(message)) : null,
  });
}

/** `seen` is what the owner knew when it last looked. An answer or a cancel may have come since. */
export function parkRun(store: Store, run: RunRow, idle: Idle, seen: { signals: number; isHalted: boolean }): RunRow {
  const { halt, signals } = store.runs.require(run.id);
  const isWoken = signals !== seen.signals || (halt !== null && !seen.isHalted);
  return store.runs.update(run, {
    status: isWoken ? 'queued' : 'waiting',
    wake_at: isWoken ? null : (idle.wakeAt ?? null),
    owner: null,
    lease_until: null,
    paused_at: idle.forPerson ? Date.now() : null,
    crashes: 0,
  });
}

export function releaseRun(store: Store, run: RunRow): RunRow {
  return store.runs.update(run, { status: 'queued', owner: null, lease_until: null, paused_at: Date.now() });
}
