import { useMemo, useState } from 'preact/hooks';
import { planPathOf } from '../../../run/interpreter/paths.ts';
import { announce, send } from '../api.ts';
import { count, dateTime } from '../format.ts';
import { useAction, useApi, useNow } from '../hooks.ts';
import { Await, Card, Dialog, Facts, Form, Heading, Notice, Status, Time } from '../parts/basics.tsx';
import { GraphView } from '../parts/graph.tsx';
import { Icon } from '../parts/icon.tsx';
import { Logs } from '../parts/logs.tsx';
import { Question } from '../parts/question.tsx';
import { Thumbnail } from '../parts/screen.tsx';
import { Part, Step } from '../parts/step.tsx';
import { Elapsed } from '../parts/tables.tsx';
import { Timeline } from '../parts/timeline.tsx';
import { download, Value, Values } from '../parts/value.tsx';
import { address, setQuery, withQuery, workflowPath } from '../router.ts';
import { progressOf, useSpans } from '../spans.ts';
import type { Graph, LiveStatus, Receipt, Run } from '../types.ts';

const SHOWN_QUESTIONS = 10;
const select = (step?: string): void => setQuery({ step });

/** In one column the graph is below the step that it opens. */
function reveal(step: string): void {
  select(step);
  requestAnimationFrame(() => document.querySelector('.timeline')?.scrollIntoView({ block: 'nearest' }));
}

function ReceiptView({ id }: { id: string }) {
  return (
    <Await loaded={useApi<Receipt>(`/api/runs/${id}/receipt`)}>
      {(receipt) => (
        <>
          <p class="dim">
            What happened, with hashes in place of all content. <code>tidegate verify FILE</code> checks it.
            {receipt.ended_at === null && ' It will change until the run ends.'}
          </p>
          <Facts
            facts={{
              Steps: String(receipt.steps.length),
              Approvals: String(receipt.approvals.length),
              Tokens: String(receipt.tokens),
              'SHA-256': <code>{receipt.sha256}</code>,
            }}
          />
          <Value name="receipt" value={receipt} />
          <button
            type="button"
            class="primary"
            onClick={() => download(`${id}.receipt.json`, JSON.stringify(receipt, null, 2))}
          >
            <Icon name="download" /> Download the receipt
          </button>
        </>
      )}
    </Await>
  );
}

function Steer({ run, verb, onDone }: { run: Run; verb: 'cancel' | 'resume'; onDone(): void }) {
  const action = useAction();
  const [from, setFrom] = useState('');
  const [reload, setReload] = useState(false);
  const steer = async (): Promise<void> => {
    const body = verb === 'cancel' ? { by: 'console' } : { from: from.trim() || undefined, reload };
    await send('POST', `/api/runs/${run.run}/${verb}`, body);
    announce('refresh');
    onDone();
  };
  return (
    <Form onSubmit={() => action.run(steer)}>
      {verb === 'cancel' ? (
        <p>Its running steps end now, and then its finally steps run.</p>
      ) : (
        <>
          <label class="stack close">
            Run again from this step
            <input
              value={from}
              placeholder="The first unfinished step"
              onInput={(event) => setFrom(event.currentTarget.value)}
            />
          </label>
          <label class="row tight">
            <input type="checkbox" checked={reload} onChange={() => setReload(!reload)} /> Take the edited workflow file
          </label>
        </>
      )}
      <Notice>{action.error}</Notice>
      <button type="submit" class={verb === 'cancel' ? 'danger' : 'primary'} disabled={action.busy}>
        {verb === 'cancel' ? 'Cancel the run' : 'Resume the run'}
      </button>
    </Form>
  );
}

const TITLES = { cancel: 'Cancel this run?', resume: 'Resume this run', receipt: 'Receipt' };

function Actions({ run }: { run: Run }) {
  const [open, setOpen] = useState<keyof typeof TITLES>();
  const close = (): void => setOpen(undefined);
  return (
    <>
      <button type="button" onClick={() => setOpen('receipt')}>
        Receipt
      </button>
      {run.ended_at === null && (
        <button type="button" class="danger" onClick={() => setOpen('cancel')}>
          Cancel
        </button>
      )}
      {(run.status === 'failed' || run.status === 'cancelled') && (
        <button type="button" class="primary" onClick={() => setOpen('resume')}>
          Resume
        </button>
      )}
      {open && (
        <Dialog title={TITLES[open]} wide={open === 'receipt'} onClose={close}>
          {open === 'receipt' ? <ReceiptView id={run.run} /> : <Steer run={run} verb={open} onDone={close} />}
        </Dialog>
      )}
    </>
  );
}

