import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { Approval, ExecOptions, Memo, Question, StepContext } from '../../contract/context.ts';
import { sha256 } from '../../contract/hash.ts';
import { runChild, startChild } from '../../system/child.ts';
import { makePrivateDir } from '../../system/files.ts';
import { StepError } from '../../values/errors.ts';
import type { Json, JsonObject } from '../../values/json.ts';
import type { Answer, StepCall, Wait } from '../interpreter/host.ts';
import { FINALLY, recordOf, withoutAttempts } from '../interpreter/paths.ts';
import type { RunFacts } from '../interpreter/workflow.ts';
import { type Entry, type Journal, memoEntry, type StateStore } from '../journal.ts';
import type { Resources } from '../resources.ts';
import type { Runtime } from '../runtime.ts';
import type { Masker } from '../secrets.ts';
import { StepLog } from './log.ts';

/** What the steps of one run share in one process. */
export interface RunSetting {
  runtime: Runtime;
  run: RunFacts;
  journal: Journal;
  state: StateStore;
  resources: Resources;
  budget: { spent: number; tokens?: number };
  /** The file that lists its process groups, if the run can have a later owner. */
  ledger?: string;
}

/** Thrown through a step's code to leave it until a wait is over. */
export class WaitRequest {
  readonly wait: Wait;

  constructor(wait: Wait) {
    this.wait = wait;
  }
}

/** Tags the processes of a run's steps, apart from those of its `finally`, which may start what should stay. */
export function bodyMarkerOf(runId: string): string {
  return `${runId}_body`;
}

/** Tags the processes of one step, in every process that ever owns its run. */
export function markerOf(runId: string, path: string): string {
  return (
    (path.split('/').includes(FINALLY) ? runId : bodyMarkerOf(runId)).replace(/\W/g, '_') + sha256(path).slice(0, 16)
  );
}

/** One go at a step: the context that its code gets, and what it leaves behind besides its output. */
export class Attempt {
  readonly extras: Pick<Entry, 'withheld' | 'tokens' | 'artifacts' | 'attested'> = {};
  /** The commands that are running. After an abort, each settles only when its process tree has gone. */
  readonly commands = new Set<Promise<unknown>>();
  readonly secrets: Masker;
  authored: readonly string[];
  readonly #setting: RunSetting;
  readonly #call: StepCall;
  readonly #args: string;
  #controller: AbortController | undefined;
  #log: StepLog | undefined;
  #memos: ReadonlySet<string> | undefined;
  #waits = 0;

  /** `args` is the arguments as the journal holds them. */
  constructor(setting: RunSetting, call: StepCall, args: string) {
    this.#setting = setting;
    this.#call = call;
    this.#args = args;
    this.secrets = setting.runtime.secrets.with(call.passwords);
    this.authored = call.authored;
  }

  /** Made on first use: most steps never look at it, and it is slow to make. */
  get controller(): AbortController {
    this.#controller ??= new AbortController();
    return this.#controller;
  }

  get log(): StepLog {
    this.#log ??= new StepLog(this.#setting.journal, this.secrets, this.#call.path);
    return this.#log;
  }

  flush(): void {
    this.#log?.flush();
  }

