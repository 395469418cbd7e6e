import { isWrite } from '../../contract/step.ts';
import { Refusal } from '../../values/errors.ts';
import { suggest } from '../../values/suggest.ts';
import type { Plan } from '../../workflow/plan.ts';
import { enclosing, FINALLY, ownerOf, planPathOf, recordOf, under } from '../interpreter/paths.ts';
import type { Entry } from '../journal.ts';
import { MOVABLE } from '../step/moved.ts';
import { PlanOrder } from './order.ts';
import { shapeOf } from './realign.ts';

export interface Rewind {
  entries: readonly Entry[];
  plan: Plan;
  /** The plan that the run had, when `plan` replaces it. */
  former?: Plan;
  from?: string;
}

/** The path that `--from` means: the first time that the run reached that step. */
function resolveFrom(order: PlanOrder, { plan, entries, from = '' }: Rewind): string {
  if (order.locate(from)?.step && from !== planPathOf(from)) return from;
  const all = [...order.paths(), ...order.paths(plan.main.finally, FINALLY)];
  const matches = all.includes(from) ? [from] : all.filter((path) => path.endsWith(`/${from}`));
  const [match] = matches;
  if (!match) throw new Refusal('invalid', `This workflow has no step "${from}".${suggest(from, all)}`);
  if (matches.length > 1)
    throw new Refusal('invalid', `Several steps are called "${from}". Name one: ${matches.join(', ')}.`);
  const first = entries.find(({ path }) => planPathOf(path) === match);
  return first ? ownerOf(first.path) : match;
}

function isUnfinished({ kind, status, path }: Entry): boolean {
  // An interrupted step keeps its entry, by which the next owner finds the processes that it left.
  if (kind === 'step' && status === 'running') return false;
  return (
    kind === 'deadline' ||
    path.endsWith('!pause') ||
    path.includes('!outputs') ||
    ['failed', 'cancelled', 'waiting', 'running'].includes(status)
  );
}

/** The attempts of retried groups that a later attempt has followed. A resume goes on in the last one. */
function formerAttempts(entries: readonly Entry[]): (path: string) => boolean {
  const last = new Map<string, number>();
  for (const { path } of entries) {
    for (const { 1: attempt, index } of path.matchAll(/@(\d+)\//g)) {
      last.set(path.slice(0, index), Math.max(Number(attempt), last.get(path.slice(0, index)) ?? 0));
    }
  }
  const attemptAt = (path: string, group: string): number => Number(/^@(\d+)/.exec(path.slice(group.length))?.[1] ?? 1);
  return (path) => last.size > 0 && enclosing(path).some((group) => attemptAt(path, group) < (last.get(group) ?? 0));
}

/** What a resume would forget, and the first write of a `finally` among it. */
function survey(rewind: Rewind): { forgotten: Entry[]; written?: Entry } {
  const { entries, plan, former, from } = rewind;
  const order = new PlanOrder(plan);
  const formerOrder = former && new PlanOrder(former);
  const settled = new Set(entries.filter(({ kind }) => kind === 'settled').map(({ path }) => ownerOf(path)));
  const isEdited = (path: string): boolean =>
    formerOrder !== undefined && shapeOf(formerOrder.locate(path)?.step) !== shapeOf(order.locate(path)?.step);
  const start = from === undefined ? undefined : order.locate(resolveFrom(order, rewind))?.turns;
  const isFormerAttempt = formerAttempts(entries);
  const forgotten = new Set<Entry>(start || former ? entries.filter(({ path }) => path.startsWith(MOVABLE)) : []);
  for (const entry of entries) {
    const isControl = ['ending', 'settled', 'deadline', 'note'].includes(entry.kind);
    const relation = start ? order.relation(start, entry.path) : 'other';
    const isRedone =
      (relation === 'later' && !(entry.kind === 'step' && entry.status === 'running')) ||
      (relation === 'around' && isControl);
    const isSettled = isFormerAttempt(entry.path) || enclosing(entry.path).some((path) => settled.has(path));
    // A timeout leaves an ending, and a note in place of the step that it cut short.
    const isResult = entry.kind === 'ending' || entry.effect !== undefined;
    const isStale = former !== undefined && isControl && (!isResult || !isSettled || isEdited(entry.path));
    if (isRedone || isStale || (!isSettled && isUnfinished(entry))) forgotten.add(entry);
  }
  // `finally` runs at each ending, so it is forgotten with the ending that it followed.
  const endings = [...forgotten]
    .filter(({ path }) => path === recordOf(ownerOf(path), 'workflow'))
    .map(({ path }) => ownerOf(path));
  const cleanups = new Set([...endings, ...(former ? [''] : [])].map((path) => under(path, FINALLY)));
  const ofCleanup = entries.filter(({ path }) => enclosing(path).some((outer) => cleanups.has(outer)));
  const written = ofCleanup.find(({ effect, kind }) => kind === 'step' && isWrite(effect));
  return { forgotten: [...new Set([...forgotten, ...ofCleanup])], written };
}

export const needsStartingPoint = (rewind: Rewind): boolean => survey(rewind).written !== undefined;

/** The entries that a person's resume forgets, so that their steps run again. */
export function entriesToForget(rewind: Rewind): Entry[] {
  const { forgotten, written } = survey(rewind);
  if (written && rewind.from === undefined) {
    const advice = `Say where to start again with --from STEP, such as --from ${rewind.plan.main.steps[0]?.key} for the whole workflow.`;
    throw new Refusal(
      'conflict',
      `The run's finally has already written something (${written.path}), which may have undone earlier steps. ${advice}`,
    );
  }
  return forgotten;
}
