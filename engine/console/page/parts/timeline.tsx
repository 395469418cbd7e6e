import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { member } from '../../../values/json.ts';
import { count, duration } from '../format.ts';
import { type Row, rowsOf, treeOf } from '../spans.ts';
import type { Span } from '../types.ts';
import { Card, Empty, Mark, toneOf } from './basics.tsx';
import { Icon } from './icon.tsx';

const ROW_PX = 30;
const SHOWN_ROWS = 12;
const SPARE_ROWS = 8;
/** A step with more inside it than this starts folded. */
const OPEN_UP_TO = 12;
const MOVES = { ArrowDown: 1, ArrowUp: -1, PageDown: SHOWN_ROWS, PageUp: -SHOWN_ROWS, End: Infinity, Home: -Infinity };

interface Props {
  spans: readonly Span[];
  /** Where a step that has not ended reaches to. */
  now: number;
  selected?: string;
  onSelect(path: string): void;
}

type Scale = { start: number; end: number; now: number };

function Line({ row: { span, label, depth, inner }, isOpen, scale }: { row: Row; isOpen: boolean; scale: Scale }) {
  const end = span.end ?? scale.now;
  const share = (ms: number): string => `${(100 * ms) / Math.max(1, scale.end - scale.start)}%`;
  return (
    <>
      <span class="span-name" style={{ paddingLeft: `${Math.min(depth, 8) * 14}px` }} title={span.path}>
        <span class={isOpen ? 'fold open' : 'fold'}>{inner > 0 && <Icon name="fold" />}</span>
        <Mark status={span.status} />
        <span>{label}</span>
        {inner > OPEN_UP_TO && <small>{inner.toLocaleString('en')}</small>}
      </span>
      <span class="track">
        <span
          class={toneOf(span.status)}
          style={{ left: share(span.start - scale.start), width: share(end - span.start) }}
        />
      </span>
      <span class="span-time">{span.status === 'skipped' ? 'skipped' : duration(end - span.start)}</span>
    </>
  );
}

function useRows(spans: readonly Span[], filter: string, selected: string | undefined) {
  const [folds, setFolds] = useState<ReadonlyMap<string, boolean>>(new Map());
  const tree = useMemo(() => {
    const wanted = filter.trim().toLowerCase();
    const matches = ({ path, name, status }: Span) => `${path} ${name ?? ''} ${status}`.toLowerCase().includes(wanted);
    return treeOf(wanted ? spans.filter(matches) : spans);
  }, [spans, filter]);
  const isOpen = (path: string, inner: number): boolean =>
    selected?.startsWith(`${path}/`) || (folds.get(path) ?? (inner <= OPEN_UP_TO || filter !== ''));
  const rows = useMemo(() => rowsOf(tree, isOpen), [tree, folds, selected]);
  return { rows, isOpen, fold: (path: string, open: boolean) => setFolds(new Map(folds).set(path, open)) };
}

/** Only the rows in sight are drawn, so the number of steps does not matter. */
function Tree({ spans, now, selected, onSelect, filter }: Props & { filter: string }) {
  const { rows, isOpen, fold } = useRows(spans, filter, selected);
  const [top, setTop] = useState(0);
  const list = useRef<HTMLDivElement>(null);
  const at = rows.findIndex(({ span }) => span.path === selected);
  const start = useMemo(() => spans.reduce((least, span) => Math.min(least, span.start), Infinity), [spans]);
  const end = useMemo(() => spans.reduce((most, span) => Math.max(most, span.end ?? now), 0), [spans, now]);
  useEffect(() => {
    const box = list.current;
    if (box && at >= 0) box.scrollTop = Math.min(at * ROW_PX, Math.max(box.scrollTop, (at + 1 - SHOWN_ROWS) * ROW_PX));
  }, [selected]);
  const onKeyDown = (event: KeyboardEvent): void => {
    const [move, row] = [member(MOVES, event.key), rows[at]];
    if (move) onSelect(rows[Math.max(0, Math.min(rows.length - 1, at + move))]?.span.path ?? '');
    else if (row && event.key === 'ArrowRight') fold(row.span.path, true);
    else if (row && event.key === 'ArrowLeft') {
      if (row.inner > 0 && isOpen(row.span.path, row.inner)) fold(row.span.path, false);
      else onSelect(row.parent ?? row.span.path);
    } else return;
    event.preventDefault();
  };
  const onClick = ({ target }: MouseEvent): void => {
    const row = target instanceof Element ? rows[Number(target.closest('.span')?.id.slice('span-'.length))] : undefined;
    if (!row) return;
    if (row.inner > 0 && (target as Element).closest('.fold')) fold(row.span.path, !isOpen(row.span.path, row.inner));
    onSelect(row.span.path);
  };
  if (rows.length === 0) return <Empty>{filter ? 'No step matches.' : 'No step has started.'}</Empty>;
  const first = Math.max(0, Math.min(Math.floor(top / ROW_PX), rows.length - SHOWN_ROWS) - SPARE_ROWS);
  return (
    <div
      ref={list}
      class="timeline"
      role="tree"
      aria-label="Steps"
      tabIndex={0}
      aria-activedescendant={at < 0 ? undefined : `span-${at}`}
      style={{ maxHeight: `${SHOWN_ROWS * ROW_PX}px` }}
      onScroll={(event) => setTop(event.currentTarget.scrollTop)}
      onKeyDown={onKeyDown}
      onClick={onClick}
    >
      <div style={{ height: `${rows.length * ROW_PX}px`, paddingTop: `${first * ROW_PX}px` }}>
        {rows.slice(first, first + SHOWN_ROWS + 2 * SPARE_ROWS).map((row, index) => (
          <div
            key={row.span.path}
            id={`span-${first + index}`}
            class="span"
            role="treeitem"
            tabIndex={-1}
            aria-level={row.depth + 1}
            aria-selected={first + index === at}
            aria-expanded={row.inner > 0 ? isOpen(row.span.path, row.inner) : undefined}
            style={{ height: `${ROW_PX}px` }}
            onFocus={() => list.current?.focus()}
          >
            <Line row={row} isOpen={isOpen(row.span.path, row.inner)} scale={{ start, end, now }} />
          </div>
        ))}
      </div>
    </div>
  );
}

export function Timeline(props: Props) {
  const [filter, setFilter] = useState('');
  const aside = (
    <div class="row tight">
      <span class="about nowrap">{count(props.spans.length, 'step')}</span>
      <input
        type="search"
        class="filter"
        aria-label="Filter steps by name or status"
        placeholder="Filter the steps"
        onInput={(event) => setFilter(event.currentTarget.value)}
      />
    </div>
  );
  return (
    <Card title="Timeline" aside={aside} flush>
      <Tree {...props} filter={filter} />
    </Card>
  );
}