  #memo(path: string, args?: string): Memo & { put(value: Json): void } {
    const { journal } = this.#setting;
    const put = (value: Json): void =>
      journal.put(memoEntry(path, this.secrets.parseMasked(JSON.stringify(value)), args));
    return {
      put,
      get: () => (journal.get(path)?.args === args ? journal.get(path)?.output : undefined),
      set: async (value) => {
        put(value);
        await journal.committed();
        // If the write was lost, the step has been aborted, and must not act as if it had been kept.
        this.#controller?.signal.throwIfAborted();
      },
    };
  }

  #ownMemo(name: string): Memo & { put(value: Json): void } {
    const path = recordOf(withoutAttempts(this.#call.path), name);
    this.#memos = new Set(this.#memos).add(path);
    return this.#memo(path, this.#args);
  }

  /** Memos serve a step until it has succeeded. If its group is then tried again, it does its work anew. */
  forgetMemos(): void {
    for (const path of this.#memos ?? []) this.#memo(path).put(null);
  }

  async #swap(key: string, value: Json): Promise<Json | undefined> {
    const memo = this.#ownMemo(`state:${sha256(key).slice(0, 12)}`);
    if (memo.get() === undefined) {
      const { state } = this.#setting;
      await state.swap(
        this.#call.workflow,
        this.secrets.mask(key),
        this.secrets.parseMasked(JSON.stringify(value)),
        (previous) => memo.put(previous === undefined ? [] : [previous]),
      );
    }
    const remembered = memo.get();
    return Array.isArray(remembered) ? remembered[0] : undefined;
  }

  #answer(wait: Wait): Answer {
    const answer = this.#call.answers[this.#waits++];
    if (!answer) throw new WaitRequest(wait);
    return answer;
  }

  #ask(question: Question): Approval {
    const answer = this.#answer({
      kind: 'person',
      ...question,
      message: this.secrets.mask(question.message),
    });
    if (answer.decision === 'approved') return { by: answer.by, fields: answer.fields };
    if (answer.decision !== 'rejected') throw new StepError('expired', 'Nobody answered in time.');
    throw new StepError('rejected', `Rejected by ${answer.by}${answer.reason ? `: ${answer.reason}` : '.'}`, {
      permanent: true,
    });
  }

  #spend(tokens: number): void {
    const { budget } = this.#setting;
    budget.spent += tokens;
    if (tokens > 0) this.extras.tokens = (this.extras.tokens ?? 0) + tokens;
    if (budget.tokens === undefined || (tokens > 0 ? budget.spent <= budget.tokens : budget.spent < budget.tokens))
      return;
    throw new StepError(
      'budget',
      `The run has used ${budget.spent} tokens, and its budget is ${budget.tokens}. Raise budget.tokens.`,
      { permanent: true },
    );
  }

  async #artifact(file: string, mediaType: string): Promise<void> {
    const path = resolve(this.#setting.runtime.project.projectDir, file);
    const bytes = await readFile(path);
    this.extras.artifacts = [
      ...(this.extras.artifacts ?? []),
      { path, mediaType, sha256: sha256(bytes), bytes: bytes.length },
    ];
  }

  #launch(options: ExecOptions | undefined) {
    const { runtime, run, ledger } = this.#setting;
    return { ...runtime.launch(options, this.controller.signal), marker: markerOf(run.id, this.#call.path), ledger };
  }

  #exec(command: readonly string[], options: ExecOptions | undefined) {
    const running = runChild(command, {
      ...this.#launch(options),
      onText: options?.quiet ? undefined : (stream, text) => this.log.write(stream, text),
    });
    this.commands.add(running);
    return running.finally(() => {
      this.commands.delete(running);
      this.flush();
    });
  }

  context(): StepContext {
    const attempt = this;
    const { runtime, run, state, resources } = this.#setting;
    const { path, workflow } = this.#call;
    const base = runtime.context;
    const context: StepContext = {
      projectDir: base.projectDir,
      stateDir: base.stateDir,
      homeDir: base.homeDir,
      services: base.services,
      config: base.config,
      reveal: base.reveal,
      secret: base.secret,
      setting: base.setting,
      addSecret: base.addSecret,
      mask: (text) => this.secrets.mask(text),
      mayLoad: base.mayLoad,
      childEnv: base.childEnv,
      shared: base.shared,
      run,
      path,
      branches: this.#call.branches,
      get signal() {
        return attempt.controller.signal;
      },
      get key() {
        return sha256(`${run.id}/${withoutAttempts(path)}/${attempt.#args}`).slice(0, 32);
      },
      get memo() {
        return attempt.#ownMemo('memo');
      },
      runMemo: (name) => this.#memo(recordOf('', `memo:${name}`)),
      runDir: () => makePrivateDir(run.dir),
      log: (text) => this.log.write('log', `${text}\n`),
      state: {
        get: async (key) => state.get(workflow, this.secrets.mask(key)),
        swap: (key, value) => this.#swap(key, value),
      },
      scoped: (resource) => resources.get(resource, context),
      authored: (argument) => this.authored.includes(argument),
      exec: (command, options) => this.#exec(command, options),
      spawn: (command, options) => startChild(command, this.#launch(options)),
      spend: (tokens) => this.#spend(tokens),
      artifact: (file, mediaType) => this.#artifact(file, mediaType),
      attest: (subject, facts) => {
        const masked = this.secrets.parseMasked(JSON.stringify(facts)) as JsonObject;
        this.extras.attested = { ...this.extras.attested, [subject]: masked };
      },
      withhold: (field) => {
        this.extras.withheld = [...(this.extras.withheld ?? []), field];
      },
      sleep: (ms) => void this.#answer({ kind: 'sleep', ms }),
      ask: (question) => this.#ask(question),
    };
    return context;
  }
}
