import type { ComponentChildren } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import { request } from '../api.ts';
import { count, dateTime, duration, fileName } from '../format.ts';
import { useApi, useLoad } from '../hooks.ts';
import { withQuery } from '../router.ts';
import type { Artifact, Span, StepView } from '../types.ts';
import { Await, Card, Dialog, Facts, Mark, Notice, Status } from './basics.tsx';
import { Icon } from './icon.tsx';
import { Logs } from './logs.tsx';
import { download, Values } from './value.tsx';

function Picture({ name, blob }: { name: string; blob: Blob }) {
  const url = useMemo(() => URL.createObjectURL(blob), [name]);
  const [isLarge, setLarge] = useState(false);
  useEffect(() => () => URL.revokeObjectURL(url), [url]);
  return (
    <>
      <button type="button" class="thumbnail picture" title="Enlarge" onClick={() => setLarge(true)}>
        <img src={url} alt={name} />
      </button>
      {isLarge && (
        <Dialog title={name} wide onClose={() => setLarge(false)}>
          <img src={url} alt={name} />
        </Dialog>
      )}
    </>
  );
}

function Made({ run, step, file }: { run: string; step: string; file: Artifact }) {
  const path = withQuery(`/api/runs/${run}/artifact`, { step, sha256: file.sha256 });
  const name = fileName(file.path);
  return (
    <Await loaded={useLoad(path, async () => (await request(path)).blob())}>
      {(blob) => (
        <>
          {/^image\/(png|jpeg|webp|gif)$/.test(file.mediaType) && <Picture name={name} blob={blob} />}
          <button type="button" onClick={() => download(name, blob)}>
            <Icon name="download" /> {name}
          </button>
        </>
      )}
    </Await>
  );
}

export function Part({ title, children }: { title: string; children: ComponentChildren }) {
  return children ? (
    <div class="stack close">
      <h3>{title}</h3>
      {children}
    </div>
  ) : null;
}

interface Props {
  run: string;
  span: Span;
  spans: readonly Span[];
  aside: ComponentChildren;
  onSelect(path: string): void;
}

function Attempts({ span, spans, onSelect }: Props) {
  const base = span.path.replace(/@\d+$/, '');
  const isAttempt = ({ path }: Span): boolean => path.startsWith(base) && /^(@\d+)?$/.test(path.slice(base.length));
  const attempts = spans.filter(isAttempt);
  if (attempts.length < 2) return null;
  return (
    <div class="row">
      {attempts.map(({ path, status }, at) => (
        <button key={path} type="button" aria-pressed={path === span.path} onClick={() => onSelect(path)}>
          <Mark status={status} /> Attempt {at + 1}
        </button>
      ))}
    </div>
  );
}

export function Step(props: Props) {
  const { run, span, aside } = props;
  const { path, status, action, start, end, tokens } = span;
  const loaded = useApi<StepView[]>(withQuery(`/api/runs/${run}/steps`, { path }), { version: `${status} ${end}` });
  const step = loaded.data?.[0];
  const facts = {
    Status: <Status status={status} />,
    Action: action,
    Effect: step?.effect,
    Started: dateTime(new Date(start).toISOString()),
    Duration: end !== undefined && duration(end - start),
    Tokens: tokens && count(tokens, 'token'),
  };
  return (
    <Card title={`Step ${path}`} aside={aside}>
      <Facts facts={facts} />
      <Attempts {...props} />
      <Notice>{loaded.error ?? (step?.error && `${step.error.code}: ${step.error.message}`)}</Notice>
      <Notice tone="muted">
        {step?.reason && (status === 'skipped' ? `This was false: ${step.reason}` : step.reason)}
      </Notice>
      <Part title="Files">
        {step?.artifacts?.map((file) => (
          <Made key={file.sha256} run={run} step={path} file={file} />
        ))}
      </Part>
      <Part title="Arguments">{step?.args !== undefined && <Values value={step.args} />}</Part>
      <Part title="Output">{step?.output !== undefined && <Values value={step.output} rich />}</Part>
      <Part title="Log">
        <Logs run={run} step={path} isLive={end === undefined} />
      </Part>
    </Card>
  );
}
