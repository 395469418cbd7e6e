import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { getPage } from '../api.ts';
import { useApi, useLoad } from '../hooks.ts';
import { Await, Heading } from '../parts/basics.tsx';
import { DeliveryTable, RunTable } from '../parts/tables.tsx';
import { address, setQuery, withQuery } from '../router.ts';
import type { RecordedDelivery, RunHeading, WorkflowView } from '../types.ts';

const STATUSES: RunHeading['status'][] = ['queued', 'running', 'waiting', 'succeeded', 'failed', 'cancelled'];

function Pages<T>({ path, children }: { path: string; children: (items: T[]) => ComponentChildren }) {
  const [trail, setTrail] = useState<string[]>([]);
  const current = trail.at(-1) ?? path;
  const loaded = useLoad(current, () => getPage<T>(current), { on: ['run', 'delivery'] });
  const next = loaded.data?.next;
  return (
    <>
      <div class="card">
        <Await loaded={loaded}>{({ items }) => children(items)}</Await>
      </div>
      {(next || trail.length > 0) && (
        <div class="row">
          <button type="button" disabled={trail.length === 0} onClick={() => setTrail(trail.slice(0, -1))}>
            Newer
          </button>
          <button type="button" disabled={!next} onClick={() => next && setTrail([...trail, next])}>
            Older
          </button>
        </div>
      )}
    </>
  );
}

function Filter({ name, choices }: { name: string; choices: readonly string[] }) {
  const chosen = address.use().searchParams.get(name) ?? '';
  return (
    <select
      class="filter"
      aria-label={`Filter by ${name}`}
      value={chosen}
      onChange={(event) => setQuery({ [name]: event.currentTarget.value })}
    >
      {[...new Set(['', ...choices, chosen])].map((choice) => (
        <option key={choice} value={choice}>
          {choice || `Any ${name}`}
        </option>
      ))}
    </select>
  );
}

function WorkflowFilter() {
  const { data = [] } = useApi<WorkflowView[]>('/api/workflows', { on: ['reload'] });
  return <Filter name="workflow" choices={data.map(({ name }) => name)} />;
}

export function Runs() {
  const { workflow, status } = Object.fromEntries(address.use().searchParams);
  const path = withQuery('/api/runs', { workflow, status });
  return (
    <>
      <Heading title="Runs" about="Newest first.">
        <WorkflowFilter />
        <Filter name="status" choices={STATUSES} />
      </Heading>
      <Pages<RunHeading> key={path} path={path}>
        {(runs) => <RunTable runs={runs} />}
      </Pages>
    </>
  );
}

export function Deliveries() {
  const path = withQuery('/api/deliveries', { workflow: address.use().searchParams.get('workflow') });
  return (
    <>
      <Heading title="Deliveries" about="What reached a trigger, and what became of it.">
        <WorkflowFilter />
      </Heading>
      <Pages<RecordedDelivery> key={path} path={path}>
        {(deliveries) => <DeliveryTable deliveries={deliveries} />}
      </Pages>
    </>
  );
}
