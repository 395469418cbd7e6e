import { isSeq, parseDocument } from 'yaml';
import { isWrite } from '../contract/step.ts';
import { decodeText } from '../contract/text.ts';
import type { Project } from '../project/project.ts';
import { isShown, viewOf } from '../run/durable/view.ts';
import type { Entry } from '../run/journal.ts';
import { Runtime } from '../run/runtime.ts';
import type { RunRow } from '../store/runs.ts';
import { errorOf, type Store } from '../store/store.ts';
import { readIfPresent } from '../system/files.ts';
import { Refusal } from '../values/errors.ts';
import { mapValues } from '../values/json.ts';
import { maskOf } from '../values/passwords.ts';
import type { Stub } from './format.ts';

const NEW_FILE = '# yaml-language-server: $schema=../schemas/test.schema.json\ntests: []\n';

function stubOf({ status, output, error }: Entry): Stub | undefined {
  if (status === 'succeeded') return { output };
  return error && { error: { code: error.code, message: error.message } };
}

/** A test that replays a run: every step that is not pure is stubbed with what it gave, and every write is expected. */
function caseOf(store: Store, run: RunRow): unknown {
  const entries = store.entries(run).all({ outputs: true });
  const asked = new Set(entries.filter(({ kind }) => kind === 'person').map(({ path }) => path.split('!')[0]));
  const steps = entries.filter(
    (entry) => isShown(entry) && entry.effect !== undefined && (entry.effect !== 'pure' || asked.has(entry.path)),
  );
  const plan = store.plan(run.plan);
  const error = errorOf(run);
  const isTimed = [plan.main, ...Object.values(plan.called)].some(({ clock }) => clock);
  const writes = steps.filter(({ effect }) => isWrite(effect)).map(viewOf);
  return {
    name: `as in the run ${run.id}`,
    inputs: mapValues(store.shownInputs(run), (value, name) => (value === maskOf(name) ? 'not-recorded' : value)),
    now: new Date(run.started_at ?? run.created_at).toISOString(),
    run: { id: run.id, url: run.url, trigger: run.trigger, dir: plan.scratch ? store.scratchDir(run.id) : undefined },
    stubs: Object.fromEntries(steps.flatMap((entry) => (stubOf(entry) ? [[entry.path, stubOf(entry)]] : []))),
    // In a test every now() is the same moment, so what was made from it cannot be expected.
    expect: {
      status: run.status,
      error: error && { step: error.step, code: error.code },
      calls: writes.map(({ path, args }) => ({
        step: path,
        args:
          isTimed || typeof args === 'string' || JSON.stringify(args ?? null).includes('"[hidden]"') ? undefined : args,
      })),
      outputs: isTimed ? undefined : store.loadValue(run.id, run.outputs),
    },
  };
}

/** The text of the test file with a test of this run added to it. */
export async function recordedTest(project: Project, store: Store, run: RunRow, file: string): Promise<string> {
  if (run.status !== 'succeeded' && run.status !== 'failed') {
    throw new Refusal(
      'conflict',
      `The run ${run.id} is ${run.status}. A test is made from one that has succeeded or failed.`,
    );
  }
  const existing = readIfPresent(file);
  const document = parseDocument(existing ? decodeText(existing) : NEW_FILE);
  const tests = document.get('tests');
  if (document.errors.length > 0 || !isSeq(tests))
    throw new Refusal('invalid', `${file} has no list of "tests" to add to. Mend it, or move it away.`);
  // The journal is masked already. This also removes what has become a secret since.
  const runtime = new Runtime(project, await project.config());
  await runtime.prepare(store.plan(run.plan));
  tests.flow = false;
  tests.add(document.createNode(runtime.secrets.parseMasked(JSON.stringify(caseOf(store, run)))));
  return document.toString({ lineWidth: 0 });
}