function Pages({ id }: { id: string }) {
  const pages =
    useApi<LiveStatus>('/api/live', { everyMs: 2000 }).data?.pages.filter(({ owner }) => owner === id) ?? [];
  return pages.length === 0 ? null : (
    <Card title="Live browser">
      {pages.map((page) => (
        <Thumbnail key={page.id} page={page} />
      ))}
    </Card>
  );
}

function Whole({ run }: { run: Run }) {
  return (
    <Card title="Details" aside={<span class="about">Of the whole run</span>}>
      <Part title="Outputs">{run.status === 'succeeded' && <Values value={run.outputs} rich />}</Part>
      <Part title="Inputs">
        <Values value={run.inputs} />
      </Part>
      <Part title="Log">
        <Logs run={run.run} isLive={run.ended_at === null} />
      </Part>
    </Card>
  );
}

function Attention({ run: { run, error, message, questions, status } }: { run: Run }) {
  return (
    <>
      {error && (
        <Notice tone={status === 'failed' ? 'error' : 'muted'}>
          <div class="spread">
            <span class="about">
              {error.step && `At the step ${error.step} · `}
              {error.code}
            </span>
            {error.step && <a href={withQuery(`/runs/${run}`, { step: error.step })}>Show the step</a>}
          </div>
          {error.message}
        </Notice>
      )}
      <Notice tone="muted">{message}</Notice>
      {questions.length > 0 && (
        <Card title="Waiting for you" aside={<span class="about">{count(questions.length, 'question')}</span>} flush>
          {questions.slice(0, SHOWN_QUESTIONS).map((question) => (
            <div key={question.step} class="item">
              <Question run={run} question={question} />
            </div>
          ))}
        </Card>
      )}
    </>
  );
}

function Loaded({ run }: { run: Run }) {
  const id = run.run;
  const graph = useApi<Graph>(`/api/runs/${id}/graph`, { version: run.plan });
  const { data: spans, error } = useSpans(run);
  const progress = useMemo(() => progressOf(spans ?? []), [spans]);
  const tokens = useMemo(() => spans?.reduce((sum, span) => sum + (span.tokens ?? 0), 0), [spans]);
  const selected = address.use().searchParams.get('step') ?? undefined;
  const span = spans?.find(({ path }) => path === selected);
  const now = useNow(run.ended_at ? undefined : 1000);
  const facts = {
    Status: <Status status={run.status} />,
    Trigger: run.trigger,
    Started: run.created_at && dateTime(run.created_at),
    Duration: <Elapsed run={run} />,
    // With a question open, that time may be its expiry, at which the run does not go on.
    'Goes on': run.questions.length === 0 && run.wake_at && <Time at={run.wake_at} />,
    Tokens: tokens !== 0 && tokens?.toLocaleString('en'),
  };
  const back = (
    <button type="button" class="quiet" aria-label="Back to the whole run" onClick={() => select()}>
      <Icon name="close" />
    </button>
  );
  return (
    <>
      <Heading title={<a href={workflowPath(run.workflow)}>{run.workflow}</a>} about={`Run ${id}`}>
        <Actions run={run} />
      </Heading>
      <section class="card padded" aria-label="Summary">
        <Facts facts={facts} />
      </section>
      <Attention run={run} />
      <div class="columns">
        <div class="stack">
          <Await loaded={{ data: spans, error }}>
            {(all) => (
              <Timeline
                spans={all}
                now={run.ended_at ? Date.parse(run.ended_at) : now}
                selected={selected}
                onSelect={select}
              />
            )}
          </Await>
          {spans && span ? (
            <Step key={span.path} run={id} span={span} spans={spans} aside={back} onSelect={select} />
          ) : (
            <Whole run={run} />
          )}
        </div>
        <div class="stack">
          {run.ended_at === null && <Pages id={id} />}
          <Card title="Graph" flush>
            <Await loaded={graph}>
              {(shape) => (
                <GraphView
                  graph={shape}
                  progress={progress}
                  selected={selected && planPathOf(selected)}
                  onSelect={reveal}
                />
              )}
            </Await>
          </Card>
        </div>
      </div>
    </>
  );
}

export function RunView({ id }: { id: string }) {
  // An ended run can hold large values and changes only by a resume, so it is not polled.
  const [hasEnded, setEnded] = useState(false);
  const loaded = useApi<Run>(`/api/runs/${id}`, { on: [`run ${id}`], everyMs: hasEnded ? undefined : 2000 });
  if (Boolean(loaded.data?.ended_at) !== hasEnded) setEnded(!hasEnded);
  return <Await loaded={loaded}>{(run) => <Loaded run={run} />}</Await>;
}
