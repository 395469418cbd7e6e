import { useEffect, useRef } from 'preact/hooks';
import { count } from '../format.ts';
import type { Graph, GraphNode } from '../types.ts';
import { Mark, toneOf } from './basics.tsx';

/** How a step of the plan stands in a run. `first` is the step path that a click on it opens. */
export type Progress = { status: string; runs: number; failed: number; first: string };

/** A long graph scrolls to the last step with one of these statuses. */
const ACTIVE = ['running', 'waiting', 'failed'];

interface Context {
  /** By the path in the plan. Without it, the graph is a workflow's. */
  progress?: ReadonlyMap<string, Progress>;
  selected?: string;
  onSelect?(path: string): void;
}

function Label({ node, context }: { node: GraphNode; context: Context }) {
  const progress = context.progress?.get(node.path);
  const content = (
    <>
      {context.progress && <Mark status={progress?.status ?? 'pending'} />}
      <span class="node-text">
        <strong title={node.label}>{node.label}</strong>
        <span>
          {node.action}
          {node.modifiers.map(({ name, detail }) => (
            <i key={name} title={detail}>
              {name}
            </i>
          ))}
        </span>
        {progress && progress.runs > 1 && (
          <span>
            {count(progress.runs, 'time')}
            {progress.failed > 0 && `, ${progress.failed} failed`}
          </span>
        )}
      </span>
    </>
  );
  if (!progress) return <div class={context.progress ? 'node unreached' : 'node'}>{content}</div>;
  return (
    <button
      type="button"
      class={`node ${toneOf(progress.status)}`}
      data-path={node.path}
      aria-pressed={context.selected === node.path}
      onClick={() => context.onSelect?.(progress.first)}
    >
      {content}
    </button>
  );
}

function Flow({ nodes, parallel, context }: { nodes: readonly GraphNode[]; parallel?: boolean; context: Context }) {
  return (
    <ol class={parallel ? 'branches' : 'sequence'}>
      {nodes.map((node) => (
        <li key={node.path}>
          {node.steps.length === 0 ? (
            <Label node={node} context={context} />
          ) : (
            <div class="group">
              <Label node={node} context={context} />
              <Flow nodes={node.steps} parallel={node.parallel} context={context} />
            </div>
          )}
        </li>
      ))}
    </ol>
  );
}

/** A workflow is sequences and parallel branches inside each other, so nested boxes lay it out exactly. */
export function GraphView({ graph, ...context }: Context & { graph: Graph }) {
  const box = useRef<HTMLDivElement>(null);
  const active = [...(context.progress ?? [])].findLast(([, { status }]) => ACTIVE.includes(status))?.[0];
  const focus = context.selected ?? active;
  useEffect(() => {
    const node = box.current?.querySelector(`[data-path="${CSS.escape(focus ?? '')}"]`)?.getBoundingClientRect();
    const view = box.current?.getBoundingClientRect();
    if (node && view && (node.top < view.top || node.bottom > view.bottom))
      box.current?.scrollBy(0, node.top - view.top - view.height / 2);
  }, [focus]);
  return (
    <div ref={box} class="graph">
      <div>
        <Flow nodes={graph.steps} context={context} />
        {graph.finally.length > 0 && (
          <>
            <p class="divider">finally</p>
            <Flow nodes={graph.finally} context={context} />
          </>
        )}
      </div>
    </div>
  );
}
