import { Fragment, type ReactElement, useEffect, useState } from 'react';
import type { Card, CardAction } from '../../engine/embed/protocol.ts';
import { messageOf } from '../../engine/values/errors.ts';
import { request } from './api.ts';

const POLL_MS = 600;
const RETRY_MS = 2000;
const MARKS: Readonly<Record<string, string>> = { succeeded: '✓', failed: '✗', cancelled: '■', waiting: '…' };

export interface CommandNode {
  commandId: string;
  name: string | null;
  args: string | null;
  outcome: { kind: 'success' | 'error'; text?: string } | null;
}

type Run = NonNullable<Card['run']>;
type Props = { node: CommandNode; show?: (run: string) => void };

/** Follows a command for as long as it can change. `act` does something to its run, and follows it anew. */
function useCard({ commandId, outcome }: CommandNode) {
  const [card, setCard] = useState<Card>();
  const [problem, setProblem] = useState<string>();
  const [done, setDone] = useState<CardAction[]>([]);
  const isAnswered = outcome !== null;
  useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    let isShown = true;
    const look = async (): Promise<void> => {
      const next = await request('card', commandId).catch(() => undefined);
      if (!isShown) return;
      if (next) setCard(next);
      if (!next || next.live) timer = setTimeout(look, next ? POLL_MS : RETRY_MS);
    };
    if (isAnswered) void look();
    return () => {
      isShown = false;
      clearTimeout(timer);
    };
  }, [commandId, isAnswered, done]);
  const act = (action: CardAction): void => {
    setProblem(undefined);
    request(action, commandId).then(
      () => setDone((earlier) => [...earlier, action]),
      (error) => setProblem(messageOf(error)),
    );
  };
  return { card, problem, act, isHandedOver: done.at(-1) === 'hand-over' };
}

function Output({ text }: { text: string }): ReactElement {
  if (!/^https?:\/\/\S+$/.test(text)) return <pre>{text}</pre>;
  return (
    <a href={text} target="_blank" rel="noreferrer">
      {text}
    </a>
  );
}

/** An indented line explains the one before it. */
function Words({ text }: { text: string }): ReactElement {
  return (
    <div className="tg-words">
      {[...text.split('\n').entries()].map(([at, line]) => (
        <p key={at} className={line.startsWith(' ') ? 'tg-aside' : undefined}>
          {line.trimStart()}
        </p>
      ))}
    </div>
  );
}

function RunBody({ run }: { run: Run }): ReactElement {
  return (
    <>
      {run.status !== 'succeeded' && (
        <ol className="tg-steps">
          {run.steps.map(({ path, label, status }) => (
            <li key={path} data-status={status}>
              <b title={status}>{MARKS[status] ?? '●'}</b> {label} <small>{path}</small>
            </li>
          ))}
        </ol>
      )}
      {run.activity && <p className="tg-activity">{run.activity}</p>}
      {run.message && <pre data-status={run.status}>{run.message}</pre>}
      {run.outputs.length > 0 && (
        <dl>
          {run.outputs.map(([name, text]) => (
            <Fragment key={name}>
              <dt>{name}</dt>
              <dd>
                <Output text={text} />
              </dd>
            </Fragment>
          ))}
        </dl>
      )}
    </>
  );
}

function actionsFor({ status }: Run, isLive: boolean): [CardAction, string][] {
  if (isLive)
    return status === 'waiting'
      ? [
          ['answer', 'Ask again'],
          ['cancel', 'Cancel'],
        ]
      : [['cancel', 'Cancel']];
  return status === 'succeeded'
    ? [['hand-over', 'Hand to agent']]
    : [
        ['resume', 'Resume'],
        ['hand-over', 'Hand to agent'],
      ];
}

/** The row of one of our commands in the chat. */
export function CommandCard({ node, show }: Props): ReactElement {
  const { card, problem, act, isHandedOver } = useCard(node);
  const { outcome } = node;
  const { run, live = false, reply = outcome && { ok: outcome.kind === 'success', text: outcome.text } } = card ?? {};
  const status = run?.status ?? (live || !reply ? 'preparing' : reply.ok ? undefined : 'refused');
  return (
    <section className="tg-card" aria-label={`/${node.name}`} data-status={status}>
      <header>
        <code>{`/${node.name}${node.args ?? ''}`}</code>
        {status && <output data-status={status}>{status}</output>}
      </header>
      {run ? <RunBody run={run} /> : !live && reply && <Words text={reply.text ?? ''} />}
      {problem && <pre data-status="failed">{problem}</pre>}
      {run && (
        <footer>
          <small>{`${run.workflow} · ${run.id} · ${run.finished} ${run.finished === 1 ? 'step' : 'steps'}`}</small>
          {actionsFor(run, live).map(([action, label]) => (
            <button
              key={action}
              type="button"
              disabled={isHandedOver && action === 'hand-over'}
              onClick={() => act(action)}
            >
              {label}
            </button>
          ))}
          {show && (
            <button type="button" onClick={() => show(run.id)}>
              Details
            </button>
          )}
        </footer>
      )}
    </section>
  );
}
