import { count, fileName } from '../format.ts';
import { useApi } from '../hooks.ts';
import { Await, Badge, Card, Empty, Heading, Time, type Tone } from '../parts/basics.tsx';
import { Icon, type IconName } from '../parts/icon.tsx';
import { Question } from '../parts/question.tsx';
import { Thumbnail } from '../parts/screen.tsx';
import { DeliveryTable, Diagnostics, RunTable } from '../parts/tables.tsx';
import { workflowPath } from '../router.ts';
import type {
  Approval,
  LivePage,
  LiveStatus,
  RecordedDelivery,
  RunHeading,
  ServerStatus,
  WorkflowView,
} from '../types.ts';

const SHOWN = 6;

function Tile({
  icon,
  name,
  tone,
  state,
  detail,
}: {
  icon: IconName;
  name: string;
  tone: Tone;
  state: string;
  detail: string;
}) {
  return (
    <section class="card tile" aria-label={name}>
      <h2>
        <Icon name={icon} /> {name}
      </h2>
      <strong class={tone}>{state}</strong>
      <small title={detail}>{detail}</small>
    </section>
  );
}

function Tiles({ status: { triggers, sources, mcp }, pages }: { status: ServerStatus; pages: readonly LivePage[] }) {
  const tabs = pages.flatMap((page) => page.tabs).length;
  const tools = mcp?.tools.length ?? 0;
  const hooks = triggers.filter(({ hook }) => hook);
  const ready = hooks.filter(({ armed }) => armed).length;
  const unarmed = hooks.find(({ armed }) => !armed);
  const failing = sources.filter(({ ok }) => !ok);
  const polled = failing[0] ?? sources[0];
  const inUse = (n: number): Tone => (n > 0 ? 'ok' : 'muted');
  return (
    <div class="tiles">
      <Tile
        icon="browser"
        name="Browser"
        tone={inUse(tabs)}
        state={tabs ? count(tabs, 'tab') : 'Closed'}
        detail={pages[0]?.url ?? 'Opens when a run needs it'}
      />
      <Tile
        icon="plug"
        name="MCP"
        tone={inUse(tools)}
        state={mcp?.enabled ? count(tools, 'tool') : 'Off'}
        detail={
          mcp?.enabled ? `${count(mcp.sessions, 'client')} at ${location.host}${mcp.path}` : 'No model can call in'
        }
      />
      <Tile
        icon="deliveries"
        name="Webhooks"
        tone={unarmed ? 'warn' : inUse(ready)}
        state={ready ? count(ready, 'trigger') : 'Off'}
        detail={
          unarmed ? `${unarmed.workflow}: ${unarmed.detail}` : ready ? `${location.host}/hooks` : 'No webhook is set up'
        }
      />
      <Tile
        icon="reload"
        name="Polling"
        tone={failing[0] ? 'error' : inUse(sources.length)}
        state={failing[0] ? `${failing.length} failing` : polled ? count(sources.length, 'source') : 'Off'}
        detail={polled ? `${polled.source}: ${polled.message}` : 'Nothing is polled'}
      />
    </div>
  );
}

function Approvals() {
  const { data = [] } = useApi<Approval[]>('/api/approvals', { on: ['run'], everyMs: 5000 });
  const all = data.flatMap(({ run, questions }) => questions.map((question) => ({ run, question })));
  if (all.length === 0) return null;
  const aside =
    all.length > SHOWN ? <a href="/runs?status=waiting">All that wait</a> : <Badge tone="warn">{all.length}</Badge>;
  return (
    <Card title="Waiting for you" aside={aside} flush>
      {all.slice(0, SHOWN).map(({ run, question }) => (
        <div key={`${run.run} ${question.step}`} class="item stack close">
          <a href={`/runs/${run.run}`}>
            <strong>{run.workflow}</strong> {run.run}
          </a>
          <Question run={run.run} question={question} />
        </div>
      ))}
    </Card>
  );
}

function FirstSteps({ project }: Pick<ServerStatus, 'project'>) {
  return (
    <Card title="Nothing has run yet">
      <p>
        <a href="/workflows">Pick a workflow</a> and press Run. Your own go into the folder <code>workflows</code> in{' '}
        <code>{project}</code>, and appear as you save them. <code>tidegate init</code> writes a first one.
      </p>
    </Card>
  );
}

function Schedule({ triggers }: Pick<ServerStatus, 'triggers'>) {
  const workflows = useApi<WorkflowView[]>('/api/workflows', { on: ['reload'] }).data;
  const about = (name: string): string => {
    const { bundled, description } = workflows?.find((one) => one.name === name) ?? {};
    return `${bundled ? 'Bundled. ' : ''}${description?.split('\n', 1)[0] ?? ''}`;
  };
  const due = triggers
    .flatMap(({ next, ...rest }) => (next ? [{ next, ...rest }] : []))
    .sort((a, b) => a.next.localeCompare(b.next));
  return (
    <Card title="Next on the schedule" flush>
      {due.length === 0 && <Empty>No workflow has a schedule.</Empty>}
      {due.slice(0, SHOWN).map(({ workflow, detail, next }) => (
        <div key={`${workflow} ${detail}`} class="item spread">
          <div>
            <a href={workflowPath(workflow)}>{workflow}</a>
            <small>{about(workflow)}</small>
          </div>
          <div class="when">
            <Time at={next} />
            <small class="literal">{detail}</small>
          </div>
        </div>
      ))}
    </Card>
  );
}

export function Overview() {
  const status = useApi<ServerStatus>('/api/status', { on: ['run', 'reload'], everyMs: 10_000 });
  const pages = useApi<LiveStatus>('/api/live', { everyMs: 2000 }).data?.pages ?? [];
  const runs = useApi<RunHeading[]>(`/api/runs?limit=${SHOWN}`, { on: ['run'] });
  const deliveries = useApi<RecordedDelivery[]>(`/api/deliveries?limit=${SHOWN}`, { on: ['run', 'delivery'] });
  return (
    <Await loaded={status}>
      {(server) => (
        <>
          <Heading title="Overview" about={`${fileName(server.project)} · Tidegate ${server.version}`}>
            {Object.entries(server.runs).map(([name, n]) => (
              <a key={name} class="button" href={`/runs?status=${name}`}>
                <strong>{n.toLocaleString('en')}</strong> {name}
              </a>
            ))}
          </Heading>
          <Diagnostics diagnostics={server.diagnostics.slice(0, 3)} />
          {runs.data?.length === 0 && <FirstSteps project={server.project} />}
          <Approvals />
          <Tiles status={server} pages={pages} />
          <div class="columns">
            <div class="stack">
              <Card title="Recent runs" aside={<a href="/runs">All runs</a>} flush>
                <Await loaded={runs}>{(all) => <RunTable runs={all} />}</Await>
              </Card>
              <Card title="Recent deliveries" aside={<a href="/deliveries">All deliveries</a>} flush>
                <Await loaded={deliveries}>{(all) => <DeliveryTable deliveries={all} />}</Await>
              </Card>
            </div>
            <div class="stack">
              {pages[0] && (
                <Card title="Live browser">
                  <Thumbnail key={pages[0].id} page={pages[0]} />
                </Card>
              )}
              <Schedule triggers={server.triggers} />
            </div>
          </div>
        </>
      )}
    </Await>
  );
}
