import { duration, fileName } from '../format.ts';
import { useNow } from '../hooks.ts';
import type { Diagnostic, RecordedDelivery, RunHeading } from '../types.ts';
import { Empty, Notice, Status, Time } from './basics.tsx';

export function Elapsed({ run: { started_at, ended_at } }: { run: RunHeading }) {
  const now = useNow(ended_at ? undefined : 1000);
  return <>{started_at ? duration((ended_at ? Date.parse(ended_at) : now) - Date.parse(started_at)) : '–'}</>;
}

export function RunTable({ runs }: { runs: readonly RunHeading[] }) {
  if (runs.length === 0) return <Empty>No runs.</Empty>;
  return (
    <table class="table">
      <thead>
        <tr>
          <th>Run</th>
          <th class="status">Status</th>
          <th class="optional short">Trigger</th>
          <th class="optional short">Duration</th>
          <th class="when">Started</th>
        </tr>
      </thead>
      <tbody>
        {runs.map((run) => (
          <tr key={run.run}>
            <td>
              <a class="cover" href={`/runs/${run.run}`}>
                {run.workflow}
              </a>
              <small title={run.error?.message}>{run.status === 'failed' ? run.error?.message : run.run}</small>
            </td>
            <td>
              <Status status={run.status} />
            </td>
            <td class="optional dim">{run.trigger}</td>
            <td class="optional dim">
              <Elapsed run={run} />
            </td>
            <td class="when dim">{run.created_at && <Time at={run.created_at} />}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function DeliveryTable({ deliveries }: { deliveries: readonly RecordedDelivery[] }) {
  if (deliveries.length === 0) return <Empty>Nothing has reached a trigger yet.</Empty>;
  return (
    <table class="table">
      <thead>
        <tr>
          <th>Event</th>
          <th class="status">Outcome</th>
          <th class="optional short">Trigger</th>
          <th class="when">Received</th>
        </tr>
      </thead>
      <tbody>
        {deliveries.map(({ id, at, title, trigger, workflow, outcome, reason, run, run_status }) => (
          <tr key={id}>
            <td class="wraps">
              {run && run_status ? (
                <a class="cover" href={`/runs/${run}`}>
                  {title}
                </a>
              ) : (
                <strong>{title}</strong>
              )}
              <small>{[workflow, reason].filter(Boolean).join(' · ')}</small>
            </td>
            <td>
              <Status status={outcome === 'started' ? (run_status ?? outcome) : outcome} />
            </td>
            <td class="optional dim">{trigger}</td>
            <td class="when dim">
              <Time at={at} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function Diagnostics({ diagnostics, excerpts }: { diagnostics: readonly Diagnostic[]; excerpts?: boolean }) {
  return (
    <>
      {diagnostics.slice(0, 50).map(({ file, line, column, message, excerpt }) => (
        <Notice key={`${file}:${line}:${column}:${message}`}>
          <strong title={file}>{`${fileName(file)}:${line}:${column}`}</strong> {message}
          {excerpts && excerpt && <pre>{`${excerpt}\n${'^'.padStart(column)}`}</pre>}
        </Notice>
      ))}
    </>
  );
}
