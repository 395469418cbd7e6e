import { writeFileSync } from 'node:fs';
import { dirname, join, win32 } from 'node:path';
import writeAtomically from 'write-file-atomic';
import { sha256 } from '../../contract/hash.ts';
import { tenantOf } from '../../project/folders.ts';
import { claim, requeueAbandoned } from '../../run/durable/claim.ts';
import type { Engine } from '../../run/durable/engine.ts';
import { LEASE_MS } from '../../run/durable/owner.ts';
import { endRun, factsOf, lackingPasswords, parkRun, releaseRun } from '../../run/durable/stay.ts';
import type { HaltRequest } from '../../run/interpreter/workflow.ts';
import type { Entry } from '../../run/journal.ts';
import { takenOver } from '../../store/journal.ts';
import type { RunRow } from '../../store/runs.ts';
import type { Store } from '../../store/store.ts';
import { makePrivateDir } from '../../system/files.ts';
import { formatDuration } from '../../values/duration.ts';
import { Refusal } from '../../values/errors.ts';
import type { Json } from '../../values/json.ts';
import { type Lap, type Leave, type News, type Next, TEMPORAL, type Ticket } from '../protocol.ts';
import { type Batch, type Calls, type Claim, type Claimed, type Page, TIE_PATH, type Tie } from './calls.ts';
import { everyLap, Payloads } from './payloads.ts';

/** A page is closed once it is this long. */
const PAGE_LENGTH = 4 * 2 ** 20;

/** An owner's last batch, and the number of its last entry, which to find would mean reading the whole journal. */
type Written = { fence: number; batch: number; seq: number };

function lossOf({ worker }: Tie, { rejoinMs }: Ticket): string {
  const message = `This run's steps have left files, processes or a page on the worker ${worker}, which has been away for ${formatDuration(rejoinMs)}. A step that was running may or may not have done its work. Start that worker with the same state folder and resume the run, or resume it with --from its first step on any worker.`;
  return JSON.stringify({ status: 'failed', code: 'worker_lost', message } satisfies HaltRequest);
}

/** The store's side of a run on a worker. Each claim raises the fence, so a worker that was given up writes nothing. */
export class Desk implements Calls {
  readonly #engine: Engine;
  readonly #store: Store;
  readonly #payloads: Payloads;

  constructor(engine: Engine) {
    this.#engine = engine;
    this.#store = engine.store;
    this.#payloads = new Payloads(engine.store);
  }

  hello(): object {
    return {};
  }

  /** Call it in the write that changed the run's status. */
  #changed(run: RunRow): RunRow {
    if (run.status !== 'queued' && run.status !== 'running') this.#engine.onRest(run);
    this.#store.db
      .committed()
      .then(() => this.#engine.announce(run))
      .catch(() => {});
    return run;
  }

