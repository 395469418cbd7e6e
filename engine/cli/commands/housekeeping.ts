import { retention, sectionOf } from '../../project/settings.ts';
import { prune as pruneStore } from '../../run/durable/retention.ts';
import { Deliveries } from '../../store/deliveries.ts';
import { withStore } from '../find-run.ts';
import { EXIT, type Invocation } from '../invocation.ts';
import { columns, counted, plain, print, printJson, say } from '../output.ts';

export async function deliveries(invocation: Invocation): Promise<number> {
  const filter = { workflow: invocation.words[0], limit: invocation.whole('limit', 1) ?? 20 };
  const found = await withStore(invocation.project.stateDir, (store) => new Deliveries(store).list(filter));
  const rows = found.map(({ id, at, workflow, title, outcome, run, run_status, reason }) => [
    ...[
      String(id),
      at.replace(/\.\d+/, ''),
      workflow ?? '',
      title,
      outcome,
      reason ?? `${run} ${run_status ?? ''}`,
    ].map((cell) => plain(cell).replaceAll('\n', ' ')),
  ]);
  if (invocation.flag('json')) printJson(found);
  else if (rows.length > 0) print(columns([['ID', 'AT', 'WORKFLOW', 'EVENT', 'OUTCOME', 'RUN OR REASON'], ...rows]));
  else say('Nothing has reached a trigger.');
  return EXIT.succeeded;
}

export async function prune({ project }: Invocation): Promise<number> {
  const rules = sectionOf(await project.config(), retention);
  const pruned = await withStore(project.stateDir, (store) => pruneStore(store, rules));
  print(`Deleted ${counted(pruned.runs, 'run')} and the records of ${counted(pruned.deliveries, 'event')}.`);
  return EXIT.succeeded;
}
