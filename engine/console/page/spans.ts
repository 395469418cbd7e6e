import { useMemo } from 'preact/hooks';
import { planPathOf, withoutAttempts } from '../../run/interpreter/paths.ts';
import { groupBy } from '../../values/group.ts';
import { get } from './api.ts';
import { useLoad } from './hooks.ts';
import type { Progress } from './parts/graph.tsx';
import { withQuery } from './router.ts';
import type { Run, Span, TimelinePage } from './types.ts';

const POLL_MS: Partial<Record<Run['status'], number>> = { running: 600, queued: 3000, waiting: 3000 };

/** Gives a function that brings a run's steps up to date, and asks only for what has changed. */
function follower(id: string): () => Promise<Span[]> {
  let known = new Map<string, Span>();
  let sorted: Span[] = [];
  let since = 0;
  const update = async (): Promise<Span[]> => {
    const read = (after?: string) => get<TimelinePage>(withQuery(`/api/runs/${id}/timeline`, { since, after }));
    const first = await read();
    let page = first;
    for (; ; page = await read(page.next)) {
      for (const span of page.steps) known.set(span.path, span);
      if (page.next === null) break;
    }
    // A resume forgets steps, which no list of changes shows.
    if (known.size > page.total && since > 0) {
      [known, since] = [new Map(), 0];
      return update();
    }
    since = first.since;
    if (first.steps.length > 0 || sorted.length !== known.size)
      sorted = [...known.values()].sort((a, b) => a.seq - b.seq);
    return sorted;
  };
  return update;
}

export function useSpans({ run, status, ended_at }: Run) {
  const update = useMemo(() => follower(run), [run]);
  return useLoad(run, update, { everyMs: POLL_MS[status], version: `${status} ${ended_at}` });
}

const URGENCY = ['skipped', 'succeeded', 'cancelled', 'failed', 'running', 'waiting'];
const depthOf = (path: string): number => path.split('/').length;

/** Sums up the steps of a run for each step of its plan. Of several attempts, only the last counts. */
export function progressOf(spans: readonly Span[]): Map<string, Progress> {
  const last = new Map(spans.map((span) => [withoutAttempts(span.path), span]));
  const groups = groupBy(last.values(), ({ path }) => planPathOf(withoutAttempts(path)));
  const sum = (all: Span[]): Progress => {
    const depths = all.map(({ path }) => depthOf(path));
    const [outermost, innermost] = [depths.reduce((a, b) => Math.min(a, b)), depths.reduce((a, b) => Math.max(a, b))];
    const items = all.filter((_, at) => depths[at] === innermost);
    const { status, path } = all
      .filter((_, at) => depths[at] === outermost)
      .reduce((a, b) => (URGENCY.indexOf(b.status) > URGENCY.indexOf(a.status) ? b : a));
    return { status, first: path, runs: items.length, failed: items.filter((one) => one.status === 'failed').length };
  };
  return new Map([...groups].map(([path, all]) => [path, sum(all)]));
}

export type Row = { span: Span; label: string; depth: number; parent?: string; inner: number };

function labelOf({ path, name }: Span, parent: string | undefined): string {
  const [own = '', attempt] = path.slice(parent === undefined ? 0 : parent.length + 1).split(/@(?=\d+$)/);
  const label = /^\d+$/.test(own) ? `#${own}` : (name ?? own);
  return attempt ? `${label} · attempt ${attempt}` : label;
}

/** The steps as a tree, by the path of their parent. The top is under undefined. */
export function treeOf(spans: readonly Span[]): Map<string | undefined, Span[]> {
  const paths = new Set(spans.map(({ path }) => path));
  return groupBy(spans, (span) => {
    let parent = span.path;
    do parent = parent.slice(0, Math.max(0, parent.lastIndexOf('/')));
    while (parent !== '' && !paths.has(parent));
    return parent || undefined;
  });
}

export function rowsOf(tree: ReturnType<typeof treeOf>, isOpen: (path: string, inner: number) => boolean): Row[] {
  const rows: Row[] = [];
  const add = (parent: string | undefined, depth: number): void => {
    for (const span of tree.get(parent) ?? []) {
      const inner = tree.get(span.path)?.length ?? 0;
      rows.push({ span, label: labelOf(span, parent), depth, parent, inner });
      if (inner > 0 && isOpen(span.path, inner)) add(span.path, depth + 1);
    }
  };
  add(undefined, 0);
  return rows;
}