  #tieOf(run: RunRow): Tie | undefined {
    return this.#store.entries(run).get(TIE_PATH)?.output as Tie | undefined;
  }

  /** The tie to another worker, unless a resume has forgotten every step that caused it. */
  #tieElsewhere(run: RunRow, claimant: string): Tie | undefined {
    const tie = this.#tieOf(run);
    if (!tie || tie.worker === claimant) return undefined;
    const entries = this.#store.entries(run);
    if (entries.all().some(({ action = '', effect, rerun }) => effect && !rerun && tie.actions.includes(action)))
      return tie;
    entries.delete(TIE_PATH);
    return undefined;
  }

  #next(run: RunRow): Next {
    if (run.ended_at !== null) return { next: 'done' };
    const worker = this.#tieOf(run)?.worker;
    return { next: run.status === 'waiting' ? 'rest' : 'again', wakeAt: run.wake_at ?? undefined, worker };
  }

  claim(request: Claim): Claimed | Next {
    const store = this.#store;
    const owner = `@${TEMPORAL}/${request.claimant}/${request.epoch}`;
    return store.db.write(() => {
      let run = store.runs.get(request.run);
      if (run?.supplier !== TEMPORAL || run.holds === 0) return { next: 'done' };
      // A claim may be held up on its way for so long that a later lap has the run.
      if (Number(run.owner?.split('/').at(-1)) > request.epoch && run.status === 'running') return { next: 'retry' };
      this.#payloads.forget(run.id, request.epoch);
      const tie = this.#tieElsewhere(run, request.claimant);
      if (run.owner === owner || (run.status === 'running' && run.fence === request.fence))
        return this.#claimed(store.runs.update(run, { owner }), tie);
      // The fence stays, since that worker may be alive and its steps still running.
      if (tie && !request.isOrphan) return { ...this.#next(run), lostAt: request.lostAt };
      if (run.status === 'running') {
        const lease_until = (request.lostAt ?? Date.now()) + LEASE_MS;
        run = this.#changed(requeueAbandoned(store, { ...run, lease_until }));
      }
      if (run.ended_at !== null || (run.status === 'waiting' && (run.wake_at ?? Infinity) > Date.now()))
        return this.#next(run);
      const { gone } = store.passwords.unseal(run);
      if (gone.length > 0)
        return this.#next(this.#changed(this.#leave(run, { kind: 'end', result: lackingPasswords(run, gone) })));
      const halt = run.halt ?? (tie ? lossOf(tie, request) : null);
      // Temporal watches the worker's heartbeat, so there is no lease to renew.
      const claimed = store.runs.update(claim(store, run, owner), { lease_until: Number.MAX_SAFE_INTEGER, halt });
      return this.#claimed(this.#changed(claimed), tie);
    });
  }

  #claimed(run: RunRow, stranded: Tie | undefined): Claimed {
    const store = this.#store;
    return {
      stranded,
      projectDirs: [run.project, ...(tenantOf(store.dir)?.former ?? [])],
      secrets: this.#engine.runtime.secretsOfProject(),
      fence: run.fence,
      plan: store.plan(run.plan),
      inputs: store.passwords.unseal(run).inputs,
      facts: factsOf(run, ''),
      ...this.page({ run: run.id, after: '' }),
      pausedMs: run.paused_ms,
      news: this.news({ run: run.id, paths: [] }),
    };
  }

  page({ run, after }: { run: string; after: string }): Page {
    const entries: Entry[] = [];
    let length = 0;
    for (const entry of this.#store.entries(this.#store.runs.require(run)).after(after)) {
      entries.push(entry);
      length += JSON.stringify(entry).length;
      if (length > PAGE_LENGTH) return { entries, isLast: false };
    }
    return { entries, isLast: true };
  }

  /** An artifact is kept with the run, where receipts and the console look for it. */
  #withFiles(run: RunRow, entry: Entry, files: readonly (string | null)[]): Entry {
    const artifacts = entry.artifacts?.map((artifact, index) => {
      const content = files[index];
      if (typeof content !== 'string') return artifact;
      const bytes = Buffer.from(content, 'base64');
      const dir = makePrivateDir(join(this.#store.scratchDir(run.id), 'artifacts', sha256(bytes).slice(0, 16)));
      const path = join(dir, win32.basename(artifact.path));
      writeFileSync(path, bytes, { mode: 0o600, flush: true });
      return { ...artifact, path };
    });
    return { ...entry, artifacts };
  }

  #leave(run: RunRow, leave: Leave): RunRow {
    if (leave.kind === 'end') return endRun(this.#store, run, leave.result, this.#engine.runtime.secrets);
    return leave.kind === 'park' ? parkRun(this.#store, run, leave.idle, leave.seen) : releaseRun(this.#store, run);
  }

  write(request: Batch): ReturnType<Calls['write']> {
    const store = this.#store;
    const { fence, batch, writes, swap, leave } = request;
    return store.db.write(() => {
      const run = store.runs.require(request.run);
      if (run.fence !== fence) throw takenOver(run);
      const last = this.#payloads.get(everyLap(run.id), 'written') as Written | undefined;
      const earlier = last?.fence === fence ? last : undefined;
      if (batch <= (earlier?.batch ?? 0)) return { next: leave && this.#next(run) };
      if (run.status !== 'running') throw takenOver(run);
      if (swap && JSON.stringify(this.state(swap)) !== JSON.stringify(swap.previous)) return { isStale: true };
      if (swap) store.state(swap.workflow).set(swap.key, swap.value);
      const entries = store.entries(run);
      let seq = earlier?.seq ?? entries.lastSeq();
      for (const write of [...writes, ...(swap?.entries ?? []).map((entry) => ({ entry, files: undefined }))]) {
        if ('line' in write) entries.log(write.line);
        else entries.put(write.files ? this.#withFiles(run, write.entry, write.files) : write.entry, ++seq);
      }
      this.#payloads.set(everyLap(run.id), 'written', { fence, batch, seq } satisfies Written);
      return { next: leave && this.#next(this.#changed(this.#leave(run, leave))) };
    });
  }

  news({ run: id, paths }: { run: string; paths: string[] }): News {
    // Under the write lock, so that the count of signals and the answers agree.
    return this.#store.db.write(() => {
      const run = this.#store.runs.require(id);
      const entries = this.#store.entries(run);
      const answers = paths.flatMap((path) => entries.get(path) ?? []).filter(({ status }) => status !== 'waiting');
      return { halt: run.halt === null ? undefined : JSON.parse(run.halt), signals: run.signals, answers };
    });
  }

  state({ workflow, key }: { workflow: string; key: string }): Json[] {
    const value = this.#store.state(workflow).get(key);
    return value === undefined ? [] : [value];
  }

  deposit(request: Lap & { text: string }): object {
    this.#store.runs.require(request.run);
    this.#payloads.set(request, sha256(request.text), request.text);
    return {};
  }

  withdraw(request: Lap & { sha256: string }): { text: string } {
    const text = this.#payloads.get(request, request.sha256);
    if (typeof text === 'string') return { text };
    throw new Refusal('not_found', `A value in the history of the run ${request.run} is no longer stored.`);
  }

  share({ path, text }: { path: readonly string[]; text: string }): object {
    const isOfFamily = path.length > 1 && Object.hasOwn(this.#engine.runtime.project.catalog.families, path[0] ?? '');
    if (!isOfFamily || !path.every((name) => /^[\w-]+$/.test(name)))
      throw new Refusal('invalid', `"${path.join('/')}" is no plain path in the folder of a family.`);
    const file = join(this.#store.dir, ...path);
    makePrivateDir(dirname(file));
    writeAtomically.sync(file, text);
    return {};
  }

  pruned({ runs }: { runs: string[] }): string[] {
    return runs.filter((id) => !this.#store.runs.get(id));
  }
}
