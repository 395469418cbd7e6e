import { useState } from 'preact/hooks';
import { asSchema } from '../../../schema/navigate.ts';
import { send } from '../api.ts';
import { useAction, useApi } from '../hooks.ts';
import { Await, Badge, Card, Empty, Form, Heading, Notice, Time } from '../parts/basics.tsx';
import { Fields, useValues } from '../parts/fields.tsx';
import { GraphView } from '../parts/graph.tsx';
import { Icon } from '../parts/icon.tsx';
import { Diagnostics, RunTable } from '../parts/tables.tsx';
import { navigate, withQuery, workflowPath } from '../router.ts';
import type { Graph, RunHeading, ServerStatus, WorkflowView } from '../types.ts';

function Marks({ workflow: { valid, enabled, bundled } }: { workflow: WorkflowView }) {
  return (
    <>
      {!valid && <Badge tone="error">Has mistakes</Badge>}
      {!enabled && <Badge tone="warn">Disabled</Badge>}
      {bundled && <Badge>Bundled</Badge>}
    </>
  );
}

function Summary({ workflow }: { workflow: WorkflowView }) {
  return (
    <a class="card workflow" href={workflowPath(workflow.name)}>
      <h2>{workflow.name}</h2>
      <p>{workflow.description || workflow.diagnostics[0]?.message}</p>
      <div class="row">
        {[...new Set(workflow.triggers.map(({ kind }) => kind))].map((kind) => (
          <Badge key={kind} tone="accent">
            {kind}
          </Badge>
        ))}
        <Marks workflow={workflow} />
      </div>
    </a>
  );
}

export function Workflows() {
  const loaded = useApi<WorkflowView[]>('/api/workflows', { on: ['reload'] });
  const [filter, setFilter] = useState('');
  const shown = (loaded.data ?? [])
    .filter(({ name, description }) => `${name} ${description}`.toLowerCase().includes(filter.trim().toLowerCase()))
    .sort((a, b) => Number(a.bundled) - Number(b.bundled));
  return (
    <>
      <Heading title="Workflows" about="This project's own, and then the bundled ones.">
        <input
          type="search"
          class="filter"
          aria-label="Search workflows"
          placeholder="Search"
          onInput={(event) => setFilter(event.currentTarget.value)}
        />
      </Heading>
      <Await loaded={loaded}>{() => shown.length === 0 && <Empty>No workflow matches.</Empty>}</Await>
      <div class="gallery">
        {shown.map((workflow) => (
          <Summary key={workflow.name} workflow={workflow} />
        ))}
      </div>
    </>
  );
}

function Source({ workflow: { name, file, bundled } }: { workflow: WorkflowView }) {
  return (
    <p class="about">
      {bundled ? 'To change it, make a copy with ' : 'To change it, edit '}
      <code>{bundled ? `tidegate copy ${name}` : file}</code>
    </p>
  );
}

function RunForm({ workflow }: { workflow: WorkflowView }) {
  const values = useValues();
  const action = useAction();
  const schema = asSchema(workflow.inputs);
  const start = async (): Promise<void> => {
    const { run } = await send<{ run: string }>('POST', `/api${workflowPath(workflow.name)}/runs`, {
      inputs: values.value,
    });
    navigate(`/runs/${run}`);
  };
  return (
    <Card title="Start a run">
      <Form onSubmit={() => action.run(start)}>
        {Object.keys(schema.properties ?? {}).length === 0 && <p class="dim">This workflow takes no inputs.</p>}
        <Fields schema={schema} {...values} />
        <Notice>{action.error}</Notice>
        <button type="submit" class="primary" disabled={action.busy}>
          <Icon name="play" /> Run
        </button>
      </Form>
    </Card>
  );
}

function Triggers({ workflow: { name, enabled, triggers } }: { workflow: WorkflowView }) {
  const { data } = useApi<ServerStatus>('/api/status', { on: ['reload'], everyMs: 30_000 });
  const listed = data?.triggers.filter(({ workflow }) => workflow === name) ?? [];
  // A host may arm only some kinds, and the status then leaves the others out.
  const statuses = triggers.map(({ kind }) => (listed[0]?.kind === kind ? listed.shift() : undefined));
  return (
    <Card title="Triggers" flush>
      {triggers.length === 0 && <Empty>It runs only when someone starts it.</Empty>}
      {triggers.map(({ kind, next }, at) => (
        <div key={`${kind} ${at}`} class="item spread">
          <div>
            <strong>{kind}</strong>
            <small>
              {statuses[at]?.detail}
              {next && [' · next ', <Time key="next" at={next} />]}
            </small>
          </div>
          {data &&
            (enabled && statuses[at]?.armed ? <Badge tone="ok">Armed</Badge> : <Badge tone="warn">Not armed</Badge>)}
        </div>
      ))}
    </Card>
  );
}

export function Workflow({ name }: { name: string }) {
  const loaded = useApi<WorkflowView>(`/api${workflowPath(name)}`, { on: ['reload'] });
  const graph = useApi<Graph>(`/api${workflowPath(name)}/graph`, { on: ['reload'] });
  const runs = useApi<RunHeading[]>(withQuery('/api/runs', { workflow: name, limit: 5 }), { on: ['run'] });
  const isRunnable = graph.data?.steps.length !== 0;
  return (
    <Await loaded={loaded}>
      {(workflow) => (
        <>
          <Heading title={name} about={workflow.description}>
            <Marks workflow={workflow} />
          </Heading>
          <Source workflow={workflow} />
          <Diagnostics diagnostics={workflow.diagnostics} excerpts />
          {!workflow.valid && (
            <Notice tone="warn">
              {isRunnable
                ? 'Its last good version, shown here, stays in force.'
                : `It can run once ${workflow.file} is mended.`}
            </Notice>
          )}
          <div class="columns">
            <div class="stack">
              {isRunnable && <RunForm workflow={workflow} />}
              {isRunnable && <Triggers workflow={workflow} />}
              <Card title="Recent runs" aside={<a href={withQuery('/runs', { workflow: name })}>All runs</a>} flush>
                <Await loaded={runs}>{(all) => <RunTable runs={all} />}</Await>
              </Card>
            </div>
            {isRunnable && (
              <Card title="Graph" flush>
                <Await loaded={graph}>{(shape) => <GraphView graph={shape} />}</Await>
              </Card>
            )}
          </div>
        </>
      )}
    </Await>
  );
}
