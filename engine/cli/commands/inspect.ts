import { isAbandoned } from '../../run/durable/owner.ts';
import { isoTime, isShown, viewOf } from '../../run/durable/view.ts';
import { shownArgs } from '../../run/replay.ts';
import { type RunRow, STATUSES } from '../../store/runs.ts';
import { errorOf, Store } from '../../store/store.ts';
import { pause } from '../../system/timer.ts';
import { Refusal } from '../../values/errors.ts';
import { suggest } from '../../values/suggest.ts';
import { findRun, noticeMove, withStore } from '../find-run.ts';
import { EXIT, type Invocation } from '../invocation.ts';
import { columns, elapsed, flushOutput, indent, isTerminal, plain, print, printJson, say } from '../output.ts';
import { nextSteps, printOutputs } from '../result.ts';
import { StepTree } from '../tree.ts';

const LISTED = 20;
const LOG_PAGE = 200;
const FOLLOW_MS = 100;

const statusOf = (run: RunRow): string =>
  run.ended_at === null && isAbandoned(run) ? `${run.status} (its process is gone)` : run.status;
const tookOf = ({ started_at, ended_at }: RunRow): string =>
  started_at && ended_at ? elapsed(ended_at - started_at) : '';
const timeOf = (time: number): string => new Date(time).toISOString().replace(/\.\d+/, '');

export async function runs(invocation: Invocation): Promise<number> {
  const isJson = invocation.flag('json');
  const given = invocation.text('status');
  const status = STATUSES.find((one) => one === given);
  if (given !== undefined && !status)
    throw new Refusal('invalid', `"${given}" is no status.${suggest(given, STATUSES)}`);
  const filter = {
    workflow: invocation.words[0],
    status,
    limit: invocation.whole('limit', 1) ?? (isJson ? -1 : LISTED),
  };
  const row = (run: RunRow): string[] => [
    run.id,
    run.workflow,
    statusOf(run),
    run.trigger,
    timeOf(run.created_at),
    tookOf(run),
    errorOf(run)?.step ?? '',
  ];
  const { stateDir } = invocation.project;
  await noticeMove(invocation);
  const list = async <T>(each: (run: RunRow, store: Store) => T): Promise<T[]> =>
    Store.exists(stateDir)
      ? withStore(stateDir, (store) => store.runs.list(filter).map((run) => each(run, store)))
      : [];
  if (isJson) printJson(await list((run, store) => store.summary(run)));
  else {
    const rows = await list(row);
    if (rows.length > 0)
      print(columns([['RUN', 'WORKFLOW', 'STATUS', 'TRIGGER', 'CREATED', 'TOOK', 'AT STEP'], ...rows]));
    else say('There are no such runs.');
  }
  return EXIT.succeeded;
}

async function printRun(invocation: Invocation, store: Store, run: RunRow): Promise<void> {
  const inputs = JSON.stringify(store.shownInputs(run));
  const facts = [
    ['Run', run.id],
    ['Workflow', run.workflow],
    ['Status', statusOf(run)],
    ['Trigger', run.trigger],
    ['Created', timeOf(run.created_at)],
    ['Took', tookOf(run)],
    ['Wakes', isoTime(run.wake_at) ?? ''],
    ['Inputs', inputs === '{}' ? '' : plain(inputs)],
  ];
  print(`${columns(facts.filter(([, value]) => value))}\n`);
  const entries = store
    .entries(run)
    .all({ outputs: invocation.flag('steps') })
    .filter(isShown);
  const tree = new StepTree('stdout');
  for (const entry of entries) tree.add(entry);
  print(tree.lines(invocation.flag('steps')).join('\n'));
  for (const { path, artifacts = [] } of entries)
    for (const artifact of artifacts) print(`${path} made ${artifact.path}`);
  for (const { path, args = '', output } of invocation.flag('steps')
    ? entries.filter(({ kind }) => kind === 'step')
    : []) {
    print(`\n${path}\n${indent(plain(`arguments: ${shownArgs(args)}\noutput: ${JSON.stringify(output ?? null)}`))}`);
  }
  const next =
    run.ended_at === null && isAbandoned(run)
      ? [`Resume it with: ${invocation.again(`resume ${run.id}`)}`]
      : await nextSteps(invocation, store, run);
  print(next.length > 0 ? `\n${next.join('\n')}` : '');
  printOutputs(store.summary(run).outputs, true);
}

export async function show(invocation: Invocation): Promise<number> {
  const { run, stateDir } = await findRun(invocation);
  await withStore(stateDir, async (store) => {
    const steps = () => ({ steps: store.entries(run).all({ outputs: true }).filter(isShown).map(viewOf) });
    if (invocation.flag('json')) printJson({ ...store.summary(run), ...(invocation.flag('steps') && steps()) });
    else await printRun(invocation, store, run);
  });
  return EXIT.succeeded;
}

export async function logs(invocation: Invocation): Promise<number> {
  const { run, stateDir } = await findRun(invocation);
  const step = invocation.words[1];
  await withStore(stateDir, async (store) => {
    const entries = store.entries(run);
    const paths =
      step === undefined || run.ended_at === null
        ? undefined
        : entries
            .all()
            .filter(isShown)
            .map(({ path }) => path);
    if (step && paths && !paths.some((path) => `/${path}/`.includes(`/${step}/`)))
      throw new Refusal('not_found', `This run has no step "${step}".${suggest(step, paths)}`);
    let open: string | undefined;
    for (let after = 0; ; ) {
      const now = store.runs.require(run.id);
      const page = entries.lines(after, LOG_PAGE, step);
      for (const { seq, at, ...line } of page) {
        const text = isTerminal('stdout') ? plain(line.text) : line.text;
        // One step's log is printed bare. A long line comes in pieces, and is labelled only once.
        const labelled =
          (open === line.path ? '' : `${open ? '\n' : ''}[${line.path}] `) +
          text.replace(/\n(?!$)/g, () => `\n[${line.path}] `);
        print(
          invocation.flag('json') ? `${JSON.stringify({ at: isoTime(at), ...line })}\n` : step ? text : labelled,
          '',
        );
        open = text.endsWith('\n') ? undefined : line.path;
        after = seq;
      }
      await flushOutput();
      if (page.length === LOG_PAGE) continue;
      if (!invocation.flag('follow') || now.ended_at !== null || now.status === 'waiting' || isAbandoned(now)) return;
      await pause(FOLLOW_MS);
    }
  });
  return EXIT.succeeded;
}
